/* Appends to a GString without printf, for formats that write millions of records. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { BYTES_BATCH = 1 << 16, BYTES_NUMBER_MAX = 24 };

/* Makes room for `count` more bytes, and returns where to write them. Call bytes_end_at() after
 * writing. */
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

/* Writes the digits so that they end at `end`, and returns the address of the first digit. */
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
    /* Copying a fixed size, though it is more than needed, lets the compiler inline memcpy(). */
    memcpy(room, start, BYTES_NUMBER_MAX);
    bytes_end_at(bytes, room + (end - start));
}

static inline void bytes_add_number(GString *bytes, uint64_t value)
{
    bytes_add_fixed(bytes, value, 0);
}

/* Writes the buffer to the stream, and empties the buffer. */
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

/* Frees a GString. It accepts NULL, so it can be the free function of a sparse GPtrArray. */
void bytes_free(void *bytes);
/* Appends `text` as a quoted JSON string. */
void bytes_add_json(GString *bytes, const char *text);
