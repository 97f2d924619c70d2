/* Leaves a note in the trace when code runs that the runtime cannot record, such as a static
 * program. These functions work in a vfork child and in a signal handler, and need no drain. */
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
    uint64_t note; /* The number in the note's file name, or 0 if there is no note. */
};

/* Call this before the exec, because nothing of ours runs after it. */
void untraced_note_launch(struct launch *launch);
/* Removes the note, when the program did not start after all. */
void untraced_cancel_launch(struct launch *launch);
/* Notes that this library's constructors ran before its hooks were bound to the runtime. */
void untraced_note_constructors(const char *path);
