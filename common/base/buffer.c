#include "common/base/buffer.h"

#include <string.h>

enum { CAPACITY_MIN = 4096 };

bool dwell_buffer_grow(struct dwell_buffer *buffer, size_t capacity)
{
    size_t grown = buffer->capacity ? buffer->capacity : CAPACITY_MIN;
    void *data;

    while (grown < capacity)
        grown *= 2;
    data = dwell_resize_memory(buffer->data, buffer->capacity, grown);
    if (!data)
        return false;
    buffer->data = data;
    buffer->capacity = grown;
    return true;
}

void *dwell_buffer_extend(struct dwell_buffer *buffer, size_t more_bytes)
{
    if (!dwell_buffer_reserve(buffer, buffer->bytes + more_bytes))
        return NULL;
    buffer->bytes += more_bytes;
    return (char *)buffer->data + buffer->bytes - more_bytes;
}

bool dwell_buffer_append(struct dwell_buffer *buffer, const void *data, size_t bytes)
{
    void *end = dwell_buffer_extend(buffer, bytes);

    if (end && bytes > 0)
        memcpy(end, data, bytes);
    return end != NULL;
}

void dwell_buffer_release(struct dwell_buffer *buffer)
{
    if (buffer->data)
        dwell_resize_memory(buffer->data, buffer->capacity, 0);
    *buffer = (struct dwell_buffer){0};
}
