#include "output/order_file.h"

#include <inttypes.h>
#include <string.h>

/* With -ffunction-sections, a function's section is named by one of these prefixes and its symbol.
 * The last prefix is also that of the cold part of a function that the compiler split, so it is
 * left out for such a function. */
static const char *const section_prefixes[] = {".text.", ".text.startup.", ".text.hot.",
                                               ".text.exit.", ".text.unlikely."};

bool order_can_write(const char *symbol)
{
    return *symbol && text_is_printable(symbol) && !strpbrk(symbol, " \"*?[\\#");
}

static void write_symbol(FILE *stream, enum linker linker, const char *symbol, bool has_cold_part)
{
    size_t sections = G_N_ELEMENTS(section_prefixes) - has_cold_part;

    if (linker == LINKER_LLD) {
        fputs(symbol, stream);
        fputc('\n', stream);
        return;
    }
    fputs(linker == LINKER_BFD ? "    *(" : "", stream);
    for (size_t i = 0; i < sections; i++) {
        if (linker == LINKER_GOLD)
            fprintf(stream, "%s%s\n", section_prefixes[i], symbol);
        else
            fprintf(stream, "%s\"%s%s\"", i > 0 ? " " : "", section_prefixes[i], symbol);
    }
    fputs(linker == LINKER_BFD ? ")\n" : "", stream);
}

void order_write_list(FILE *stream, enum linker linker, struct trace *trace,
                      struct link_names *names, const GArray *first_calls)
{
    static const char *const openings[] = {[LINKER_LLD] = "",
                                           [LINKER_GOLD] = "",
                                           [LINKER_BFD] = "SECTIONS\n{\n  .text.ordered :\n  {\n"};
    /* Without the closing ".text*", gold would put all unlisted functions first. */
    static const char *const closings[] = {[LINKER_LLD] = "",
                                           [LINKER_GOLD] = ".text*\n",
                                           [LINKER_BFD] = "  }\n}\nINSERT BEFORE .text;\n"};
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);

    fputs(openings[linker], stream);
    for (guint i = 0; i < first_calls->len; i++) {
        uint32_t id = g_array_index(first_calls, struct first_call, i).function;
        const GPtrArray *targets = link_names_find(names, trace_function(trace, id));

        for (guint j = 0; j < targets->len; j++) {
            const struct link_target *target = targets->pdata[j];

            for (guint k = 0; k < target->symbols->len; k++) {
                char *symbol = target->symbols->pdata[k];

                if (order_can_write(symbol) && g_hash_table_add(written, symbol))
                    write_symbol(stream, linker, symbol, target->has_cold_part);
            }
        }
    }
    fputs(closings[linker], stream);
}

static const char *first_symbol(const GPtrArray *targets, guint index)
{
    return ((const struct link_target *)targets->pdata[index])->symbols->pdata[0];
}

void order_write_graph(FILE *stream, struct link_names *names, const GArray *weighted_edges)
{
    for (guint i = 0; i < weighted_edges->len; i++) {
        const struct weighted_edge *edge = &g_array_index(weighted_edges, struct weighted_edge, i);
        const GPtrArray *callers = link_names_find(names, edge->caller);
        const GPtrArray *callees = link_names_find(names, edge->callee);

        /* Which clone made or took a call is not known, so each pair gets the full weight. */
        for (guint pair = 0; pair < callers->len * callees->len; pair++) {
            const char *caller = first_symbol(callers, pair / callees->len);
            const char *callee = first_symbol(callees, pair % callees->len);

            if (order_can_write(caller) && order_can_write(callee))
                fprintf(stream, "%s %s %" PRIu64 "\n", caller, callee, edge->calls);
        }
    }
}

void order_write_table(struct table *table, struct trace *trace, const GArray *first_calls)
{
    table_column(table, "time_ns", "First call", COLUMN_DURATION);
    table_column(table, "thread", "Thread", COLUMN_ID);
    table_column(table, "process", NULL, COLUMN_ID);
    table_column(table, "module", "Module", COLUMN_NAME);
    table_column(table, "name", "Function", COLUMN_NAME);
    table_column(table, "symbol", NULL, COLUMN_TEXT);
    for (guint i = 0; i < first_calls->len; i++) {
        const struct first_call *first = &g_array_index(first_calls, struct first_call, i);
        const struct function *function = trace_function(trace, first->function);

        table_integer(table, first->time_ns);
        table_integer(table, first->thread->tid);
        table_integer(table, first->thread->process->facts.pid);
        table_text(table, function->module_name);
        table_text(table, function_name(trace, function));
        table_text(table, function->symbol);
    }
}

void order_write_edge_table(struct table *table, struct trace *trace, const GArray *weighted_edges)
{
    table_column(table, "calls", "Calls", COLUMN_COUNT);
    table_column(table, "caller", "Caller", COLUMN_NAME);
    table_column(table, "name", "Callee", COLUMN_NAME);
    for (guint i = 0; i < weighted_edges->len; i++) {
        const struct weighted_edge *edge = &g_array_index(weighted_edges, struct weighted_edge, i);

        table_integer(table, (int64_t)edge->calls);
        table_text(table, function_name(trace, edge->caller));
        table_text(table, function_name(trace, edge->callee));
    }
}
