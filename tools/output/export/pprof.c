/* pprof's gzipped Profile message: a sample for each path, with its self values. Each function is
 * one location of the same id. Strings, mappings and functions are written when first needed. */
#include "output/export/export.h"
#include "output/export/gzip.h"
#include "output/export/labels.h"
#include "output/export/protobuf.h"

/* Field numbers, each named after its message. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2 };
enum {
    MAPPING_ID = 1,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_FILES = 8,
    MAPPING_HAS_LINES = 9,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_ADDRESS = 3, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { SYMBOL_ID = 1, SYMBOL_NAME = 2, SYMBOL_MANGLED = 3, SYMBOL_FILE = 4, SYMBOL_LINE = 5 };

/* By convention a count comes first. */
static const enum weight sample_order[WEIGHTS] = {WEIGHT_CALLS, WEIGHT_CPU, WEIGHT_WAIT,
                                                  WEIGHT_WALL};

struct pprof {
    struct export_job *job;
    GString *bytes;
    GHashTable *strings; /* From each string to its index in the string table. */
    char **labels;
    bool is_recorded[WEIGHTS];         /* In sample_order. */
    uint32_t *location_ids, locations; /* By function. */
    uint32_t *mapping_ids, mappings;   /* By module. */
    GString *stack, *last_stack;       /* The encoded locations of a sample, the leaf first. */
    GArray *stack_lengths;             /* size_t, by depth */
};

/* Returns the index of `text` in the string table. A new string is written at once, so no message
 * may be open during this call. The same holds for find_mapping(). */
static guint find_string(struct pprof *pprof, const char *text)
{
    void *index;

    text = text ? text : "";
    if (!g_hash_table_lookup_extended(pprof->strings, text, NULL, &index)) {
        index = GUINT_TO_POINTER(g_hash_table_size(pprof->strings));
        g_hash_table_insert(pprof->strings, (char *)text, index);
        protobuf_text(pprof->bytes, PROFILE_STRING, text);
    }
    return GPOINTER_TO_UINT(index);
}

static uint32_t find_mapping(struct pprof *pprof, struct module *module)
{
    if (!module)
        return 0;
    if (pprof->mapping_ids[module->index] != 0)
        return pprof->mapping_ids[module->index];

    const struct image *image = module_image(pprof->job->trace, module);
    guint file = find_string(pprof, module->path);
    guint build_id = find_string(pprof, image ? image_build_id(image) : NULL);
    GString *bytes = pprof->bytes;
    size_t mapping = protobuf_open(bytes, PROFILE_MAPPING);

    protobuf_number(bytes, MAPPING_ID, ++pprof->mappings);
    protobuf_number(bytes, MAPPING_FILE, file);
    protobuf_number(bytes, MAPPING_BUILD_ID, build_id);
    /* These flags say that the profile is symbolised, so pprof does not look for the binary. */
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_LINES; field++)
        protobuf_number(bytes, field, true);
    protobuf_close(bytes, mapping);
    return pprof->mapping_ids[module->index] = pprof->mappings;
}

static void write_function(struct pprof *pprof, const struct function *function, uint32_t id)
{
    struct source_line source = function_source(pprof->job->trace, function);
    guint name = find_string(pprof, pprof->labels[function->id]);
    guint symbol = find_string(pprof, function->symbol);
    guint file = find_string(pprof, source.file);
    uint32_t mapping = find_mapping(pprof, function->module);
    GString *bytes = pprof->bytes;
    size_t message = protobuf_open(bytes, PROFILE_FUNCTION);

    protobuf_number(bytes, SYMBOL_ID, id);
    protobuf_number(bytes, SYMBOL_NAME, name);
    /* pprof trims a name that equals the symbol, if it looks like C++. */
    protobuf_number(bytes, SYMBOL_MANGLED, symbol == name ? 0 : symbol);
    protobuf_number(bytes, SYMBOL_FILE, file);
    protobuf_number(bytes, SYMBOL_LINE, source.line);
    protobuf_close(bytes, message);

    message = protobuf_open(bytes, PROFILE_LOCATION);
    protobuf_number(bytes, LOCATION_ID, id);
    protobuf_number(bytes, LOCATION_MAPPING, mapping);
    protobuf_number(bytes, LOCATION_ADDRESS, function->address);

    size_t line = protobuf_open(bytes, LOCATION_LINE);
    protobuf_number(bytes, LINE_FUNCTION, id);
    protobuf_number(bytes, LINE_NUMBER, source.line);
    protobuf_close(bytes, line);
    protobuf_close(bytes, message);
}

static void write_value_type(struct pprof *pprof, unsigned field, enum weight weight)
{
    guint name = find_string(pprof, weight_names[weight]);
    guint unit = find_string(pprof, weight == WEIGHT_CALLS ? "count" : "nanoseconds");
    size_t type = protobuf_open(pprof->bytes, field);

    protobuf_number(pprof->bytes, TYPE_NAME, name);
    protobuf_number(pprof->bytes, TYPE_UNIT, unit);
    protobuf_close(pprof->bytes, type);
}

