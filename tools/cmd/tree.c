/* dwell tree: by which paths was the time spent? */
#include "analysis/choice.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/function_argument.h"
#include "cli/reading.h"
#include "output/notices.h"
#include "output/tree_table.h"

#include <math.h>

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

/* Small is measured against what is shown: in time, or in calls if the trace has no times. */
static struct prune_limits choose_limits(const struct trace *trace, struct profile_sums whole)
{
    double fraction = MIN(chosen_percent() / 100, 1);
    struct prune_limits limits = {.depth = depth};

    if (trace_has_wall_time(trace))
        limits.total_ns =
            (int64_t)ceil(fraction * (double)(whole.total.wall_ns - whole.idle_total_ns));
    else
        limits.calls = (uint64_t)ceil(fraction * (double)whole.calls);
    return limits;
}

static void note_left_out(struct table *table, guint count, const char *singular,
                          const char *plural)
{
    g_autofree char *quantity = text_quantity(count, singular, plural);

    if (count > 0)
        table_note(table, "%s below %g%% not shown; --all shows them.", quantity, chosen_percent());
}

/* Adds up the nodes of the functions that match, and returns whether there are any. */
static bool sum_matches(const struct call_tree *tree, struct profile_sums *sums)
{
    struct choice choice = choice_by_pattern(tree->trace, callers);
    bool is_found = false;

    for (uint32_t i = 1; i < tree->count; i++) {
        if (choice_has(&choice, tree->nodes[i].function)) {
            is_found = true;
            sums->calls += tree->nodes[i].calls;
            duration_add(&sums->total, tree->nodes[i].outermost);
        }
    }
    choice_deinit(&choice);
    sums->total.wall_ns = MIN(sums->total.wall_ns, call_node_weight_ns(tree->nodes));
    return is_found;
}

static void give_notices(FILE *stream, struct table *table, const struct trace *trace,
                         const struct walk_summary *summary)
{
    g_autofree char *idle = notice_of_idle_threads(summary, NULL);

    reading_give_notices(stream, format, trace, &query, summary);
    if (idle)
        table_note(table, "%s", idle);
}

static int show_tree(FILE *stream, struct table *table, struct trace *trace, GError **error)
{
    enum recursion folded = callers ? RECURSION_AS_LEAVES : RECURSION_FOLDED;
    g_autoptr(CallTree) tree =
        call_tree_create(trace, NULL, &query, wants_unfolded ? RECURSION_UNFOLDED : folded);
    struct profile_sums whole = {0};

    if (!sum_matches(tree, &whole) && callers)
        return function_argument_fail(trace, callers, error);
    give_notices(stream, table, trace, &tree->summary);

    struct prune_limits limits = choose_limits(trace, whole);
    if (callers) {
        g_autoptr(CallTree) inverted = call_tree_invert(tree, callers, limits);

        table_note(table, "Each row has the calls and time of %s that came by that path.", callers);
        tree_write(table, inverted);
        if (chosen_percent() > 0)
            table_note(table, "Any path below %g%% of them is not shown; --all shows it.",
                       chosen_percent());
        return STATUS_OK;
    }
    call_tree_prune(tree, (struct prune_limits){.depth = limits.depth});

    uint32_t left_out = call_tree_prune(tree, limits);
    tree_write(table, tree);
    note_left_out(table, left_out, "path", "paths");
    return STATUS_OK;
}

static int show_graph(FILE *stream, struct table *table, struct trace *trace, GError **error)
{
    g_autoptr(CallGraph) graph = call_graph_create(trace, NULL, &query);
    struct graph_selection selection = {.pattern = callers};
    struct profile_sums whole = {0};
    bool is_found = false;

    for (guint i = 0; i < graph->functions->len; i++) {
        const struct graph_function *entry =
            &g_array_index(graph->functions, struct graph_function, i);

        whole.calls += entry->sums.calls;
        duration_add(&whole.total, entry->sums.self);
        whole.idle_total_ns += entry->sums.idle_self_ns;
        is_found |=
            callers && function_matches(trace, trace_function(trace, entry->function), callers);
    }
    if (callers && !is_found)
        return function_argument_fail(trace, callers, error);
    give_notices(stream, table, trace, &graph->summary);
    if (!callers)
        selection.limits = choose_limits(trace, whole);
    note_left_out(table, graph_write(table, format, graph, selection), "function", "functions");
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
    if ((wants_graph ? show_graph : show_tree)(destination->stream, table, trace, error) !=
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
