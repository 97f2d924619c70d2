#include "trace/values.h"

#include "common/base/cursor.h"
#include "symbols/names.h"
#include "trace/block.h"
#include "trace/query.h"
#include "trace/resolve.h"

enum { HEAD_BYTES = offsetof(struct value, text) };

void values_append(GByteArray *list, const struct value *value)
{
    g_byte_array_append(list, (const guint8 *)value, HEAD_BYTES);
    if (value->length > 0)
        g_byte_array_append(list, (const guint8 *)value->text, value->length);
    g_byte_array_append(list, (const guint8 *)"", 1);
}

void values_add(GByteArray **list, struct values more)
{
    if (more.bytes > 0)
        *list =
            g_byte_array_append(*list ? *list : g_byte_array_new(), more.data, (guint)more.bytes);
}

bool values_next(struct values *rest, struct value *value)
{
    if (rest->bytes == 0)
        return false;
    memcpy(value, rest->data, HEAD_BYTES);
    value->text = (const char *)rest->data + HEAD_BYTES;
    rest->data = value->text + value->length + 1;
    rest->bytes -= HEAD_BYTES + value->length + 1;
    return true;
}

void values_split(struct values list, struct values *arguments, struct values *returned)
{
    struct values rest = list;
    struct value value;

    do
        *returned = rest;
    while (values_next(&rest, &value) && !value.variable->facts.is_return);
    *arguments = (struct values){list.data, list.bytes - returned->bytes};
}

void values_find(struct values list, const char *name, struct value *value)
{
    while (values_next(&list, value)) {
        if (strcmp(value->variable->name, name) == 0)
            return;
    }
    *value = (struct value){.form = DWELL_FORM_UNKNOWN};
}

int64_t value_signed(const struct value *value)
{
    uint64_t sign = UINT64_C(1) << (value->variable->facts.bits - 1);

    return (int64_t)((value->number ^ sign) - sign);
}

double value_real(const struct value *value)
{
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } number = {value->number};

    return value->variable->facts.bits == 32 ? number.narrow : number.wide;
}

char *value_label(const struct value *value)
{
    uint64_t mask = UINT64_MAX >> (64 - value->variable->facts.bits);

    for (const char *item = value->variable->labels; *item; item += *item == ' ') {
        const char *end = strchrnul(item, ' ');
        char *name;

        if ((g_ascii_strtoull(item, &name, 10) & mask) == value->number && *name == '=')
            return g_strndup(name + 1, (gsize)(end - name - 1));
        item = end;
    }
    return NULL;
}

bool variables_add(struct trace *trace, struct process *process, struct cursor *in)
{
    struct recorded_variable variable = {.process = process};

    if (!cursor_copy(in, &variable.facts, sizeof variable.facts) ||
        variable.facts.type >= DWELL_VALUE_TYPES || variable.facts.bits > 64)
        return false;
    variable.facts.bits = variable.facts.bits ? variable.facts.bits : 64;
    variable.name = g_string_chunk_insert_const(trace->strings, cursor_string(in));
    variable.labels = g_string_chunk_insert_const(trace->strings, cursor_string(in));
    g_hash_table_insert(process->variables, GUINT_TO_POINTER(variable.facts.number),
                        g_memdup2(&variable, sizeof variable));
    trace->has_values = true;
    return true;
}

uint32_t variable_function(struct trace *trace, GHashTable *known,
                           const struct recorded_variable *variable)
{
    const struct dwell_origin origin = {.address = variable->facts.function,
                                        .epoch = variable->facts.epoch};

    return resolve_function(trace, known, variable->process, &origin);
}

bool variable_belongs_to(struct trace *trace, GHashTable *known,
                         const struct recorded_variable *variable, uint32_t function)
{
    uint32_t owner = variable_function(trace, known, variable);
    const struct function *a = trace_function(trace, owner), *b = trace_function(trace, function);

    return owner == function || (a->module == b->module &&
                                 strcmp(function_name(trace, a), function_name(trace, b)) == 0);
}

