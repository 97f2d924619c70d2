/* A cursor reads untrusted bytes. A read past the end yields zeros and sets `failed`, so a parser
 * needs to check only once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *next, *end;
    bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t bytes)
{
    const uint8_t *start = data ? data : "";

    return (struct cursor){start, start + bytes, false};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->next);
}

static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 64 && cursor->next < cursor->end; shift += 7) {
        uint8_t byte = *cursor->next++;

        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

/* Returns the start of the next `bytes`, or NULL if there are fewer. */
static inline const void *cursor_take(struct cursor *cursor, size_t bytes)
{
    cursor->failed |= bytes > cursor_left(cursor);
    if (bytes > cursor_left(cursor))
        return NULL;
    cursor->next += bytes;
    return cursor->next - bytes;
}

static inline bool cursor_copy(struct cursor *cursor, void *out, size_t bytes)
{
    if (bytes > cursor_left(cursor)) {
        memset(out, 0, bytes);
        cursor->failed = true;
        return false;
    }
    memcpy(out, cursor->next, bytes);
    cursor->next += bytes;
    return true;
}

static inline const char *cursor_string(struct cursor *cursor)
{
    const uint8_t *start = cursor->next;
    const uint8_t *terminator = memchr(start, 0, cursor_left(cursor));

    if (!terminator) {
        cursor->failed = true;
        return "";
    }
    cursor->next = terminator + 1;
    return (const char *)start;
}