static void write_header(struct pprof *pprof, const struct call_tree *tree)
{
    const struct trace *trace = tree->trace;
    const struct process *process = export_main_process(trace);
    GString *bytes = pprof->bytes;

    find_string(pprof, "");
    for (size_t i = 0; i < WEIGHTS; i++) {
        pprof->is_recorded[i] = weight_is_recorded(sample_order[i], trace);
        if (pprof->is_recorded[i])
            write_value_type(pprof, PROFILE_SAMPLE_TYPE, sample_order[i]);
    }
    write_value_type(pprof, PROFILE_PERIOD_TYPE, WEIGHT_CALLS);
    protobuf_number(bytes, PROFILE_PERIOD, 1);
    protobuf_number(bytes, PROFILE_DEFAULT_TYPE,
                    find_string(pprof, weight_names[pprof->job->weight]));
    protobuf_number(bytes, PROFILE_DURATION, tree->summary.share_base_ns);
    for (guint i = 0; i < pprof->job->notices->len; i++)
        protobuf_number(bytes, PROFILE_COMMENT, find_string(pprof, pprof->job->notices->pdata[i]));
    if (!process)
        return;
    protobuf_number(bytes, PROFILE_TIME, process->run->realtime_ns);
    /* pprof takes the first mapping to be the main program. */
    for (guint i = 0; i < process->mappings->len; i++) {
        struct module *module = g_array_index(process->mappings, struct mapping, i).module;

        if (module->is_main)
            find_mapping(pprof, module);
    }
}

/* Nodes come in preorder, so the last stack ends with this one's callers. */
static const GString *next_stack(struct pprof *pprof, const struct call_node *node)
{
    GString *last = pprof->stack, *stack = pprof->last_stack;
    size_t callers = g_array_index(pprof->stack_lengths, size_t, node->depth - 1);

    bytes_end_at(stack, stack->str);
    protobuf_varint(stack, pprof->location_ids[node->function]);
    bytes_add(stack, last->str + last->len - callers, callers);
    if (node->depth == pprof->stack_lengths->len)
        g_array_set_size(pprof->stack_lengths, node->depth + 1);
    g_array_index(pprof->stack_lengths, size_t, node->depth) = stack->len;
    pprof->last_stack = last;
    return pprof->stack = stack;
}

static void write_sample(struct pprof *pprof, const struct call_node *node)
{
    const GString *stack = next_stack(pprof, node);
    GString *bytes = pprof->bytes;
    size_t sample = protobuf_open(bytes, PROFILE_SAMPLE);
    size_t list = protobuf_open(bytes, SAMPLE_LOCATIONS);

    bytes_add(bytes, stack->str, stack->len);
    protobuf_close(bytes, list);
    list = protobuf_open(bytes, SAMPLE_VALUES);
    for (size_t i = 0; i < WEIGHTS; i++) {
        if (pprof->is_recorded[i])
            protobuf_varint(bytes, weight_value(sample_order[i], node->self, node->calls));
    }
    protobuf_close(bytes, list);
    protobuf_close(bytes, sample);
}

void export_pprof(struct export_job *job)
{
    g_autoptr(CallTree) tree = export_call_tree(job);
    g_auto(GStrv) labels = labels_create_distinct(job->trace);
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree uint32_t *location_ids = g_new0(uint32_t, trace_function_count(job->trace));
    g_autofree uint32_t *mapping_ids = g_new0(uint32_t, job->trace->modules->len);
    g_autoptr(GString) stack = g_string_new(NULL), last_stack = g_string_new(NULL);
    g_autoptr(GArray) stack_lengths = g_array_new(false, true, sizeof(size_t));
    struct pprof pprof = {.job = job,
                          .bytes = bytes,
                          .strings = strings,
                          .labels = labels,
                          .location_ids = location_ids,
                          .mapping_ids = mapping_ids,
                          .stack = stack,
                          .last_stack = last_stack,
                          .stack_lengths = g_array_set_size(stack_lengths, 1)};
    struct gzip *gzip = gzip_begin(job->stream);

    write_header(&pprof, tree);
    for (uint32_t i = 1; i < tree->count && !ferror(job->stream); i++) {
        struct call_node node;

        call_tree_read(tree, i, &node);
        if (location_ids[node.function] == 0) {
            location_ids[node.function] = ++pprof.locations;
            write_function(&pprof, trace_function(job->trace, node.function), pprof.locations);
        }
        write_sample(&pprof, &node);
        if (bytes->len >= GZIP_PIECE_BYTES)
            gzip_add(gzip, bytes);
    }
    gzip_finish(gzip, bytes);
}
