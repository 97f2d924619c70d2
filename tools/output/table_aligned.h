/* Aligns the cells of a table for a terminal. The first rows are buffered to choose the widths of
 * the columns, and later rows use the same widths. */
#pragma once

#include "output/text.h"

struct aligned;

struct aligned *aligned_create(FILE *stream);
void aligned_destroy(struct aligned *aligned);
void aligned_add_column(struct aligned *aligned, const char *title, bool is_number, bool may_cut);
/* Takes ownership of `printable`. */
void aligned_add_cell(struct aligned *aligned, char *printable, enum style style, char mark);
/* Writes the buffered rows. */
void aligned_flush(struct aligned *aligned);
