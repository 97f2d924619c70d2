#include "output/indent.h"

#include "output/cells.h"

char *indented_label(const char *name, uint32_t depth)
{
    int indent = (int)((depth - 1) % INDENT_LEVELS) * INDENT_WIDTH;

    if (depth > INDENT_LEVELS)
        return g_strdup_printf("%*s[%u] %s", indent, "", depth, name);
    return g_strdup_printf("%*s%s", indent, "", name);
}
