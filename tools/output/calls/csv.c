#include "output/calls/csv.h"

#include "analysis/calls/calls_list.h"
#include "output/calls/value_key.h"
#include "output/cells.h"
#include "output/values.h"

struct listing {
    struct table *table;
    struct trace *trace;
    const GPtrArray *variables; /* The names of the last columns. */
    bool has_rows;
};

static void list_call(void *context, const struct whole_call *call, struct values values)
{
    struct listing *listing = context;
    struct table *table = listing->table;

    listing->has_rows = true;
    table_integer(table, call->span.start_ns);
    table_integer(table, call->thread->tid);
    if (call->flags & CALL_ESTIMATED) {
        cells_null(table, 4);
    } else {
        cells_duration(table, listing->trace, call->total);
        cells_duration(table, listing->trace, call->self);
    }
    table_integer(table, call->thread->process->facts.pid);
    table_integer(table, whole_call_is_finished(call));
    table_text(table, function_name_by_id(listing->trace, call->function));
    if (call->flags & CALL_ESTIMATED)
        cells_null(table, ERROR_COLUMNS);
    else
        cells_errors(table, listing->trace, call->self, call->total);
    for (guint i = 0; i < listing->variables->len; i++) {
        struct value value;

        values_find(values, listing->variables->pdata[i], &value);
        table_json(table, value_json(&value));
    }
}

bool calls_write_csv(FILE *stream, struct trace *trace, const struct query *query,
                     const char *pattern)
{
    g_autoptr(Table) table = table_create(stream, FORMAT_CSV);
    g_autoptr(GPtrArray) variables = variables_names_matching(trace, pattern);
    struct listing listing = {table, trace, variables, false};

    table_column(table, "start_ns", NULL, COLUMN_DURATION);
    table_column(table, "thread", NULL, COLUMN_ID);
    table_column(table, "wall_ns", NULL, COLUMN_DURATION);
    table_column(table, "cpu_ns", NULL, COLUMN_DURATION);
    table_column(table, "wall_self_ns", NULL, COLUMN_DURATION);
    table_column(table, "cpu_self_ns", NULL, COLUMN_DURATION);
    table_column(table, "process", NULL, COLUMN_ID);
    table_column(table, "finished", NULL, COLUMN_BOOLEAN);
    table_column(table, "name", NULL, COLUMN_TEXT);
    columns_errors(table);
    for (guint i = 0; i < variables->len; i++)
        table_column(table, value_key(variables->pdata[i]), NULL, COLUMN_TEXT);
    calls_list(trace, query, choice_by_pattern(trace, pattern),
               &(struct call_consumer){.take = list_call}, &listing);
    if (listing.has_rows)
        table_finish(table);
    return listing.has_rows;
}
