/* dwell resume: start or continue a paused recording. */
#include "cli/pausing.h"

static int run(char **arguments, GError **error)
{
    return pausing_run(DWELL_REQUEST_RESUME, arguments, error);
}

const struct command resume_command = {
    .name = "resume",
    .summary = "Start or continue a paused recording",
    .usage = "[TRACE]",
    .description = "Asks each running process of TRACE on this host to record, after 'dwell record "
                   "--paused', 'dwell pause' or dwell_pause().",
    .examples =
        (const struct example[]){
            {"dwell resume server.trace; sleep 10; dwell pause server.trace",
             "Record ten seconds of a server that was started with --paused."},
            {0},
        },
    .options = pausing_options,
    .max_arguments = 1,
    .run = run,
};
