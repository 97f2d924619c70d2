#include "trace/liveness.h"

#include "common/format/checksum.h"
#include "common/launch/pid_namespace.h"
#include "trace/directory.h"
#include "trace/records.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { NS_PER_S = 1000000000 };

struct pid_scope liveness_own_scope(void)
{
    g_autofree char *boot_id = NULL;
    size_t bytes = 0;

    g_file_get_contents(DWELL_BOOT_ID_PATH, &boot_id, &bytes, NULL);
    return (struct pid_scope){dwell_checksum(0, boot_id, bytes), dwell_pid_namespace(stat)};
}

/* A note is an empty file in the trace, whose name says how a process ended. */
static char *note_path(const char *directory, uint64_t run, struct pid_scope scope, uint32_t pid,
                       const char *suffix)
{
    return g_strdup_printf("%s/%016" PRIx64 "-%016" PRIx64 "%s", directory, run,
                           dwell_pid_key(scope.boot, scope.pid_namespace, pid), suffix);
}

void liveness_note_end(const char *directory, uint64_t run, uint32_t pid, int wait_status)
{
    g_autofree char *path =
        note_path(directory, run, liveness_own_scope(), pid,
                  WIFEXITED(wait_status) ? DWELL_EXITED_SUFFIX : DWELL_KILLED_SUFFIX);
    g_autofree char *expected =
        note_path(directory, run, liveness_own_scope(), pid, DWELL_RUNNING_SUFFIX);

    if (rename(expected, path) < 0)
        directory_touch(path);
}

static bool has_note(const char *process_file, const struct dwell_process *facts,
                     struct pid_scope scope, const char *suffix)
{
    g_autofree char *folder = g_path_get_dirname(process_file);
    g_autofree char *name = g_path_get_basename(folder);
    g_autofree char *trace = g_path_get_dirname(folder);
    g_autofree char *here = note_path(folder, facts->run, scope, facts->pid, suffix);
    g_autofree char *above = note_path(trace, facts->run, scope, facts->pid, suffix);

    return access(here, F_OK) == 0 ||
           (g_str_has_prefix(name, DWELL_USER_PREFIX) && access(above, F_OK) == 0);
}

static int64_t clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* Compares start times too, since the pid may have been reused. */
static bool pid_is_alive(const struct dwell_process *facts)
{
    enum { STATE_FIELD = 0, THREADS_FIELD = 17, START_FIELD = 19 };
    g_autofree char *path = g_strdup_printf("/proc/%u/stat", facts->pid);
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, NULL) || !strrchr(text, ')'))
        return false;

    g_auto(GStrv) fields = g_strsplit(g_strstrip(strrchr(text, ')') + 1), " ", -1);
    int64_t asleep_ns = clock_ns(CLOCK_BOOTTIME) - clock_ns(CLOCK_MONOTONIC);

    /* A zombie with several threads is alive: only its main thread has ended. */
    return g_strv_length(fields) > START_FIELD &&
           (*fields[STATE_FIELD] != 'Z' || strcmp(fields[THREADS_FIELD], "1") != 0) &&
           g_ascii_strtoull(fields[START_FIELD], NULL, 10) * (NS_PER_S / sysconf(_SC_CLK_TCK)) <=
               facts->start_ns + (uint64_t)MAX(asleep_ns, 0);
}

/* A lock is not visible from another machine, or beneath an overlay. So this watches for the drain
 * thread to update the end time in the header. */
static bool has_heartbeat(const char *process_file, const struct dwell_process *facts,
                          uint64_t beat_ns)
{
    enum { FRESH_NS = NS_PER_S, LOOKS = 30, LOOK_PERIOD_US = 10000 };
    int64_t age_ns = clock_ns(CLOCK_REALTIME) - (int64_t)(beat_ns + facts->realtime_offset_ns);

    for (int i = 0; i < LOOKS && age_ns > -FRESH_NS && age_ns < FRESH_NS; i++) {
        struct dwell_header header;

        g_usleep(LOOK_PERIOD_US);
        if (records_read_header(process_file, &header) && header.outcome.end_ns != beat_ns)
            return true;
    }
    return false;
}

static bool take_head(struct records *records, enum dwell_record_type type, void *head,
                      size_t bytes)
{
    return records_next(records) && records->record.type == type &&
           cursor_copy(&records->head, head, bytes);
}

struct liveness liveness_check(const char *process_file)
{
    struct flock lock = {.l_type = F_WRLCK};
    struct liveness found = {0};
    struct dwell_header header;
    struct dwell_process facts;
    struct dwell_instance instance;
    struct stat file = {0};
    g_auto(Records) records;

    if (!records_open(&records, process_file))
        return found;
    found.is_running = fcntl(records.fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    if (!records_read(&records, 0, &header, sizeof header))
        return found;
    found.may_have_rings =
        !header.outcome.ending || header.rings_in_use & ~(uint32_t)DWELL_RINGS_IN_TRACE;
    records.next_offset = sizeof header;
    if (header.outcome.ending || !take_head(&records, DWELL_RECORD_PROCESS, &facts, sizeof facts) ||
        !take_head(&records, DWELL_RECORD_INSTANCE, &instance, sizeof instance))
        return found;

    struct pid_scope scope = {instance.boot, facts.pid_namespace}, own = liveness_own_scope();
    bool is_here = scope.boot == own.boot && scope.pid_namespace == own.pid_namespace;
    bool is_gone = is_here && kill((pid_t)facts.pid, 0) < 0 && errno == ESRCH;

    fstat(records.fd, &file);
    found.is_copy = !found.is_running && file.st_ino != instance.inode;
    /* This comes before the notes, which may be about an earlier process with the same pid. */
    if (is_here && !is_gone && !found.is_copy && pid_is_alive(&facts)) {
        found.is_running = true;
        return found;
    }
    found.was_seen_killed = has_note(process_file, &facts, scope, DWELL_KILLED_SUFFIX);
    found.was_seen_to_exit =
        !found.was_seen_killed && has_note(process_file, &facts, scope, DWELL_EXITED_SUFFIX);
    /* These overrule the lock, which a child may have inherited and still hold. */
    if (found.was_seen_to_exit || found.was_seen_killed || is_gone)
        found.is_running = false;
    else if (!is_here && !found.is_running)
        found.is_running = has_heartbeat(process_file, &facts, header.outcome.end_ns);
    return found;
}
