/* Shortens names to fit a column, retaining the parts that identify them best. */
#pragma once

#include <glib.h>

/* Fits printable text into `width`. A name loses its outer scopes first, and then its middle. */
char *text_shorten(const char *printable, int width);

/* Shortens the texts of a column, which may arrive in several batches. Texts that differ still
 * differ afterwards. */
typedef struct shortener Shortener;
struct shortener *shortener_create(void);
void shortener_destroy(struct shortener *shortener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shortener, shortener_destroy)
GPtrArray *shortener_fit(struct shortener *shortener, const GPtrArray *printables, int width);
