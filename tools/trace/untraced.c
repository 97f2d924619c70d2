#include "trace/untraced.h"

#include "trace/records.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

long dwell_system_call(long number, long a, long b, long c, long d)
{
    long result = syscall(number, a, b, c, d, 0L, 0L);

    return result < 0 ? -errno : result;
}

const char *untraced_cause_text(uint32_t cause)
{
    static const char *const texts[DWELL_UNTRACED_COUNT] = {
        [DWELL_UNTRACED_NONE] = "could not be traced",
        [DWELL_UNTRACED_STATIC] =
            "is statically linked, so nothing can be preloaded; link it without -static",
        [DWELL_UNTRACED_32_BIT] = "is a 32-bit program, and dwell traces only 64-bit ones",
        [DWELL_UNTRACED_PROCESSOR] = "was built for another processor than this dwell was",
        [DWELL_UNTRACED_LIBC] = "is linked with musl, and dwell needs glibc",
        [DWELL_UNTRACED_SETUID] = "is setuid or setgid or has capabilities, so the loader ignores "
                                  "LD_PRELOAD; record a plain copy of it",
        [DWELL_UNTRACED_EFFECTIVE_ID] =
            "was started with an effective user or group that is not the real one, as after "
            "seteuid, so the loader ignores LD_PRELOAD",
        [DWELL_UNTRACED_NO_RUNTIME] =
            "was started as a user, or under a root, that cannot read libdwell.so",
        [DWELL_UNTRACED_CONSTRUCTORS] = "was loaded out of the runtime's sight, as by dlmopen, so "
                                        "calls made by constructors were not recorded",
    };

    return texts[cause < DWELL_UNTRACED_COUNT ? cause : DWELL_UNTRACED_NONE];
}

char *untraced_describe(const struct dwell_untraced *note)
{
    return g_strdup_printf(note->has_hooks ? "calls are missing: %s %s"
                                           : "any programs that %s started were not traced: it %s",
                           note->path, untraced_cause_text(note->cause));
}

struct dwell_untraced *untraced_read(const char *path)
{
    g_auto(Records) file;
    const char *bytes;
    size_t size;

    if (!records_open(&file, path) || file.file_bytes > sizeof(struct dwell_untraced) ||
        file.file_bytes <= offsetof(struct dwell_untraced, path))
        return NULL;
    size = file.file_bytes;
    bytes = records_peek(&file, 0, size);
    return bytes && bytes[size - 1] == '\0' ? g_memdup2(bytes, size) : NULL;
}

void untraced_load(struct trace *trace, const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *message = NULL;
        g_autofree struct dwell_untraced *note = NULL;

        if (!g_str_has_suffix(path, DWELL_UNTRACED_SUFFIX))
            continue;
        if (!(note = untraced_read(path))) {
            trace_add_problem(trace, "%s, which names a program that was not traced, is damaged",
                              path);
            continue;
        }
        message = untraced_describe(note);
        (note->has_hooks ? trace_add_problem : trace_add_warning)(trace, "%s", message);
    }
}

bool untraced_write(const struct dwell_untraced *note, const char *directory, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%016" PRIx64 "-%08x%08x" DWELL_UNTRACED_SUFFIX,
                                            directory, note->run, g_random_int(), g_random_int());
    size_t bytes = offsetof(struct dwell_untraced, path) + strlen(note->path) + 1;

    return g_file_set_contents_full(path, (const char *)note, (gssize)bytes,
                                    G_FILE_SET_CONTENTS_NONE, 0600, error);
}
