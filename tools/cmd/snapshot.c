/* dwell snapshot: save what a recording holds now, while the program runs on. */
#include "launch/snapshot.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "output/text.h"

static char *output;

static const struct cli_option options[] = {
    {"output", 'o', OPTION_FILE, &output, "DIR", "Write the snapshot to DIR, once it is whole",
     NULL},
    {0},
};

static int run(char **arguments, GError **error)
{
    struct dwell_snapshot_job job = {0};

    if (!output || !*output)
        return cli_misuse(error, "say where the snapshot goes, with -o DIR");

    g_autofree char *trace = reading_choose(arguments[0], error);

    if (!trace || !snapshot_save(trace, output, &job, error))
        return STATUS_FAILED;

    g_autofree char *processes = text_quantity(job.processes, "process", "processes");

    cli_say("saved a snapshot of %s to %s%s", processes, output,
            job.running_processes == 0 ? "; the recording is no longer running" : "");
    return STATUS_OK;
}

const struct command snapshot_command = {
    .name = "snapshot",
    .summary = "Save what a recording holds now, while the program runs on",
    .usage = "-o DIR [TRACE]",
    .description =
        "Writes a finished trace with the newest events of every thread and process of TRACE. The "
        "program does not wait for it. The snapshot stays whole when the recording goes on or is "
        "deleted. An earlier trace in DIR moves to DIR.old.\n\n"
        "It is meant for a recording with --keep-last, which deletes its events as it goes. To "
        "have a slow call save a snapshot, record with --snapshot-if.",
    .examples =
        (const struct example[]){
            {"dwell snapshot -o now.trace server.trace", "Save what the server has just done."},
            {0},
        },
    .options = options,
    .max_arguments = 1,
    .run = run,
};
