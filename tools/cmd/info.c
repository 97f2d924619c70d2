/* dwell info: what does this trace hold, and is it whole? */
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/reading.h"
#include "output/info/data.h"
#include "output/info/text.h"

static bool shows_all;
static int format;
static char *output;

static const struct cli_option options[] = {
    {"all", 'a', OPTION_FLAG, &shows_all, NULL, "Do not cut long lists short", NULL},
    FORMAT_OPTION(format),
    OUTPUT_OPTION(output),
    {0},
};

/* Reads every block and every image, so that any damage becomes one of the trace's problems. */
static struct profile *verify(struct trace *trace, const struct query *query)
{
    for (guint i = 0; i < trace->modules->len; i++) {
        struct module *module = trace->modules->pdata[i];

        if (module->image_paths->len > 0)
            module_image(trace, module);
    }
    return profile_create(trace, NULL, query, ROWS_BY_THREAD);
}

static int run(char **arguments, GError **error)
{
    struct query query = {0};
    g_autoptr(Destination) destination = destination_open(output, error);
    g_autoptr(Trace) trace = destination ? reading_open(arguments, &query, error) : NULL;

    if (!trace)
        return STATUS_FAILED;

    g_autoptr(Profile) profile = verify(trace, &query);

    if (format == FORMAT_TABLE)
        info_write_text(destination->stream, profile, shows_all);
    else if (format == FORMAT_JSON)
        info_write_json(destination->stream, profile);
    else
        info_write_csv(destination->stream, trace);
    if (format != FORMAT_TABLE || destination->stream != stdout)
        reading_warn(trace);
    return destination_commit(destination, error) ? STATUS_OK : STATUS_FAILED;
}

const struct command info_command = {
    .name = "info",
    .summary = "Show what a trace holds, and whether it is whole",
    .usage = "[TRACE]",
    .description =
        "Checks every byte of the trace, and lists its settings, runs, processes, threads "
        "and modules. It says how many functions were patched, and why the others were not. For a "
        "thread that ended inside a function, as after a crash or a "
        "kill, it shows the final stack.\n\n"
        "JSON holds everything. CSV has a row for each thread.",
    .examples =
        (const struct example[]){
            {"dwell info", "Describe the newest trace."},
            {"dwell info --format json dwell.trace | jq .complete", "Check it in a script."},
            {0},
        },
    .options = options,
    .max_arguments = 1,
    .run = run,
};
