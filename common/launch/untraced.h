/* Finds programs that the runtime cannot be loaded into, and defines the note that tells a trace of
 * one.
 *
 * A program that ignores LD_PRELOAD cannot report that itself. So whoever starts it, `record` or
 * the runtime, inspects its file first. A note is a file of its own, because a vfork child or a
 * process with no drain must be able to write one. */
#pragma once

#include "common/launch/program_file.h"

#include <assert.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DWELL_UNTRACED_SUFFIX ".untraced"

enum dwell_untraced_cause {
    DWELL_UNTRACED_NONE,
    DWELL_UNTRACED_STATIC,
    DWELL_UNTRACED_32_BIT,
    DWELL_UNTRACED_PROCESSOR,
    DWELL_UNTRACED_LIBC,
    DWELL_UNTRACED_SETUID,
    DWELL_UNTRACED_EFFECTIVE_ID,
    DWELL_UNTRACED_NO_RUNTIME,
    DWELL_UNTRACED_CONSTRUCTORS,
    DWELL_UNTRACED_COUNT,
};

/* The content of a note. The file ends with the NUL of the path. */
struct dwell_untraced {
    uint64_t run;
    uint32_t cause;     /* enum dwell_untraced_cause */
    uint32_t has_hooks; /* If 0, only the programs that this one starts can have lost calls. */
    char path[PATH_MAX];
};
static_assert(offsetof(struct dwell_untraced, path) == 16, "file format");

/* A static or foreign program with no hooks loses no call, and passes LD_PRELOAD on. */
static inline bool dwell_untraced_needs_note(const struct dwell_untraced *untraced)
{
    return untraced->has_hooks || untraced->cause > DWELL_UNTRACED_PROCESSOR;
}

enum { DWELL_LIBRARY_DEPTH_MAX = 4 };

/* The arguments, result and memory of dwell_inspect_program(). It is too large for the stack of a
 * signal handler. */
struct dwell_inspection {
    const char *runtime;      /* The runtime's path, or NULL if the loader searches for it. */
    const char *library_path; /* The program's LD_LIBRARY_PATH, or NULL. */
    bool resets_ids;          /* The program starts with the real ids as its effective ids. */
    struct dwell_untraced result;

    /* Working memory. */
    uint32_t libraries_left;
    char paths[DWELL_LIBRARY_DEPTH_MAX + 1][PATH_MAX];
    char directories[DWELL_LIBRARY_DEPTH_MAX][PATH_MAX];
    unsigned char windows[DWELL_LIBRARY_DEPTH_MAX + 1][DWELL_WINDOW_BYTES];
};

/* Sets `result.cause` and `result.has_hooks` for the program at `result.path`, as if this process
 * were to start it. The path becomes that of the file which would run: for a script, its
 * interpreter. Needs a few free descriptors. */
void dwell_inspect_program(struct dwell_inspection *inspection);
