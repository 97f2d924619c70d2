#include "output/export/gzip.h"

#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

/* deflateBound() leaves no room for a flush. */
enum { FLUSH_BYTES_MAX = 16, THREADS_MAX = 4 };

struct gzip {
    FILE *stream;
    GQueue pieces; /* Those that are not written yet. */
    uint32_t crc, input_bytes;
};

struct piece {
    Bytef *data; /* The input, and then the output. */
    size_t input_bytes, output_bytes;
    uLong crc;
    int flush;
    GThread *thread; /* NULL if it was compressed at once. */
};

struct gzip *gzip_begin(FILE *stream)
{
    /* Deflate at its fastest, from Unix, with no name or time. */
    static const uint8_t header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 4, 3};
    struct gzip *gzip = g_new0(struct gzip, 1);

    gzip->stream = stream;
    fwrite(header, 1, sizeof header, stream);
    return gzip;
}

static void *compress_piece(void *data)
{
    struct piece *piece = data;
    g_autofree Bytef *input = piece->data;
    z_stream deflater = {.next_in = input, .avail_in = piece->input_bytes};

    if (deflateInit2(&deflater, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory");
    deflater.avail_out = deflateBound(&deflater, piece->input_bytes) + FLUSH_BYTES_MAX;
    deflater.next_out = piece->data = g_malloc(deflater.avail_out);
    deflate(&deflater, piece->flush);
    piece->output_bytes = deflater.total_out;
    piece->crc = crc32(0, input, piece->input_bytes);
    deflateEnd(&deflater);
    return NULL;
}

static void write_oldest(struct gzip *gzip)
{
    g_autofree struct piece *piece = g_queue_pop_head(&gzip->pieces);

    if (piece->thread)
        g_thread_join(piece->thread);
    fwrite(piece->data, 1, piece->output_bytes, gzip->stream);
    gzip->crc = crc32_combine(gzip->crc, piece->crc, (z_off_t)piece->input_bytes);
    gzip->input_bytes += piece->input_bytes;
    g_free(piece->data);
}

static void add_piece(struct gzip *gzip, GString *bytes, bool is_last)
{
    struct piece *piece = g_new(struct piece, 1);

    /* A flush ends on a whole byte, so that the next piece can follow. */
    *piece = (struct piece){.data = g_memdup2(bytes->str, bytes->len),
                            .input_bytes = bytes->len,
                            .flush = is_last ? Z_FINISH : Z_SYNC_FLUSH};
    g_string_truncate(bytes, 0);
    if (gzip->pieces.length >= MIN(g_get_num_processors(), THREADS_MAX))
        write_oldest(gzip);
    if (is_last || !(piece->thread = g_thread_try_new("gzip", compress_piece, piece, NULL)))
        compress_piece(piece);
    g_queue_push_tail(&gzip->pieces, piece);
}

void gzip_add(struct gzip *gzip, GString *bytes)
{
    add_piece(gzip, bytes, false);
}

void gzip_finish(struct gzip *gzip, GString *bytes)
{
    add_piece(gzip, bytes, true);
    while (gzip->pieces.length > 0)
        write_oldest(gzip);

    uint32_t trailer[] = {GUINT32_TO_LE(gzip->crc), GUINT32_TO_LE(gzip->input_bytes)};

    fwrite(trailer, 1, sizeof trailer, gzip->stream);
    g_free(gzip);
}
