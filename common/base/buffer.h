/* A growable byte buffer and varints. The runtime uses them too, so they never call malloc(). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed, it is empty. */
struct dwell_buffer {
    void *data;
    size_t bytes, capacity;
};

/* Like realloc(), and frees when `new_bytes` is 0. The runtime and the tools each supply one. */
void *dwell_resize_memory(void *memory, size_t old_bytes, size_t new_bytes);

/* These return false or NULL when memory has run out. */
bool dwell_buffer_grow(struct dwell_buffer *buffer, size_t capacity); /* Private. */
void *dwell_buffer_extend(struct dwell_buffer *buffer, size_t more_bytes);
bool dwell_buffer_append(struct dwell_buffer *buffer, const void *data, size_t bytes);
void dwell_buffer_release(struct dwell_buffer *buffer);

static inline bool dwell_buffer_reserve(struct dwell_buffer *buffer, size_t capacity)
{
    return (buffer->data && capacity <= buffer->capacity) || dwell_buffer_grow(buffer, capacity);
}

enum { DWELL_VARINT_BYTES_MAX = 10 };

static inline uint8_t *dwell_put_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* Maps a signed difference to a number that is small if the difference is, to suit a varint. */
static inline uint64_t dwell_zigzag(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t dwell_unzigzag(uint64_t code)
{
    return code >> 1 ^ (0 - (code & 1));
}
