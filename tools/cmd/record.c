/* dwell record: run a program, and record its calls. */
#include "cli/command.h"
#include "launch/launcher.h"

static struct recording recording = {.runs = 1};

/* Each setting of the runtime is an option. A setting that has no argument is a flag. */
#define VALUE_TYPE(id) (DWELL_SETTING_##id == DWELL_SETTING_OUTPUT ? OPTION_FILE : OPTION_TEXT)
#define SETTING_OPTION(id, option, argument, repeats, help)                                        \
    {option,                                                                                       \
     DWELL_SETTING_##id == DWELL_SETTING_OUTPUT ? 'o' : 0,                                         \
     (repeats) ? OPTION_LIST : _Generic((argument), char * : VALUE_TYPE(id), default : OPTION_FLAG), \
     &recording.values[DWELL_SETTING_##id],                                                                  \
     argument,                                                                                     \
     help,                                                                                         \
     DWELL_SETTING_##id == DWELL_SETTING_CLOCK ? dwell_clock_names : NULL},

/* clang-format off */
static const struct cli_option options[] = {
    DWELL_SETTINGS(SETTING_OPTION)
    {"append", 0, OPTION_FLAG, &recording.appends, NULL, "Add a run to the trace, if there is one", NULL},
    {"repeat", 0, OPTION_COUNT, &recording.runs, "N", "Run the program N times, as N runs", NULL},
    {0},
};
/* clang-format on */

static int run(char **words, GError **error)
{
    if (recording.runs < 1)
        return cli_misuse(error, "--repeat takes 1 or more");
    return launcher_record(&recording, words, error);
}

const struct command record_command = {
    .name = "record",
    .summary = "Run a program and record its calls",
    .usage = "[--] PROGRAM [ARGUMENT...]",
    .description =
        "Records the calls of PROGRAM and all that it starts. The program keeps its input, output "
        "and exit status, and gets the signals sent to dwell.\n\n"
        "An ordinary build that is not stripped is patched in memory. Every call is counted, and "
        "is timed unless it is of a tiny hot function and --budget is spent. A build with "
        "-finstrument-functions has every call timed, inlined ones too.\n\n"
        "The trace is a directory. An earlier trace there moves to DIR.old. If either holds "
        "anything else, or is still being recorded, nothing is run.\n\n"
        "A PATTERN is a name in which * and ? are wildcards. A SIZE is like 64K, 20M or 1G. An "
        "option that is left out is read from its variable, such as DWELL_CLOCK for --clock.",
    .examples =
        (const struct example[]){
            {"dwell record -- ./app input.txt", "Record one run in dwell.trace."},
            {"dwell record -o before.trace --repeat 10 -- ./app",
             "Record enough runs for dwell diff to tell a change from noise."},
            {"dwell record --time 'parse_*' -- ./app", "Time these functions, whatever it costs."},
            {"dwell record --exclude 'std::*' -- ./app", "Leave out the standard library."},
            {"dwell record --libcalls --user-sys -- make -j2",
             "Time the library calls of every process of a build."},
            {"dwell record --keep-last 20M --snapshot-if 'handle>50ms' -- ./server",
             "Save what led up to each slow call."},
            {"mpirun -n 4 dwell record --append -- ./solver", "Record all ranks as one run."},
            {0},
        },
    .options = options,
    .min_arguments = 1,
    .max_arguments = ARGUMENTS_ANY,
    .runs_a_program = true,
    .run = run,
};
