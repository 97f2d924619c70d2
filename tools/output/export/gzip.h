/* Writes one gzip stream, and compresses its pieces on every core. The result does not depend on
 * the number of cores. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Pieces share no history, so smaller ones compress worse. */
enum { GZIP_PIECE_BYTES = 1 << 20 };

struct gzip *gzip_begin(FILE *stream);
/* Takes the content of `bytes` as the next piece, and leaves `bytes` empty. */
void gzip_add(struct gzip *gzip, GString *bytes);
/* The same for the last piece. Ends the stream, and frees `gzip`. */
void gzip_finish(struct gzip *gzip, GString *bytes);
