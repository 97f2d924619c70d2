#include "cmd/record.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static union setting_value values[DWELL_SETTING_COUNT];
static bool appends;
static int runs = 1;

#define VALUE_TYPE(id) (DWELL_SETTING_##id == DWELL_SETTING_OUTPUT ? OPTION_FILE : OPTION_TEXT)
#define SETTING_OPTION(id, option, argument, repeats, help)                                        \
    {option,                                                                                       \
     DWELL_SETTING_##id == DWELL_SETTING_OUTPUT ? 'o' : 0,                                         \
     (repeats) ? OPTION_LIST : _Generic((argument), char * : VALUE_TYPE(id), default : OPTION_FLAG), \
     &values[DWELL_SETTING_##id],                                                                  \
     argument,                                                                                     \
     help,                                                                                         \
     DWELL_SETTING_##id == DWELL_SETTING_CLOCK ? dwell_clock_names : NULL},

/* clang-format off */
static const struct cli_option options[] = {
    DWELL_SETTINGS(SETTING_OPTION)
    {"append", 0, OPTION_FLAG, &appends, NULL, "Add a run to the trace, if there is one", NULL},
    {"repeat", 0, OPTION_COUNT, &runs, "N", "Run the program N times, as N runs", NULL},
    {0},
};
/* clang-format on */

static int explain_exec_failure(const char *program, int number)
{
    if (number != ENOENT)
        cli_say("cannot run %s: %s", program, g_strerror(number));
    else if (access(program, F_OK) < 0)
        cli_say("cannot run %s: not found", program);
    else if (strchr(program, '/'))
        cli_say("cannot run %s: its interpreter was not found", program);
    else
        cli_say("cannot run %s: not found in PATH; try ./%s", program, program);
    return number == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
}

/* Ends as the first run that failed did. Later runs are given up only after a signal. */
static struct launch make_runs(struct recording *recording, char **words)
{
    struct launch result = {0};

    for (int i = 0; i < recording->runs; i++) {
        uint64_t run = recording->first_run + (uint64_t)i;
        g_autofree char *number = g_strdup_printf("%" PRIx64, run);
        bool is_last = i + 1 == recording->runs;

        recording->environment =
            g_environ_setenv(recording->environment, DWELL_RUN_VARIABLE, number, TRUE);

        struct launch launch = launch_program(words, recording, run, is_last);
        bool gives_up =
            launch.exec_errno || WIFSIGNALED(launch.wait_status) || launch.was_interrupted;

        if (gives_up || result.wait_status == 0)
            result = launch;
        if (is_last)
            launch_allow_interruption(result.wait_status);
        recording_close_run(recording, run, &launch);
        if (gives_up)
            break;
    }
    return result;
}

static int run(char **words, GError **error)
{
    /* Static, since it lasts until we end, which may be by a signal. */
    static struct recording recording;
    g_autofree char *program_path = g_find_program_in_path(words[0]);

    if (runs < 1)
        return cli_misuse(error, "--repeat takes 1 or more");
    recording.runs = runs;
    if (!recording_configure(&recording, values, error))
        return STATUS_FAILED;
    /* A mistyped name must not cost the earlier trace its place. */
    if (!program_path)
        return explain_exec_failure(
            words[0], strchr(words[0], '/') && access(words[0], F_OK) == 0 ? EACCES : ENOENT);
    if (!recording_claim_directory(&recording, appends, error)) {
        if ((*error)->domain != G_FILE_ERROR)
            return STATUS_FAILED;
        cli_say("%s; running the program without recording", (*error)->message);
        g_clear_error(error);
        execvp(words[0], words);
        return explain_exec_failure(words[0], errno);
    }

    recording_inspect_program(&recording, program_path);

    struct launch launch = make_runs(&recording, words);

    if (launch.exec_errno)
        return explain_exec_failure(words[0], launch.exec_errno);
    /* One rank speaks for a job. The others only see that their last calls leave this host. */
    if (dwell_job_rank(recording.environment) <= 0)
        recording_summarise(&recording);
    else if (WIFSIGNALED(launch.wait_status))
        recording_rescue_rings(&recording);
    return launch_end_likewise(launch.wait_status);
}

const struct command record_command = {
    .name = "record",
    .summary = "Run a program and record its calls",
    .usage = "[--] PROGRAM [ARGUMENT...]",
    .description =
        "Records every call of the functions that were built with -finstrument-functions, in "
        "PROGRAM and all that it starts. The program keeps its input, output and exit status, and "
        "gets the signals sent to dwell.\n\n"
        "The trace is a directory. An earlier trace there moves to DIR.old. If either holds "
        "anything else, or is still being recorded, nothing is run.\n\n"
        "A PATTERN is a name in which * and ? are wildcards. A SIZE is like 64K, 20M or 1G. An "
        "option that is left out is read from its variable, such as DWELL_CLOCK for --clock.",
    .examples =
        (const struct example[]){
            {"dwell record -- ./app input.txt", "Record one run in dwell.trace."},
            {"dwell record -o before.trace --repeat 10 -- ./app",
             "Record enough runs for dwell diff to tell a change from noise."},
            {"dwell record --exclude 'std::*' -- ./app", "Leave out the standard library."},
            {"dwell record --libcalls --user-sys -- make -j2",
             "Time the library calls of every process of a build."},
            {"mpirun -n 4 dwell record --append -- ./solver", "Record all ranks as one run."},
            {0},
        },
    .options = options,
    .min_arguments = 1,
    .max_arguments = ARGUMENTS_ANY,
    .runs_a_program = true,
    .run = run,
};
