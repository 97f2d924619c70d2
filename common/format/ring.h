/* What the hooks write, and the rings file that they write it to.
 *
 * The file is a pool of chunks. A thread's ring is the queue of chunks that it has filled, numbered
 * from 0. A chunk is cleared only after its events are in a block on disk, so a reader finds every
 * event in one place or the other. A slot whose `what` is 0 is empty: `what` is stored last. */
#pragma once

#include "common/format/format.h"

struct dwell_slot {
    uint64_t what; /* address << 16 | tag << 3 | untimed << 2 | kind */
    uint64_t when; /* stack pointer << 16 | the low 20 bits of the counter */
};

enum dwell_slot_kind { DWELL_SLOT_ENTER = 1, DWELL_SLOT_EXIT, DWELL_SLOT_NOTE };

enum {
    DWELL_SLOT_KIND_MASK = 3,
    DWELL_SLOT_UNTIMED = 4,
    DWELL_SLOT_TAG_SHIFT = 3,
    DWELL_SLOT_TAG_MASK = 0xfff8,
    DWELL_SLOT_ADDRESS_SHIFT = 16,
    /* Stack pointers are multiples of 16, which frees four bits. */
    DWELL_SLOT_TIME_BITS = 20,
    DWELL_SLOT_TIME_MASK = (1 << DWELL_SLOT_TIME_BITS) - 1,
    /* A scale is ticks of DWELL_TICK_NS per count, with this many bits of fraction. */
    DWELL_SCALE_BITS = 26,
};

/* A region's entry has this stack pointer, and its exit has the address 0. */
#define DWELL_REGION_STACK UINT64_C(0xfffffffffff0)

/* A note is a slot that is neither an entry nor an exit. Its tag is one of these, and its address
 * field holds a `value`. In an entry or an exit, the tag is the low 13 bits of the return address,
 * which a call shares with the calls that are inlined in it. */
enum dwell_note {
    /* These have a stack pointer and a time in `when`, as calls do. */
    DWELL_NOTE_JUMP,    /* A longjmp to the stack pointer, which is 0 if unknown. */
    DWELL_NOTE_CATCH,   /* An exception was caught at the stack pointer. */
    DWELL_NOTE_SUSPEND, /* The thread leaves the stack that the stack pointer is on. */
    DWELL_NOTE_RESUME,  /* The stack runs again. `value` is 1 if it moved between threads. */
    DWELL_NOTE_LEAVE,   /* No open frame will return. */
    /* These give `when` a meaning of their own. */
    /* The program has run until `when`, in ns. If `value` is 1, the thread may be past that time
     * already. */
    DWELL_NOTE_TIME,
    DWELL_NOTE_WAITED,       /* It was off the CPU for `when` ns more: see dwell_wait_cause. */
    DWELL_NOTE_PAUSED,       /* Recording was paused for `when` ns of the latest gap. */
    DWELL_NOTE_KERNEL_TICKS, /* `value` kernel ticks in user mode, and `when` in the kernel. */
    DWELL_NOTE_ANCHOR,       /* The tracer has run until `when`; value is scale << 20 | counter. */
    /* The tracer was off the CPU for `when` ns before the anchor: for a core, if `value` is 1. */
    DWELL_NOTE_STALLED,
    DWELL_NOTE_EPOCH,    /* Addresses from here on belong to epoch `when`. */
    DWELL_NOTE_SITE,     /* Follows an entry: `value` is its caller and `when` its hook. */
    DWELL_NOTE_ALTSTACK, /* The signal stack has `when` bytes from `value`. */
    DWELL_NOTE_UNWOUND,  /* An uninstrumented caller of the next entry, outermost first. */
    DWELL_NOTE_REOPEN,   /* A frame entered while paused: `when` is its what, `value` its stack. */
    DWELL_NOTE_TEXT,     /* Eight more bytes of a mark. `value` is 1 in the last such note. */
    DWELL_NOTE_NOTHING,
    /* These have a stack pointer and a time too. The next entry is made by the coroutine body at
     * `value`. */
    DWELL_NOTE_CALLED_BY_BODY,
    DWELL_NOTE_INLINED_IN_BODY,
    /* Calls of the function at `value` that were only counted. `when` has no time, and has a struct
     * dwell_batch in place of the stack pointer. */
    DWELL_NOTE_COUNTED,
    /* Follows a batch that comes from the thread's counter with the serial `value`, and begins at
     * the count `when`. The encoder drops the calls that an earlier batch had, so it does no harm
     * to note calls twice. */
    DWELL_NOTE_COUNTED_FROM,
    /* A sample with a weight of `when` ns. `value` is the number of its frames, shifted by
     * DWELL_SAMPLE_KIND_BITS, and its kind. The frames follow in the same chunk. */
    DWELL_NOTE_SAMPLE,
    /* A frame at the address `value`. It holds the open calls whose stack pointers are at most
     * `when`, and which no frame before it holds. */
    DWELL_NOTE_FRAME,
    DWELL_NOTE_VALUE, /* A struct dwell_value_note. Any text follows in the same chunk. */
    DWELL_NOTE_BYTES, /* Eight more bytes of that text. */
    /* An event of the lock at `value`. It has a time, and dwell_lock_pack() for a stack pointer. */
    DWELL_NOTE_LOCK,
    DWELL_NOTE_LOCK_SITE, /* Follows that: the address of its site, and when it happened, in ns. */
};

