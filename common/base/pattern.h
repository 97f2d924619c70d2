/* The one glob matcher, so that a pattern means the same when recording and when reading. `*`
 * matches any run of characters, and `?` matches one UTF-8 character. Nothing else is special. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* For a pattern that is not terminated, such as an item of a list. */
bool pattern_bytes_match(const char *pattern, size_t length, const char *name);

static inline bool pattern_matches(const char *pattern, const char *name)
{
    return pattern_bytes_match(pattern, strlen(pattern), name);
}

static inline bool pattern_has_wildcard(const char *pattern, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (pattern[i] == '*' || pattern[i] == '?')
            return true;
    }
    return false;
}
