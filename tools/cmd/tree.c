/* dwell tree: by which paths was the time spent? */
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/function_argument.h"
#include "cli/reading.h"
#include "output/tree_table.h"

#define DEFAULT_MIN_PERCENT 0.5

static struct query query;
static int format, depth;
static char *output, *callers;
static double min_percent = -1;
static bool wants_all, wants_graph, wants_unfolded;

static const struct cli_option options[] = {
    {"callers", 0, OPTION_TEXT, &callers, "FUNCTION", "Start at FUNCTION and go up to its callers",
     NULL},
    {"graph", 0, OPTION_FLAG, &wants_graph, NULL, "List each function's callers and callees", NULL},
    {"min-share", 0, OPTION_NUMBER, &min_percent, "PERCENT",
     "Leave out smaller branches (default: 0.5 in a table, else 0)", NULL},
    {"all", 'a', OPTION_FLAG, &wants_all, NULL, "Leave out no branch for being small", NULL},
    {"depth", 'd', OPTION_COUNT, &depth, "N", "Show only N levels", NULL},
    {"no-fold", 0, OPTION_FLAG, &wants_unfolded, NULL, "Show every level of a recursion", NULL},
    INLINED_OPTION(query),
    IDLE_OPTION(query),
    QUERY_OPTIONS(query),
    FORMAT_OPTION(format),
    OUTPUT_OPTION(output),
    {0},
};

static double chosen_percent(void)
{
    if (wants_all)
        return 0;
    if (min_percent >= 0)
        return min_percent;
    return format_is_for_people(format) ? DEFAULT_MIN_PERCENT : 0;
}

static int show_tree(FILE *stream, struct table *table, struct trace *trace,
                     const struct tree_view *view, GError **error)
{
    enum recursion folded = callers ? RECURSION_AS_LEAVES : RECURSION_FOLDED;
    struct query walked = callers ? query_with_callers(&query) : query;
    g_autoptr(CallTree) tree =
        call_tree_create(trace, NULL, &walked, wants_unfolded ? RECURSION_UNFOLDED : folded);

    if (callers && !tree_has_match(tree, &view->subjects))
        return function_argument_fail(trace, &query, callers, error);
    reading_give_notices(stream, format, trace, &query, &tree->summary);
    tree_view_write(table, tree, view);
    return STATUS_OK;
}

static int show_graph(FILE *stream, struct table *table, struct trace *trace,
                      const struct tree_view *view, GError **error)
{
    struct query walked = query_with_callers(&query);
    g_autoptr(CallGraph) graph = call_graph_create(trace, NULL, &walked);

    if (callers && !graph_has_match(graph, &view->subjects))
        return function_argument_fail(trace, &query, callers, error);
    reading_give_notices(stream, format, trace, &query, &graph->summary);
    graph_view_write(table, graph, view);
    return STATUS_OK;
}

static int run(char **arguments, GError **error)
{
    if (wants_graph && (depth > 0 || wants_unfolded))
        return cli_misuse(error, "--graph has no levels, so it takes no --depth or --no-fold");

    g_autoptr(Trace) trace = reading_open(arguments, &query, error);
    g_autoptr(Destination) destination = trace ? destination_open(output, error) : NULL;
    if (!destination)
        return STATUS_FAILED;

    g_autoptr(Table) table = table_create(destination->stream, format);
    struct tree_view view = {format, {&query, callers}, depth, chosen_percent()};

    if ((wants_graph ? show_graph : show_tree)(destination->stream, table, trace, &view, error) !=
        STATUS_OK)
        return STATUS_FAILED;
    table_finish(table);
    reading_say_if_empty(trace);
    reading_finish(trace, &query);
    return destination_commit(destination, error) ? STATUS_OK : STATUS_FAILED;
}

const struct command tree_command = {
    .name = "tree",
    .summary = "Show by which paths the time was spent",
    .usage = "[TRACE...]",
    .description =
        "Merges the calls of all threads into one tree, with calls, wall time and CPU time for "
        "each path. A recursive call is folded into the row that its function already has on "
        "that path.\n\n"
        "With --graph it lists each function between its callers and its callees, with the calls "
        "and the measured time of each edge. There, --callers picks the functions to list.",
    .examples =
        (const struct example[]){
            {"dwell tree --depth 4", "The top four levels."},
            {"dwell tree --callers malloc", "The paths that lead to malloc, from the bottom."},
            {"dwell tree --graph --callers parse", "Who calls parse, and what parse calls."},
            {0},
        },
    .options = options,
    .max_arguments = ARGUMENTS_ANY,
    .run = run,
};
