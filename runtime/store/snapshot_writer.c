#include "store/snapshot_writer.h"

#include "common/snapshot/files.h"
#include "common/snapshot/snapshot.h"
#include "os/os.h"
#include "process/settings.h"
#include "store/identity.h"
#include "store/store.h"

#include <string.h>

#define LOCK_PERIOD_NS (10 * NS_PER_MS)
/* A hook reads the clock a moment before its event is in the ring. */
#define LATE_EVENT_NS (10 * NS_PER_MS)

enum { LOCK_TRIES = 500, NAME_BYTES = 48 };

/* The holder may be stopped, or the file system may have no locks, so this does not wait for
 * ever. */
static void await_turn(int notes)
{
    for (int tries = 0; tries < LOCK_TRIES && !os_lock_file(notes, false); tries++)
        os_sleep(LOCK_PERIOD_NS);
}

/* Processes of another user have their own file. */
static uint64_t count_notes(const struct dwell_snapshot_job *job, const char *name)
{
    uint64_t count = 0;

    for (unsigned i = 0; i < job->folder_count; i++) {
        int fd = files_open(job->folders[i], name, O_PATH);

        count += files_size(fd) / sizeof job->note;
        files_close(fd);
    }
    return count;
}

static bool is_in_last_snapshot(int notes, uint64_t end_ns)
{
    uint64_t age_ns = os_now_ns() - end_ns;
    struct dwell_snapshot last;

    return files_size(notes) >= sizeof last &&
           files_read(notes, &last, sizeof last, files_size(notes) - sizeof last) &&
           (uint64_t)last.realtime_ns > os_clock_ns(CLOCK_REALTIME) - age_ns + LATE_EVENT_NS;
}

/* Makes the directory to fill. It raises the note's number past those of other runs. */
static int make_directory(struct dwell_snapshot *note, struct text *name, struct text *partial)
{
    for (;; note->number++) {
        int status = -EEXIST;

        name->length = partial->length = 0;
        text_add(name, DWELL_SNAPSHOT_PREFIX);
        text_add_decimal(name, note->number);
        text_add_all(partial, name->start, DWELL_PARTIAL_SUFFIX, NULL);
        if (!files_exist(store_directory(), name->start))
            status = files_make_directory(store_directory(), partial->start);
        if (status != -EEXIST)
            return status;
    }
}

static void write_note(int notes, uint64_t offset, struct dwell_snapshot note, int status)
{
    note.error = (uint32_t)-status;
    note.checksum = dwell_snapshot_checksum(&note);
    /* It may take the disk's last space, or nothing would tell of a failure. */
    if (os_check_room(notes, 0, offset + sizeof note) != -EFBIG)
        os_write_at(notes, &note, sizeof note, offset);
}

/* The note is written first, so that it counts even if the process is killed meanwhile. */
static void take(struct dwell_snapshot_job *job, int notes)
{
    uint64_t offset = files_size(notes) / sizeof job->note * sizeof job->note;
    TEXT(name, NAME_BYTES);
    TEXT(partial, NAME_BYTES);
    int status = make_directory(&job->note, &name, &partial);

    job->note.realtime_ns = (int64_t)os_clock_ns(CLOCK_REALTIME);
    write_note(notes, offset, job->note, -EINPROGRESS);
    if (status == 0)
        status = dwell_snapshot_take(job, store_directory(), partial.start);
    if (status == 0)
        status = os_rename(store_directory(), partial.start, store_directory(), name.start);
    write_note(notes, offset, job->note, status);
}

bool snapshot_writer_save(const struct dwell_snapshot *note, uint64_t last_end_ns)
{
    const struct identity *identity = identity_get();
    struct dwell_snapshot_job job = {
        .note = *note, .boot = identity->boot, .pid_namespace = identity->facts.pid_namespace};
    TEXT(name, NAME_BYTES);
    uint64_t count;
    int notes;

    text_add_bytes(&name, store_stem(), DWELL_RUN_BYTES);
    text_add(&name, DWELL_SNAPSHOTS_SUFFIX);
    notes = files_open(store_directory(), name.start, O_RDWR | O_CREAT);
    if (notes < 0)
        return true;
    await_turn(notes);
    /* The folder is the trace itself, or after a change of user a subdirectory of it. */
    dwell_snapshot_open(&job,
                        os_open(store_directory(),
                                files_exist(store_directory(), DWELL_MARKER_NAME) ? "." : "..",
                                O_PATH | O_DIRECTORY));
    count = count_notes(&job, name.start);
    if (count < settings.max_snapshots && !is_in_last_snapshot(notes, last_end_ns)) {
        memcpy(job.note.stem, store_stem(), DWELL_STEM_BYTES);
        job.note.run = identity->facts.run;
        job.note.number = (uint32_t)++count;
        job.note.is_last = count == settings.max_snapshots;
        take(&job, notes);
    }
    dwell_snapshot_close(&job);
    files_close(notes);
    return count < settings.max_snapshots;
}
