#include "values/plan.h"

#include "common/base/pattern.h"
#include "common/base/text.h"
#include "common/names/short_name.h"
#include "trace/trace.h"
#include "values/expression.h"
#include "values/libc_specs.h"
#include "values/signature.h"

#include <string.h>

/* A pattern may match many functions. What fits one of them is not reported for the others. */
struct outcome {
    bool has_fitted;
    char *note;
};

struct request {
    struct value_spec *spec;
    bool matches; /* The function at hand. */
    struct outcome whole, *expressions;
};

struct planner {
    struct image *image;
    const char *file_name;
    bool is_libc;
    struct signatures *signatures;
    GArray *requests;
    GArray *values; /* struct dwell_value */
    GString *strings;
    GHashTable *string_offsets;
    struct outcome limit;
};

/* All names of one function, the preferred one first. */
struct names {
    const struct symbol *symbols;
    guint count;
};

#define FOR_EACH_REQUEST(request, planner)                                                         \
    for (struct request * (request) = (struct request *)(planner)->requests->data;                 \
         (request) < (struct request *)(planner)->requests->data + (planner)->requests->len;       \
         (request)++)

static G_GNUC_PRINTF(2, 3) void note(struct outcome *outcome, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (!outcome->note)
        outcome->note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static void report(struct outcome *outcome, GPtrArray *notes)
{
    if (outcome->note && !outcome->has_fitted)
        g_ptr_array_add(notes, g_strdup(outcome->note));
    g_free(outcome->note);
}

static uint32_t add_string(struct planner *planner, const char *string)
{
    void *offset;

    if (!g_hash_table_lookup_extended(planner->string_offsets, string, NULL, &offset)) {
        offset = GSIZE_TO_POINTER(planner->strings->len);
        g_hash_table_insert(planner->string_offsets, g_strdup(string), offset);
        g_string_append_len(planner->strings, string, (gssize)strlen(string) + 1);
    }
    return GPOINTER_TO_SIZE(offset);
}

/* A name has one value. `buf@size` replaces `buf`, and `return->id` replaces `return`. */
static void add_value(GArray *chosen, struct planned_value value, bool replaces)
{
    for (guint i = 0; i < chosen->len; i++) {
        struct planned_value *namesake = &g_array_index(chosen, struct planned_value, i);

        if (g_str_equal(namesake->name, value.name)) {
            planned_value_clear(replaces ? namesake : &value);
            *namesake = replaces ? value : *namesake;
            return;
        }
    }
    g_array_append_val(chosen, value);
}

static void choose_values(struct request *request, const GArray *formals, const char *function,
                          GArray *chosen)
{
    const GPtrArray *expressions = request->spec->expressions;

    for (guint i = 0; i < expressions->len; i++) {
        const struct expression *expression = expressions->pdata[i];
        struct planned_value value;
        g_autofree char *complaint = expression_plan(expression, formals, &value);

        if (complaint) {
            note(&request->expressions[i], "cannot record '%s' of %s: %s", expression->text,
                 function, complaint);
            continue;
        }
        request->expressions[i].has_fitted = true;
        add_value(chosen, value,
                  expression->length || expression->is_text || expression->steps->len > 0);
    }
    for (guint i = 0; i < formals->len; i++) {
        const struct formal *formal = &g_array_index(formals, struct formal, i);

        if (g_str_equal(formal->name, RESULT_NAME) || expressions->len == 0)
            add_value(chosen, expression_plan_formal(formal), false);
    }
}

static void append_value(struct planner *planner, uint64_t address,
                         const struct planned_value *planned)
{
    struct dwell_value value = planned->value;

    value.function = address;
    value.name = add_string(planner, planned->name);
    value.labels = add_string(planner, planned->labels);
    g_array_append_val(planner->values, value);
}

/* Adds the arguments, as many as there is room for, and then the result. */
static void add_function(struct planner *planner, uint64_t address, const char *function,
                         const GArray *chosen)
{
    const struct planned_value *values = (const void *)chosen->data, *result = NULL;

    for (guint i = 0; i < chosen->len; i++)
        result = values[i].value.is_return ? &values[i] : result;
    if (chosen->len > DWELL_FUNCTION_VALUES_MAX)
        note(&planner->limit, "only %d of the %u values of %s are recorded",
             DWELL_FUNCTION_VALUES_MAX, chosen->len, function);
    for (guint i = 0, count = result != NULL; i < chosen->len && count < DWELL_FUNCTION_VALUES_MAX;
         i++) {
        if (&values[i] != result) {
            append_value(planner, address, &values[i]);
            count++;
        }
    }
    if (result)
        append_value(planner, address, result);
}

static GArray *find_in_libc_specs(struct planner *planner, struct names names)
{
    for (guint i = 0; planner->is_libc && i < names.count; i++) {
        g_autoptr(ValueSpec) spec = libc_spec_find(names.symbols[i].name);

        if (spec)
            return signatures_lay_out(planner->signatures, names.symbols, spec->given);
    }
    return NULL;
}

static bool follows_pointers(const struct value_spec *spec)
{
    for (guint i = 0; i < spec->expressions->len; i++) {
        const struct expression *expression = spec->expressions->pdata[i];

        if (expression->steps->len > 0 ||
            (expression->length && expression->length->steps->len > 0))
            return true;
    }
    return false;
}

/* Types that one spec gives hold for the others too. libc's debug file is slow to decompress, so
 * it is opened only if it can tell more than dwell knows. */
static GArray *find_signature(struct planner *planner, struct names names)
{
    bool needs_targets = false;

    FOR_EACH_REQUEST (request, planner) {
        if (request->matches && request->spec->given->len > 0)
            return signatures_lay_out(planner->signatures, names.symbols, request->spec->given);
        needs_targets |= request->matches && follows_pointers(request->spec);
    }

    GArray *formals = needs_targets ? NULL : find_in_libc_specs(planner, names);

    formals = formals ? formals : signatures_find(planner->signatures, names.symbols);
    return formals ? formals : find_in_libc_specs(planner, names);
}

static void plan_function(struct planner *planner, struct names names, const char *function)
{
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(struct planned_value));
    g_autoptr(GArray) formals = find_signature(planner, names);

    g_array_set_clear_func(chosen, planned_value_clear);
    FOR_EACH_REQUEST (request, planner) {
        if (!request->matches)
            continue;
        request->whole.has_fitted |= formals != NULL;
        if (formals)
            choose_values(request, formals, function, chosen);
        else
            note(&request->whole,
                 "%s in %s has no debug data for its arguments; build it with -g, install its "
                 "debug file, or give the types, as in --args '%s:char *name,int size,long return'",
                 function, planner->file_name, function);
    }
    add_function(planner, names.symbols->address, function, chosen);
}

