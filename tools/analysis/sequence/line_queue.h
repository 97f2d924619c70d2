/* The lines of a replay, and a queue of them. Merging threads holds a block's worth of lines for
 * every thread, so the queue packs each line into a few bytes. */
#pragma once

#include "trace/values.h"
#include "trace/walk.h"

enum line_kind {
    LINE_ENTRY,
    LINE_EXIT,
    LINE_CALL, /* An entry and its exit, with no line between them. */
    LINE_MARK,
    LINE_KINDS
};

enum { LINE_KIND_BITS = 2 };
G_STATIC_ASSERT(LINE_KINDS <= 1 << LINE_KIND_BITS);

struct replay_line {
    int64_t time_ns; /* True time. */
    union {
        struct duration total; /* Not in an entry. */
        char *text;            /* Of a mark. */
    };
    struct values values; /* The arguments of an entry, and the return value of an exit. */
    uint64_t calls;       /* How many were folded into it. */
    uint32_t function;
    uint32_t depth : 26; /* From 0, counting shown calls. */
    uint32_t kind : LINE_KIND_BITS;
    uint32_t flags; /* enum call_flag */
};

/* To begin with, `bytes` is a new array and the rest is zero. */
struct line_queue {
    GByteArray *bytes;
    guint taken_bytes;
    int64_t added_ns;        /* The time of the latest line that was added. */
    struct replay_line line; /* The latest that was taken. */
};

/* Values and the texts of marks are copied. */
void line_queue_add(struct line_queue *queue, const struct replay_line *lines, size_t count);
/* NULL if it is empty. The line lives until the next use of the queue. */
const struct replay_line *line_queue_take(struct line_queue *queue);

static inline bool line_queue_is_empty(const struct line_queue *queue)
{
    return queue->taken_bytes == queue->bytes->len;
}
