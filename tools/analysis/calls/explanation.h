/* The parts of a slow call that are worth showing, each beside the same part of a usual call. */
#pragma once

#include "analysis/calls/calls.h"

enum part_kind {
    PART_FUNCTION,
    PART_OWN,    /* The self time of the function above it. */
    PART_OTHERS, /* Its callees that have no part to themselves, and those that are omitted. */
    PART_UNREAD, /* Of a call that lacks some stays: the time of those. */
};

struct part_time {
    struct duration time;
    uint64_t calls;
    bool lacks_calls; /* There were more, which were not timed. */
};

struct part {
    enum part_kind kind;
    uint32_t function; /* Of PART_FUNCTION and PART_OWN. */
    uint32_t depth;    /* 0 for the call itself. */
    bool is_dominant;  /* It is on the path that takes the largest part at each depth. */
    struct part_time slow, usual;
    bool knows_usual; /* Not without a usual call, or if samples would have had to tell. */
};

/* Returns struct part, in preorder and with larger siblings first. `call` is one of the slowest. */
GArray *explanation_create(const struct call_statistics *statistics, const struct whole_call *call);
/* The nodes of the call's breakdown that are its timed callees, the most measured wall time first.
 */
GArray *explanation_list_callees(const struct call_statistics *statistics,
                                 const struct whole_call *call);
