/* Appends to a GString without printf, for formats that write millions of records. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { BYTES_BATCH = 1 << 16, BYTES_NUMBER_MAX = 24 };

/* Where up to `count` more bytes can go. Follow with bytes_end_at(). */
static inline char *bytes_room(GString *bytes, size_t count)
{
    if (G_UNLIKELY(bytes->len + count >= bytes->allocated_len)) {
        size_t length = bytes->len;

        g_string_set_size(bytes, length + count)->len = length;
    }
    return bytes->str + bytes->len;
}

static inline void bytes_end_at(GString *bytes, char *end)
{
    *end = '\0';
    bytes->len = (size_t)(end - bytes->str);
}

static inline void bytes_add(GString *bytes, const void *data, size_t count)
{
    bytes_end_at(bytes, (char *)memcpy(bytes_room(bytes, count), data, count) + count);
}

static inline void bytes_add_text(GString *bytes, const char *text)
{
    bytes_add(bytes, text, strlen(text));
}

/* Writes leftwards from `end`, and returns where it began. */
static inline char *bytes_put_digits(char *end, uint64_t value)
{
    do {
        *--end = (char)('0' + value % 10);
        value /= 10;
    } while (value > 0);
    return end;
}

/* Writes `value` / 10^`decimals`, exactly. */
static inline void bytes_add_fixed(GString *bytes, uint64_t value, int decimals)
{
    char digits[2 * BYTES_NUMBER_MAX];
    char *const end = digits + BYTES_NUMBER_MAX;
    char *start = end;
    char *room = bytes_room(bytes, BYTES_NUMBER_MAX);

    for (int i = 0; i < decimals; i++, value /= 10)
        *--start = (char)('0' + value % 10);
    if (decimals > 0)
        *--start = '.';
    start = bytes_put_digits(start, value);
    /* A copy of a fixed size needs no call. */
    memcpy(room, start, BYTES_NUMBER_MAX);
    bytes_end_at(bytes, room + (end - start));
}

static inline void bytes_add_number(GString *bytes, uint64_t value)
{
    bytes_add_fixed(bytes, value, 0);
}

/* Moves everything to the stream. */
static inline void bytes_flush(GString *bytes, FILE *stream)
{
    fwrite(bytes->str, 1, bytes->len, stream);
    bytes_end_at(bytes, bytes->str);
}

static inline void bytes_flush_batch(GString *bytes, FILE *stream)
{
    if (bytes->len >= BYTES_BATCH)
        bytes_flush(bytes, stream);
}

/* For a GPtrArray of GString that has holes. */
void bytes_free(void *bytes);
/* A quoted JSON string. */
void bytes_add_json(GString *bytes, const char *text);
