/* Waits or marks in a bounded list. None is dropped: those that lie within one cell of a grid
 * become one, and the cell is the least power of two with which they fit. */
#pragma once

#include "trace/trace.h"

/* A time in which a thread waited, was paused or left marks. */
struct episode {
    uint32_t thread;
    struct span span;
    int64_t wait_ns, paused_ns;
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
/* Sorts them, and joins as many as the limit asks for. */
void episodes_thin(struct episodes *episodes);
