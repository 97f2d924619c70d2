#include "launch/launcher.h"

#include "cli/messages.h"
#include "common/launch/job.h"
#include "launch/claim.h"
#include "launch/environment.h"
#include "launch/images.h"
#include "launch/program.h"
#include "launch/run_files.h"
#include "launch/summary.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The statuses that a shell gives in these cases. */
enum { STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127 };

/* Finds out beforehand whether the program can load the runtime. */
static void inspect_program(struct recording *recording, const char *program_path)
{
    struct dwell_inspection *inspection = &recording->inspection;

    g_strlcpy(inspection->result.path, program_path, sizeof inspection->result.path);
    inspection->library_path = g_getenv("LD_LIBRARY_PATH");
    dwell_inspect_program(inspection);
    /* The program has an incompatible libc, and would not start with the runtime preloaded. */
    if (inspection->result.cause == DWELL_UNTRACED_LIBC) {
        g_strfreev(recording->environment);
        recording->environment = g_get_environ();
    }
}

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

/* Returns the first run that failed, or else the last. A failure does not stop the later runs. A
 * signal or a failure to start does, and that run is returned. */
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
        recording_close_run(recording, run, launch.exec_errno ? 0 : launch.pid, launch.wait_status);
        if (gives_up)
            break;
    }
    return result;
}

static void compress_images(const struct recording *recording, int wait_status)
{
    g_autoptr(GPtrArray) paths = recording_list_large_images(recording);

    if (paths->len == 0)
        return;
    launch_allow_lack_of_memory(wait_status);
    images_compress(paths);
}

int launcher_record(struct recording *recording, char **words, GError **error)
{
    g_autofree char *program_path = g_find_program_in_path(words[0]);

    if (!recording_configure(recording, error))
        return STATUS_FAILED;
    /* Check this first, so that a mistyped name does not move the earlier trace away. */
    if (!program_path)
        return explain_exec_failure(
            words[0], strchr(words[0], '/') && access(words[0], F_OK) == 0 ? EACCES : ENOENT);
    if (!recording_claim_directory(recording, error)) {
        if ((*error)->domain != G_FILE_ERROR)
            return STATUS_FAILED;
        cli_say("%s; running the program without recording", (*error)->message);
        g_clear_error(error);
        execvp(words[0], words);
        return explain_exec_failure(words[0], errno);
    }

    inspect_program(recording, program_path);

    struct launch launch = make_runs(recording, words);

    if (launch.exec_errno)
        return explain_exec_failure(words[0], launch.exec_errno);
    /* Only rank 0 of a job prints the summary. If another rank was killed, its last calls are
     * still in the shared memory of its machine, and must be copied to the trace. */
    if (dwell_job_rank(recording->environment) <= 0) {
        recording_summarise(recording);
        compress_images(recording, launch.wait_status);
    } else if (WIFSIGNALED(launch.wait_status)) {
        recording_rescue_rings(recording);
    }
    return launch_end_likewise(launch.wait_status);
}
