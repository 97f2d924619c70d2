/* Feeds the parsers of symbols, patterns and sizes. */
#include "dwell/outline.h"
#include "dwell/settings.h"
#include "modules/pattern.h"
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
    uint64_t size;
    TEXT(name, 200);

    dwell_add_outline(&name, symbol);
    dwell_split_patterns((const char *)data, bytes, try_pattern, name.start);
    dwell_parse_size(text, &size);
    g_free(name_without_suffix(text));
    return 0;
}
