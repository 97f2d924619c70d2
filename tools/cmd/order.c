/* dwell order: in which order should the linker place functions? */
#include "analysis/order/placement.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/reading.h"
#include "output/order_file.h"

enum { NOT_GIVEN = -1 };

static const char *const linker_names[] = {"lld", "gold", "bfd", NULL};

static struct query query;
static int format = NOT_GIVEN, linker = LINKER_LLD;
static char *output, *binary;
static bool wants_graph, is_forced;

static const struct cli_option options[] = {
    {"linker", 0, OPTION_CHOICE, &linker, "LINKER", "Whose file to write (default: lld)",
     linker_names},
    {"for", 0, OPTION_FILE, &binary, "BINARY", "Use the symbols of this build, with its clones",
     NULL},
    {"call-graph", 0, OPTION_FLAG, &wants_graph, NULL, "Write lld's weighted call graph instead",
     NULL},
    {"force", 0, OPTION_FLAG, &is_forced, NULL, "Accept a trace with gaps", NULL},
    QUERY_OPTIONS(query),
    {"format", 0, OPTION_CHOICE, &format, "FORMAT", "Write a table, not a linker's file",
     table_format_names},
    OUTPUT_OPTION(output),
    {0},
};

static bool check_gaps(struct trace *trace, GError **error)
{
    const char *gap = placement_find_gap(trace, &query);

    if (gap && !is_forced)
        cli_fail(error,
                 "this trace has gaps, so first calls may be missing: %s. Record it again, or use "
                 "--force",
                 gap);
    return !gap || is_forced;
}

/* A linker links one module at a time, so --for stands in for --module if it can. */
static void choose_module(const struct trace *trace)
{
    static char *only[2];

    only[0] = binary && !query.modules ? placement_module_of(trace, binary) : NULL;
    if (only[0])
        query.modules = only;
}

static void explain(struct placement_tally tally, struct trace *trace, const GArray *first_calls)
{
    guint unwritable = 0;

    for (guint i = 0; i < first_calls->len; i++) {
        uint32_t id = g_array_index(first_calls, struct first_call, i).function;

        unwritable += !order_can_write(trace_function(trace, id)->symbol);
    }
    if (tally.absent > 0)
        cli_say("left out %u of %u functions: %s has no code under their names", tally.absent,
                tally.called, binary);
    if (tally.nameless > 0)
        cli_say("warning: left out %u of %u functions that have no symbol; trace a build that is "
                "not stripped",
                tally.nameless, tally.called);
    if (unwritable > 0 && format == NOT_GIVEN)
        cli_say("warning: left out %u of %u functions whose names a linker would misread",
                unwritable, tally.called);
    if (tally.other_module && !query.modules && !binary && format == NOT_GIVEN)
        cli_say("this lists several modules, among them %s and %s; --module chooses one",
                tally.module, tally.other_module);
}

/* The runtime saw no call of a function that it left alone. */
static void explain_unpatched(const struct trace *trace)
{
    for (guint i = 0; i < trace->modules->len; i++) {
        const struct module *module = trace->modules->pdata[i];
        const struct patch_outcome *outcome = (const void *)module->patch_outcomes->data;

        if (module->is_patched && outcome->patched < outcome->functions)
            cli_say("%u of the %u functions of %s were not patched, so they are not listed; 'dwell "
                    "info' names them",
                    outcome->functions - outcome->patched, outcome->functions, module->name);
    }
}

static void write_order(FILE *stream, struct trace *trace, struct link_names *names,
                        const GArray *items)
{
    g_autoptr(Table) table = format != NOT_GIVEN ? table_create(stream, format) : NULL;

    if (table) {
        table_field(table, "complete", json_object_new_boolean(!placement_find_gap(trace, &query)));
        (wants_graph ? order_write_edge_table : order_write_table)(table, trace, items);
        table_finish(table);
    } else if (wants_graph) {
        order_write_graph(stream, names, items);
    } else {
        order_write_list(stream, linker, trace, names, items);
    }
}

static int run(char **arguments, GError **error)
{
    if (wants_graph && linker != LINKER_LLD)
        return cli_misuse(error, "only lld reads a call graph; leave out --linker or --call-graph");

    g_autoptr(Trace) trace = reading_open(arguments, &query, error);
    if (!trace)
        return STATUS_FAILED;
    choose_module(trace);
    if (!check_gaps(trace, error))
        return STATUS_FAILED;

    g_autoptr(LinkNames) names = link_names_create(trace, binary, error);
    g_autoptr(Destination) destination = names ? destination_open(output, error) : NULL;
    if (!destination)
        return STATUS_FAILED;

    struct placement placement = {names, .has_libcalls = query.modules != NULL};
    g_autoptr(GArray) items =
        wants_graph ? order_weighted_edges(trace, &query, placement_choice(trace, &placement))
                    : order_first_calls(trace, &query);
    struct placement_tally tally =
        wants_graph ? (struct placement_tally){0} : placement_filter(trace, &placement, items);

    /* Check again, since damage inside a block is found only when the block is read. */
    if (!check_gaps(trace, error))
        return STATUS_FAILED;
    if (query.under) {
        struct walk_summary summary = walk_summarise(trace, &query);

        reading_say_doubts(trace, &summary);
    }
    reading_finish(trace, &query);
    if (!wants_graph)
        explain(tally, trace, items);
    explain_unpatched(trace);
    if (items->len == 0)
        return cli_fail(error, "there is no function to place%s",
                        binary ? "; --for needs a build of the same code that is not stripped"
                               : "");
    write_order(destination->stream, trace, names, items);
    return destination_commit(destination, error) ? STATUS_OK : STATUS_FAILED;
}

const struct command order_command = {
    .name = "order",
    .summary = "Write the order of first calls for a linker",
    .usage = "[TRACE...]",
    .description =
        "Lists the symbols of the functions in the order in which they were first called, across "
        "threads and processes. Compile the release with -ffunction-sections, and give the file "
        "to lld with --symbol-ordering-file, to gold with --section-ordering-file, or to GNU ld "
        "(bfd) with -T. The file of --call-graph goes to lld's --call-graph-ordering-file.\n\n"
        "Trace the release itself, not stripped. A build with hooks is optimised differently from "
        "the release, so --for reads a first link of "
        "that, not stripped, to add its clones and aliases and to drop what it inlined.",
    .examples =
        (const struct example[]){
            {"dwell order --module libbig.so -o big.order", "One library's functions, for lld."},
            {"dwell order --linker bfd --for release/app -o app.ld",
             "A script for GNU ld that fits the release build."},
            {0},
        },
    .options = options,
    .max_arguments = ARGUMENTS_ANY,
    .run = run,
};
