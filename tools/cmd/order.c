/* dwell order: in which order should the linker place functions? */
#include "analysis/build_flags.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/reading.h"
#include "output/order_file.h"

#include <string.h>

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

static bool was_built_with_exclusions(struct trace *trace)
{
    g_autoptr(HookFlags) flags = build_flags_read(trace, query.modules);

    return flags->functions->len + flags->files->len > 0;
}

/* Why a first call may be missing, or NULL. */
static const char *find_gap(struct trace *trace)
{
    if (!trace_is_complete(trace))
        return trace->problems->pdata[0];
    for (guint i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];

        if (process->pauses->len > 0)
            return "recording was paused";
        if (process->kept_from_ns > process->span.start_ns)
            return "--keep-last dropped its beginning";
        if (strstr(process->filters, "exclude"))
            return "--exclude left functions out";
    }
    if (was_built_with_exclusions(trace))
        return "the build left functions out, as the flags of 'dwell tune' and --no-system-headers "
               "do, and needs plain -finstrument-functions";
    return NULL;
}

static bool check_gaps(struct trace *trace, GError **error)
{
    const char *gap = find_gap(trace);

    if (gap && !is_forced)
        cli_fail(error,
                 "this trace has gaps, so first calls may be missing: %s. Record it again, or use "
                 "--force",
                 gap);
    return !gap || is_forced;
}

/* A linker links one module. The one named like BINARY is a safe guess. */
static void choose_module(const struct trace *trace)
{
    static char *only[2];
    g_autofree char *path = binary && !query.modules ? g_canonicalize_filename(binary, NULL) : NULL;

    for (guint i = 0; path && i < trace->modules->len; i++) {
        const struct module *module = trace->modules->pdata[i];
        g_autofree char *end = g_build_filename("/", module->name, NULL);

        if (g_str_has_suffix(path, end)) {
            only[0] = module->name;
            query.modules = only;
        }
    }
}

/* Libraries that were not rebuilt count only when they are asked for. */
static bool is_code(const struct function *function)
{
    return function->kind == FUNCTION_INSTRUMENTED ||
           (function->kind == FUNCTION_LIBCALL && query.modules);
}

static bool is_placed(G_GNUC_UNUSED struct trace *trace, const struct function *function,
                      const void *names)
{
    return is_code(function) && link_names_find((struct link_names *)names, function)->len > 0;
}

struct tally {
    guint called, nameless, absent, unspellable;
    const char *module, *other_module;
};

static struct tally keep_placed(struct trace *trace, struct link_names *names, GArray *first_calls)
{
    struct first_call *calls = (struct first_call *)first_calls->data;
    struct tally tally = {0};
    guint kept = 0;

    for (guint i = 0; i < first_calls->len; i++) {
        const struct function *function = trace_function(trace, calls[i].function);

        tally.called += is_code(function);
        if (!is_placed(trace, function, names)) {
            tally.absent += is_code(function) && function->has_symbol;
            tally.nameless += is_code(function) && !function->has_symbol;
            continue;
        }
        tally.unspellable += !order_can_spell(function->symbol);
        if (!tally.module)
            tally.module = function->module_name;
        else if (strcmp(tally.module, function->module_name) != 0)
            tally.other_module = function->module_name;
        calls[kept++] = calls[i];
    }
    g_array_set_size(first_calls, kept);
    return tally;
}

static void explain(struct tally tally)
{
    if (tally.absent > 0)
        cli_say("left out %u of %u functions: %s has no code under their names", tally.absent,
                tally.called, binary);
    if (tally.nameless > 0)
        cli_say("warning: left out %u of %u functions that have no symbol; trace a build that is "
                "not stripped",
                tally.nameless, tally.called);
    if (tally.unspellable > 0 && format == NOT_GIVEN)
        cli_say("warning: left out %u of %u functions whose names a linker would misread",
                tally.unspellable, tally.called);
    if (tally.other_module && !query.modules && !binary && format == NOT_GIVEN)
        cli_say("this lists several modules, among them %s and %s; --module chooses one",
                tally.module, tally.other_module);
}

static void write_order(FILE *stream, struct trace *trace, struct link_names *names,
                        const GArray *items)
{
    g_autoptr(Table) table = format != NOT_GIVEN ? table_create(stream, format) : NULL;

    if (table) {
        table_field(table, "complete", json_object_new_boolean(!find_gap(trace)));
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

    struct choice placed = {.trace = trace, .test = is_placed, .context = names};
    g_autoptr(GArray) items = wants_graph ? order_weighted_edges(trace, &query, placed)
                                          : order_first_calls(trace, &query);
    struct tally tally = wants_graph ? (struct tally){0} : keep_placed(trace, names, items);

    /* Damage inside a block shows only when it is read. */
    if (!check_gaps(trace, error))
        return STATUS_FAILED;
    reading_finish(trace, &query);
    explain(tally);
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
        "The release is optimised differently from the traced build. --for reads a first link of "
        "it, not stripped, to add its clones and aliases and to drop what it inlined.",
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
