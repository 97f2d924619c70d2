#include "output/calls/csv.h"

#include "analysis/calls/calls_list.h"
#include "output/cells.h"

struct listing {
    struct table *table;
    struct trace *trace;
    bool has_rows;
};

static void list_call(void *context, struct whole_call *call)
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
    whole_call_clear(call);
}

bool calls_write_csv(FILE *stream, struct trace *trace, const struct query *query,
                     const char *pattern)
{
    g_autoptr(Table) table = table_create(stream, FORMAT_CSV);
    struct listing listing = {table, trace, false};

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
    calls_list(trace, query, pattern, list_call, &listing);
    if (listing.has_rows)
        table_finish(table);
    return listing.has_rows;
}
