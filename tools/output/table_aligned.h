/* Lines cells up for a terminal. Private to table.c. */
#pragma once

#include "output/text.h"

struct aligned;

struct aligned *aligned_create(FILE *stream);
void aligned_destroy(struct aligned *aligned);
void aligned_add_column(struct aligned *aligned, const char *title, bool is_number, bool may_cut);
/* Takes `printable`. */
void aligned_add_cell(struct aligned *aligned, char *printable, enum style style, char mark);
/* Writes the rows that were held back. */
void aligned_flush(struct aligned *aligned);