enum { DWELL_SAMPLE_KIND_BITS = 2 };

/* The low bits of the `value` of a DWELL_NOTE_WAITED. The rest is how many ns of the wait are known
 * to be a DWELL_GAP_WAKEUP. */
enum dwell_wait_cause {
    DWELL_WAIT_OTHER,     /* The thread blocked or yielded, or nothing is known. */
    DWELL_WAIT_PREEMPTED, /* All of the wait was for a core. */
    DWELL_WAIT_TURN_OVER, /* The same, and the time slice ended as the tracer read the CPU clock. */
    DWELL_WAIT_UNSETTLED, /* Like the first, but the drain has not read the thread's run delay. */
};
enum { DWELL_WAIT_CAUSE_BITS = 2 };

static inline uint64_t dwell_call_what(enum dwell_slot_kind kind, uintptr_t address,
                                       uintptr_t return_address)
{
    return (uint64_t)address << DWELL_SLOT_ADDRESS_SHIFT |
           (uint16_t)(return_address << DWELL_SLOT_TAG_SHIFT | kind);
}

static inline uint64_t dwell_note_what(enum dwell_note note, uint64_t value)
{
    return dwell_call_what(DWELL_SLOT_NOTE, value, note);
}

static inline uint64_t dwell_slot_when(uintptr_t stack, uint64_t counter)
{
    return (uint64_t)stack << DWELL_SLOT_ADDRESS_SHIFT | (counter & DWELL_SLOT_TIME_MASK);
}

static inline uint64_t dwell_slot_address(uint64_t what)
{
    return what >> DWELL_SLOT_ADDRESS_SHIFT;
}

static inline uint64_t dwell_slot_stack(uint64_t when)
{
    return (when & ~(uint64_t)DWELL_SLOT_TIME_MASK) >> DWELL_SLOT_ADDRESS_SHIFT;
}

enum { DWELL_BATCH_CALLS_MAX = (1 << 24) - 1, DWELL_SHARE_WHOLE = 256 };

/* Calls that a thread has made of one function since its last such batch, none of them timed. */
struct dwell_batch {
    uint32_t calls;
    /* How much of their time adds to the function's total, out of DWELL_SHARE_WHOLE. The rest lies
     * within other calls of the same function. It is 0 if one timed call holds them all. */
    uint32_t outermost_share;
    /* The function's next entry is a spot check, so its duration stands for theirs. */
    bool has_spot_check;
};

static inline uint64_t dwell_batch_pack(struct dwell_batch batch)
{
    return (uint64_t)batch.calls << 4 | (uint64_t)batch.outermost_share << 28 |
           (uint64_t)batch.has_spot_check << 37;
}

static inline struct dwell_batch dwell_batch_unpack(uint64_t packed)
{
    return (struct dwell_batch){packed >> 4 & DWELL_BATCH_CALLS_MAX,
                                packed >> 28 & (2 * DWELL_SHARE_WHOLE - 1), packed >> 37 & 1};
}

enum { DWELL_VARIABLES_MAX = 1 << 24 };

