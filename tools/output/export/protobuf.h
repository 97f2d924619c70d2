/* Writes the fields of protocol buffers, for pprof and Perfetto. */
#pragma once

#include "common/base/buffer.h"
#include "output/bytes.h"
#include "output/text.h"

enum { PROTOBUF_VARINT = 0, PROTOBUF_FIXED64 = 1, PROTOBUF_LENGTH = 2 };

/* A bare number, as in a packed list. */
static inline void protobuf_varint(GString *bytes, uint64_t value)
{
    uint8_t *room = (uint8_t *)bytes_room(bytes, DWELL_VARINT_BYTES_MAX);

    bytes_end_at(bytes, (char *)dwell_put_varint(room, value));
}

static inline void protobuf_number(GString *bytes, unsigned field, uint64_t value)
{
    protobuf_varint(bytes, field << 3 | PROTOBUF_VARINT);
    protobuf_varint(bytes, value);
}

static inline void protobuf_fixed64(GString *bytes, unsigned field, uint64_t value)
{
    uint64_t little = GUINT64_TO_LE(value);

    protobuf_varint(bytes, field << 3 | PROTOBUF_FIXED64);
    g_string_append_len(bytes, (const char *)&little, sizeof little);
}

/* Begins a nested message or a packed list. Pass the result to protobuf_close(). */
static inline size_t protobuf_open(GString *bytes, unsigned field)
{
    protobuf_varint(bytes, field << 3 | PROTOBUF_LENGTH);
    protobuf_varint(bytes, 0);
    return bytes->len;
}

/* Fills in the length. protobuf_open() reserved one byte for it, which is nearly always enough.
 * Otherwise the content is moved to make room. */
static inline void protobuf_close(GString *bytes, size_t start)
{
    uint8_t length[DWELL_VARINT_BYTES_MAX];
    gssize more = dwell_put_varint(length, bytes->len - start) - length - 1;

    bytes->str[start - 1] = (char)length[0];
    if (G_UNLIKELY(more > 0))
        g_string_insert_len(bytes, (gssize)start, (const char *)length + 1, more);
}

/* Readers may insist on UTF-8, so `text` is made printable. */
static inline void protobuf_text(GString *bytes, unsigned field, const char *text)
{
    g_autofree char *printable = text_printable(text);
    size_t start = protobuf_open(bytes, field);

    bytes_add_text(bytes, printable);
    protobuf_close(bytes, start);
}
