/* dwell pause: stop recording while the program runs on. */
#include "cli/pausing.h"

static int run(char **arguments, GError **error)
{
    return pausing_run(DWELL_REQUEST_PAUSE, arguments, error);
}

const struct command pause_command = {
    .name = "pause",
    .summary = "Stop recording for now, while the program runs on",
    .usage = "[TRACE]",
    .description = "Asks each running process of TRACE on this host to record nothing until 'dwell "
                   "resume'. The pause is left out of the elapsed time.",
    .examples =
        (const struct example[]){
            {"dwell pause server.trace", "Pause all of its processes."},
            {"dwell pause --pid 4242 server.trace", "Pause one."},
            {0},
        },
    .options = pausing_options,
    .max_arguments = 1,
    .run = run,
};
