/* Lines of a replay that wait for their turn. A merge holds a block's worth for every thread, so
 * they are packed into a few bytes each. */
#pragma once

#include "analysis/sequence/replay.h"

struct line_queue {
    GByteArray *bytes;
    guint taken_bytes;
    int64_t added_ns;        /* The time of the latest line that was added. */
    struct replay_line line; /* The latest that was taken. */
};

void line_queue_init(struct line_queue *queue);
void line_queue_deinit(struct line_queue *queue);

/* The texts of marks are copied. */
void line_queue_add(struct line_queue *queue, const struct replay_line *lines, size_t count);
/* NULL if it is empty. The line lives until the next use of the queue. */
const struct replay_line *line_queue_take(struct line_queue *queue);

static inline bool line_queue_is_empty(const struct line_queue *queue)
{
    return queue->taken_bytes == queue->bytes->len;
}
