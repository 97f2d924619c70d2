/* The events of --locks, in a ring and in a block. */
#pragma once

#include <stdint.h>

/* Unless it says otherwise, an event's object is the lock, and its site is where the thread takes
 * or took that. */
enum dwell_lock_op {
    /* A wait begins. */
    DWELL_LOCK_WAIT_MUTEX,
    DWELL_LOCK_WAIT_RWLOCK,
    DWELL_LOCK_WAIT_CONDITION, /* The object is the condition, and the site that of its mutex. */
    /* The thread's wait ends. The object is the lock, or the mutex of the condition, and there is
     * no site. */
    DWELL_LOCK_ACQUIRED,
    DWELL_LOCK_TIMED_OUT,
    DWELL_LOCK_FAILED,
    DWELL_LOCK_SETTLED, /* The thread's last wait for the lock has this site instead. */
    DWELL_LOCK_RELEASED,
    /* The object is a condition, and there is no site. */
    DWELL_LOCK_SIGNALLED,
    DWELL_LOCK_BROADCAST,
    DWELL_LOCK_OPS,
};

enum { DWELL_LOCK_OP_BITS = 4 };

/* Two places in the innermost call that spans a hold of a lock. */
struct dwell_lock_site {
    uint64_t address; /* The return address of the call that takes the lock, or 0 if unknown. */
    /* From there to the return address of the call that releases it, or one of the two below. */
    int32_t release_offset;
};

/* No call instruction is so short. */
enum { DWELL_RELEASE_UNSEEN = 0, DWELL_RELEASE_BY_TAIL_CALL = 1 };

struct dwell_lock_event {
    enum dwell_lock_op op;
    uint32_t epoch;
    uint64_t object;
    struct dwell_lock_site site;
    int64_t ago_ns; /* How long before its step it happened. */
};

/* What a DWELL_NOTE_LOCK has in place of a stack pointer, whose low four bits are 0. */
static inline uint64_t dwell_lock_pack(enum dwell_lock_op op, int32_t release_offset)
{
    return ((uint64_t)(uint32_t)release_offset << DWELL_LOCK_OP_BITS | op) << 4;
}

static inline struct dwell_lock_event dwell_lock_unpack(uint64_t packed)
{
    return (struct dwell_lock_event){
        .op = (enum dwell_lock_op)(packed >> 4 & ((1 << DWELL_LOCK_OP_BITS) - 1)),
        .site.release_offset = (int32_t)(uint32_t)(packed >> 4 >> DWELL_LOCK_OP_BITS)};
}
