#include "launch/run_files.h"

#include "common/format/shared_memory.h"
#include "trace/directory.h"
#include "trace/liveness.h"
#include "trace/ring_copy.h"

#include <inttypes.h>
#include <unistd.h>

void recording_ask_for_end(uint64_t run)
{
    g_autofree char *path = shared_run_path(run, DWELL_ENDING_SUFFIX);

    directory_touch(path);
}

void recording_close_run(const struct recording *recording, uint64_t run, int pid, int wait_status)
{
    g_autofree char *ending = shared_run_path(run, DWELL_ENDING_SUFFIX);
    g_autofree char *shared_loss = shared_run_path(run, DWELL_LOST_SUFFIX);
    g_autofree char *loss =
        g_strdup_printf("%s/%016" PRIx64 DWELL_LOST_SUFFIX, recording->directory, run);

    unlink(ending);
    if (pid)
        liveness_note_end(recording->directory, run, (uint32_t)pid, wait_status);
    if (unlink(shared_loss) == 0)
        directory_touch(loss);
}

void recording_rescue_rings(const struct recording *recording)
{
    g_autoptr(GPtrArray) files = directory_list(recording->directory, NULL, NULL);

    for (guint i = 0; files && i < files->len; i++) {
        const char *path = files->pdata[i];

        if (g_str_has_suffix(path, DWELL_PROCESS_SUFFIX))
            ring_copy_rescue_unless_taken(path);
    }
}