static int compare_variables(const void *a, const void *b)
{
    const struct recorded_variable *first = a, *second = b;

    if (first->facts.is_return != second->facts.is_return)
        return first->facts.is_return - second->facts.is_return;
    if (first->process != second->process)
        return first->process->index < second->process->index ? -1 : 1;
    return first->facts.number < second->facts.number ? -1 : 1;
}

static GList *list_variables(const struct trace *trace)
{
    GList *all = NULL;

    for (guint i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];

        all = g_list_concat(g_hash_table_get_values(process->variables), all);
    }
    return g_list_sort(all, compare_variables);
}

static void add_name(GPtrArray *names, const struct recorded_variable *variable)
{
    if (!g_ptr_array_find(names, variable->name, NULL))
        g_ptr_array_add(names, (char *)variable->name);
}

/* A function and its clones have one key. Overloads do not, since their parameters differ. */
static char *make_owner_key(struct trace *trace, uint32_t id)
{
    const struct function *function = trace_function(trace, id);
    g_autofree char *symbol = name_without_suffix(function->symbol);

    return g_strdup_printf("%p %s %s", (const void *)function->module, symbol,
                           function_name(trace, function));
}

struct variable_names {
    struct trace *trace;
    GHashTable *by_owner;
    GPtrArray *none;
};

struct variable_names *variable_names_create(struct trace *trace)
{
    g_autoptr(GList) all = list_variables(trace);
    struct block_reader *reader = block_reader_take(trace);
    struct variable_names *index = g_new(struct variable_names, 1);

    *index = (struct variable_names){
        trace,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
        g_ptr_array_new()};
    for (const GList *item = all; item; item = item->next) {
        g_autofree char *key =
            make_owner_key(trace, variable_function(trace, reader->known_functions, item->data));
        GPtrArray *names = g_hash_table_lookup(index->by_owner, key);

        if (!names)
            g_hash_table_insert(index->by_owner, g_steal_pointer(&key), names = g_ptr_array_new());
        add_name(names, item->data);
    }
    block_reader_return(trace, reader);
    return index;
}

void variable_names_destroy(struct variable_names *index)
{
    g_hash_table_unref(index->by_owner);
    g_ptr_array_unref(index->none);
    g_free(index);
}

GPtrArray *variable_names_of(const struct variable_names *index, uint32_t function)
{
    g_autofree char *key = make_owner_key(index->trace, function);
    GPtrArray *names = g_hash_table_lookup(index->by_owner, key);

    return names ? names : index->none;
}

GPtrArray *variables_names_matching(struct trace *trace, const char *pattern)
{
    g_autoptr(GList) all = list_variables(trace);
    struct block_reader *reader = block_reader_take(trace);
    GPtrArray *names = g_ptr_array_new();

    for (const GList *item = all; item; item = item->next) {
        uint32_t function = variable_function(trace, reader->known_functions, item->data);

        if (function_matches(trace, trace_function(trace, function), pattern))
            add_name(names, item->data);
    }
    block_reader_return(trace, reader);
    return names;
}

GPtrArray *variables_explain_missing(struct trace *trace)
{
    g_autoptr(GList) all = list_variables(trace);
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
    struct block_reader *reader = block_reader_take(trace);
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);

    for (const GList *item = all; item; item = item->next) {
        const struct recorded_variable *variable = item->data;
        uint32_t function = variable->facts.reason
                                ? variable_function(trace, reader->known_functions, variable)
                                : 0;

        if (function && g_hash_table_add(explained, GUINT_TO_POINTER(function)))
            g_ptr_array_add(sentences,
                            g_strdup_printf("%s has no values, as %s",
                                            function_name(trace, trace_function(trace, function)),
                                            dwell_patch_reason_text(variable->facts.reason)));
    }
    block_reader_return(trace, reader);
    return sentences;
}