/* Code that was moved out of a function is jumped to, not called. */
static bool is_cold_part(const char *symbol)
{
    return strstr(symbol + dwell_length_without_suffix(symbol), ".cold") != NULL;
}

static void consider_function(struct planner *planner, struct names names)
{
    g_autofree char *function = NULL;

    FOR_EACH_REQUEST (request, planner)
        request->matches = false;
    for (const struct symbol *symbol = names.symbols; symbol < names.symbols + names.count;
         symbol++) {
        TEXT(name, DWELL_SHORT_NAME_BYTES);

        dwell_add_short_name(&name, symbol->name);
        FOR_EACH_REQUEST (request, planner) {
            if ((!pattern_matches(request->spec->pattern, symbol->name) &&
                 !pattern_matches(request->spec->pattern, name.start)) ||
                is_cold_part(symbol->name))
                continue;
            /* The symbol's address is that of the code that makes the choice. */
            if (symbol->is_indirect) {
                note(&request->whole,
                     "cannot record the values of %s: %s chooses its code as the program starts",
                     name.start, planner->file_name);
                continue;
            }
            request->matches = true;
            function = function ? function : g_strdup(name.start);
        }
    }
    if (function)
        plan_function(planner, names, function);
}

static void consider_all(struct planner *planner)
{
    g_autoptr(GArray) list = image_list_symbols(planner->image);
    const struct symbol *symbols = (const struct symbol *)list->data;

    for (guint first = 0, end = 0; first < list->len; first = end) {
        while (end < list->len && symbols[end].address == symbols[first].address)
            end++;
        consider_function(planner, (struct names){&symbols[first], end - first});
    }
}

static GBytes *make_plan(struct planner *planner, GPtrArray *notes)
{
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(struct dwell_value));
    g_autoptr(GString) strings = g_string_new(NULL);
    g_autoptr(GHashTable) offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GByteArray *bytes = g_byte_array_new();

    planner->values = values;
    planner->strings = strings;
    planner->string_offsets = offsets;
    add_string(planner, "");
    consider_all(planner);
    signatures_destroy(planner->signatures);
    FOR_EACH_REQUEST (request, planner) {
        report(&request->whole, notes);
        for (guint i = 0; i < request->spec->expressions->len; i++)
            report(&request->expressions[i], notes);
    }
    report(&planner->limit, notes);

    struct dwell_value_plan head = {DWELL_VALUE_PLAN_MAGIC, values->len, strings->len};

    g_byte_array_append(bytes, (const guint8 *)&head, sizeof head);
    g_byte_array_append(bytes, (const guint8 *)values->data,
                        values->len * sizeof(struct dwell_value));
    g_byte_array_append(bytes, (const guint8 *)strings->str, strings->len);
    return g_byte_array_free_to_bytes(bytes);
}

static void clear_request(void *data)
{
    struct request *request = data;

    value_spec_destroy(request->spec);
    g_free(request->expressions);
}

GBytes *value_plan_make(const char *module_path, char *const *specs, GPtrArray *notes,
                        GError **error)
{
    g_autoptr(GArray) requests = g_array_new(FALSE, FALSE, sizeof(struct request));

    g_array_set_clear_func(requests, clear_request);
    for (; *specs; specs++) {
        struct request request = {.spec = value_spec_parse(*specs, error)};

        if (!request.spec)
            return NULL;
        request.expressions = g_new0(struct outcome, request.spec->expressions->len);
        g_array_append_val(requests, request);
    }

    g_autoptr(Image) image = image_open(module_path, NULL, error);

    if (!image)
        return NULL;

    const char *file_name = text_file_name(module_path);
    struct planner planner = {.image = image,
                              .file_name = file_name,
                              .is_libc = pattern_matches("libc.so*", file_name) ||
                                         pattern_matches("libc-2.*.so", file_name),
                              .signatures = signatures_create(image),
                              .requests = requests};

    if (planner.signatures)
        return make_plan(&planner, notes);
    g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED, "%s is not for x86-64 or AArch64",
                module_path);
    return NULL;
}
