/* Pieces of JSON that both kinds of page have. */
#include "output/page/parts.h"

#include "output/bytes.h"
#include "output/profile_json.h"

#include <printbuf.h>

static int write_column(json_object *column, struct printbuf *out, G_GNUC_UNUSED int level,
                        G_GNUC_UNUSED int flags)
{
    const GString *cells = json_object_get_userdata(column);

    printbuf_memappend(out, cells->str, (int)cells->len);
    return printbuf_strappend(out, "]");
}

static void free_column(G_GNUC_UNUSED json_object *column, void *cells)
{
    g_string_free(cells, true);
}

/* Where the column's next cell goes. A page has millions, so they are text and not objects. */
static GString *begin_cell(json_object *table, const char *name)
{
    json_object *column = json_object_object_get(table, name);

    if (column)
        return g_string_append_c((GString *)json_object_get_userdata(column), ',');

    GString *cells = g_string_new("[");

    column = json_object_new_array();
    json_object_set_serializer(column, write_column, cells, free_column);
    json_object_object_add(table, name, column);
    return cells;
}

void put_json(json_object *table, const char *column, json_object *cell)
{
    bytes_add_text(begin_cell(table, column), text_from_json(cell));
    json_object_put(cell);
}

void put_integer(json_object *table, const char *column, int64_t cell)
{
    GString *cells = begin_cell(table, column);

    if (cell < 0)
        bytes_add_text(cells, "-");
    bytes_add_number(cells, cell < 0 ? -(uint64_t)cell : (uint64_t)cell);
}

void put_text(json_object *table, const char *column, const char *cell)
{
    g_autofree char *printable = cell ? text_printable(cell) : NULL;

    put_json(table, column, text_json(printable));
}

void put_identity(json_object *table, struct trace *trace, const struct function *function)
{
    static const char *const kinds[] = {[FUNCTION_INSTRUMENTED] = "function",
                                        [FUNCTION_LIBCALL] = "libcall",
                                        [FUNCTION_REGION] = "region",
                                        [FUNCTION_UNWOUND] = "host",
                                        [FUNCTION_UNKNOWN] = "function"};
    struct source_line source = function_source(trace, function);

    put_text(table, "name", function_name(trace, function));
    put_text(table, "kind", kinds[function->kind]);
    put_text(table, "module", function->module_name);
    put_text(table, "file", source.file);
    put_integer(table, "line", source.line);
}

void put_sums(json_object *table, const struct profile_sums *sums)
{
    put_integer(table, "calls", (int64_t)sums->calls);
    put_integer(table, "wall_self_ns", sums->self.wall_ns);
    put_integer(table, "wall_total_ns", sums->total.wall_ns);
    put_integer(table, "wait_self_ns", sums->self.wait_ns);
    put_integer(table, "wait_total_ns", sums->total.wait_ns);
}

void set_integer(json_object *object, const char *key, int64_t value)
{
    json_add_integer(object, key, value, true);
}

json_object *set_object(json_object *parent, const char *key)
{
    json_object *object = json_object_new_object();

    json_object_object_add(parent, key, object);
    return object;
}

json_object *facts_json(const struct trace *trace, const struct walk_summary *summary)
{
    json_object *facts = summary_json(trace, summary);

    if (trace->processes->len > 0) {
        const struct process *first = trace->processes->pdata[0];
        g_autofree char *program = text_printable(first->name);

        json_add_text(facts, "program", program);
        set_integer(facts, "recorded_ms", first->run->realtime_ns / 1000000);
    }
    json_object_object_add(facts, "has_wall", json_object_new_boolean(trace_has_wall_time(trace)));
    json_object_object_add(facts, "has_cpu", json_object_new_boolean(trace_has_cpu_time(trace)));
    return facts;
}

static void add_patterns(GPtrArray *options, const char *option, char **patterns)
{
    for (; patterns && *patterns; patterns++) {
        g_autofree char *quoted = g_shell_quote(*patterns);

        text_list_add(options, "--%s %s", option, quoted);
    }
}

static void add_time(GPtrArray *options, const char *option, int64_t time_ns)
{
    if (time_ns != 0)
        text_list_add(options, "--%s %.10gs", option, (double)time_ns / 1e9);
}

json_object *filters_json(const struct query *query)
{
    g_autoptr(GPtrArray) options = g_ptr_array_new_with_free_func(g_free);

    add_patterns(options, "function", query->functions);
    add_patterns(options, "module", query->modules);
    add_patterns(options, "hide", query->hidden);
    add_patterns(options, "thread", query->threads);
    add_patterns(options, "process", query->processes);
    add_time(options, "from", query->range.start_ns);
    add_time(options, "to", query->range.end_ns);
    if (query->raw)
        g_ptr_array_add(options, g_strdup("--raw"));
    return text_json_list(options);
}