/* An argument or a return value. The low 48 bits of `number` are the note's `value`, and all the
 * rest takes the place of the stack pointer. */
struct dwell_value_note {
    uint64_t number; /* For text, its length. */
    uint32_t variable;
    enum dwell_value_form form;
};

static inline uint64_t dwell_value_note_pack(struct dwell_value_note note)
{
    return note.number >> 48 << 4 | (uint64_t)note.form << 20 | (uint64_t)note.variable << 24;
}

static inline struct dwell_value_note dwell_value_note_unpack(struct dwell_slot slot)
{
    uint64_t packed = dwell_slot_stack(slot.when);

    return (struct dwell_value_note){packed >> 4 << 48 | dwell_slot_address(slot.what),
                                     (uint32_t)(packed >> 24), packed >> 20 & 3};
}

enum { DWELL_COUNTER_SERIAL_BITS = 23 };

/* One thread's count of the untimed calls of one function. All numbers wrap around. */
struct dwell_counter {
    /* Each call takes one from the low half, and is counted unless that becomes negative. The high
     * half is what the count will be once the low half is 0. */
    uint64_t countdown;
    uint32_t claimed; /* The count up to which a DWELL_NOTE_COUNTED is written or on its way. */
    uint32_t noted;   /* The same, but raised only after the note is in the ring. */
    uint64_t address;
    uint32_t thread; /* As in a chunk's header. 0 in a counter that is not in use. */
    /* The low DWELL_COUNTER_SERIAL_BITS count the thread's counters. The rest is the
     * outermost_share of the calls that are being counted. */
    uint32_t label;
};

static inline uint32_t dwell_counter_label(uint32_t serial, uint32_t outermost_share)
{
    return outermost_share << DWELL_COUNTER_SERIAL_BITS |
           (serial & ((1U << DWELL_COUNTER_SERIAL_BITS) - 1));
}

static inline uint32_t dwell_counter_serial(const struct dwell_counter *counter)
{
    return dwell_counter_label(__atomic_load_n(&counter->label, __ATOMIC_RELAXED), 0);
}

static inline uint32_t dwell_counter_share(const struct dwell_counter *counter)
{
    return __atomic_load_n(&counter->label, __ATOMIC_RELAXED) >> DWELL_COUNTER_SERIAL_BITS;
}

static inline uint32_t dwell_countdown_count(uint64_t countdown)
{
    return (uint32_t)(countdown >> 32) - ((int32_t)countdown > 0 ? (uint32_t)countdown : 0);
}

/* The two slots that note a batch of a counter's calls, which ends at `count`. */
struct dwell_counter_note {
    struct dwell_slot batch, from;
};

static inline struct dwell_counter_note dwell_counter_note(const struct dwell_counter *counter,
                                                           struct dwell_batch batch, uint32_t count)
{
    return (struct dwell_counter_note){
        {dwell_note_what(DWELL_NOTE_COUNTED, counter->address),
         dwell_slot_when(dwell_batch_pack(batch), 0)},
        {dwell_note_what(DWELL_NOTE_COUNTED_FROM, dwell_counter_serial(counter)),
         count - batch.calls}};
}

/* A chunk with this `thread` holds counters, of any threads, in place of its slots. */
#define DWELL_COUNTER_CHUNK UINT32_MAX

enum { DWELL_CHUNK_BYTES = 1 << 16, DWELL_CHUNK_SLOTS = DWELL_CHUNK_BYTES / 16 - 4 };

struct dwell_chunk_header {
    uint32_t thread; /* 0 in a free chunk. Set last, and cleared first. */
    uint32_t number;
    uint32_t tid;
    uint32_t used_slots; /* 0 until the chunk is sealed. */
    char thread_name[DWELL_THREAD_NAME_BYTES];
    struct dwell_cost cost;
    /* When the drain last checked on a thread that makes no calls, and how long the thread had by
     * then been off the CPU since it last read its CPU clock. */
    uint64_t seen_ns;
    uint64_t seen_wait_ns;
};

struct dwell_chunk {
    struct dwell_chunk_header header;
    struct dwell_slot slots[DWELL_CHUNK_SLOTS];
};
static_assert(sizeof(struct dwell_chunk) == DWELL_CHUNK_BYTES, "file format");
