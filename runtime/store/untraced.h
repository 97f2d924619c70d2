/* Notes in the trace the code that runs where the runtime cannot be. These work in a vfork child
 * and in a signal handler, and need no drain. */
#pragma once

#include "common/launch/untraced.h"

/* A program that is about to be started. */
struct launch {
    int directory; /* What `path` is relative to, as for execveat(). */
    const char *path;
    bool searches_path, resets_ids;
    char *const *environment;

    /* Set by untraced_note_launch(). */
    enum dwell_untraced_cause cause;
    uint64_t note; /* The number in its file's name, or 0 if there is none. */
};

/* The note comes first, because nothing of ours runs after an exec. */
void untraced_note_launch(struct launch *launch);
/* The program did not start after all. */
void untraced_cancel_launch(struct launch *launch);
/* The constructors of this library ran before its hooks were ours. */
void untraced_note_constructors(const char *path);
