/* Feeds the parsers of symbols, patterns and sizes. */
#include "dwell/settings.h"
#include "modules/pattern.h"
#include "symbols/gcc_name.h"
#include "symbols/names.h"

#include <glib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

static void try_pattern(const char *pattern, size_t bytes, void *name)
{
    g_assert_true(bytes > 0);
    pattern_matches(pattern, bytes, name);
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
    g_free(name_short(text));
    return 0;
}
