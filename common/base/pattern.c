#include "common/base/pattern.h"

bool pattern_bytes_match(const char *pattern, size_t length, const char *name)
{
    const char *end = pattern + length;
    const char *after_star = NULL, *star_took = NULL;

    while (*name) {
        if (pattern < end && *pattern == '*') {
            after_star = ++pattern;
            star_took = name;
        } else if (pattern < end && *pattern == '?') {
            pattern++;
            /* Also skips the continuation bytes of a UTF-8 character. */
            while ((*++name & 0xc0) == 0x80)
                continue;
        } else if (pattern < end && *pattern == *name) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++star_took;
        } else {
            return false;
        }
    }
    while (pattern < end && *pattern == '*')
        pattern++;
    return pattern == end;
}
