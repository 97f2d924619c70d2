/* Feeds the parsers of symbols, patterns, sizes and specs, and the shortening of names. */
#include "common/base/pattern.h"
#include "common/launch/settings.h"
#include "output/text.h"
#include "output/text_shorten.h"
#include "symbols/gcc_name.h"
#include "symbols/names.h"
#include "values/spec.h"

#include <glib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

static void try_pattern(const char *pattern, size_t bytes, void *name)
{
    g_assert_true(bytes > 0);
    pattern_bytes_match(pattern, bytes, name);
}

static void try_shortening(const char *text, int width)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GPtrArray) column = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Shortener) shortener = shortener_create();

    for (char **line = lines; *line; line++)
        g_ptr_array_add(column, text_printable(*line));

    g_autoptr(GPtrArray) fitted = shortener_fit(shortener, column, width);

    /* An ellipsis and a number need some room. */
    for (guint i = 0; i < fitted->len; i++)
        g_assert_cmpint(text_width(fitted->pdata[i]), <=, MAX(width, 8));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    g_autofree char *text = g_strndup((const char *)data, bytes);
    g_autofree char *symbol = g_strconcat("_Z", text, NULL);
    g_autofree char *name = name_short(symbol);
    struct gcc_name gcc_name = gcc_name_of(symbol);
    uint64_t size;

    gcc_name_clear(&gcc_name);
    g_free(name_full(symbol));
    dwell_split_patterns((const char *)data, bytes, try_pattern, name);
    dwell_parse_size(text, &size);
    value_spec_check(text, NULL);
    g_free(name_short(text));
    try_shortening(text, (int)(bytes % 32));
    return 0;
}
