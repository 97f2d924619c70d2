/* A list of waits or marks with a bounded size. Time is divided into cells of equal length, and a
 * thread's episodes within one cell are merged, so none is dropped. The cell length is the least
 * power of two with which the list fits. */
#pragma once

#include "trace/trace.h"

/* A time in which a thread waited, was paused or left marks. */
struct episode {
    uint32_t thread;
    struct span span;
    int64_t wait_ns, paused_ns;
    int64_t runnable_ns; /* The part of the wait that was for a core. */
    uint64_t marks;
    char *text; /* Of the first mark. */
};

struct episodes {
    GArray *list;    /* struct episode; when finished, by thread and start */
    int64_t cell_ns; /* 1 if none had to be joined. */
    guint limit, next_thinning;
};

struct episodes episodes_new(guint limit);
/* The text is copied. */
void episodes_add(struct episodes *episodes, struct episode episode, const char *text);
/* Empties `part`. */
void episodes_merge(struct episodes *episodes, struct episodes *part);
/* Sorts the episodes, and merges them until the list is within its limit. */
void episodes_thin(struct episodes *episodes);
