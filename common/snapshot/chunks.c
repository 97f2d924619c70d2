#include "common/snapshot/chunks.h"

#include "common/snapshot/files.h"

#include <string.h>

uint32_t dwell_read_chunk_thread(int fd, uint64_t offset)
{
    uint32_t thread = 0;

    return files_read(fd, &thread, sizeof thread, offset) ? thread : 0;
}

/* What the end of a truncated file lacks reads as zeros. */
static void read_padded(int fd, void *data, size_t bytes, uint64_t offset)
{
    memset(data, 0, bytes);
    files_read(fd, data, bytes, offset);
}

int dwell_read_chunk(int fd, uint64_t offset, struct dwell_chunk *chunk)
{
    struct dwell_chunk_header before = {0}, after = {0};
    uint32_t count = DWELL_CHUNK_SLOTS;

    if (!files_read(fd, &before, sizeof before, offset) || before.thread == 0)
        return -1;
    read_padded(fd, chunk, sizeof *chunk, offset);
    if (!files_read(fd, &after, sizeof after, offset) || after.thread != before.thread ||
        after.number != before.number)
        return -1;
    chunk->header = before;
    if (before.thread == DWELL_COUNTER_CHUNK)
        return (int)count;
    if (before.used_slots)
        return (int)(before.used_slots < count ? before.used_slots : count);
    while (count > 0 && chunk->slots[count - 1].what == 0)
        count--;
    return (int)count;
}

/* The chunk is read twice, so that `claimed` is newer than the countdown, and so that a counter is
 * left out if it passed to another thread or function meanwhile. */
size_t dwell_read_counters(int fd, uint64_t offset, struct dwell_counter *counters)
{
    const size_t bytes = DWELL_CHUNK_COUNTERS * sizeof *counters;
    struct dwell_counter *older = counters, *newer = counters + DWELL_CHUNK_COUNTERS;
    size_t count = 0;

    offset += sizeof(struct dwell_chunk_header);
    read_padded(fd, older, bytes, offset);
    read_padded(fd, newer, bytes, offset);
    for (size_t i = 0; i < DWELL_CHUNK_COUNTERS; i++) {
        newer[i].countdown = older[i].countdown;
        if (newer[i].thread != 0 && newer[i].thread == older[i].thread &&
            newer[i].address == older[i].address)
            counters[count++] = newer[i];
    }
    return count;
}
