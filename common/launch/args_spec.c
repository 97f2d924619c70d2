#include "common/launch/args_spec.h"

#include <stdbool.h>

size_t dwell_args_pattern_length(const char *spec, size_t length)
{
    bool is_in_braces = false;

    for (size_t i = 0; i < length; i++) {
        if (spec[i] == '{' || spec[i] == '}')
            is_in_braces = spec[i] == '{';
        else if (spec[i] == ':' && i + 1 < length && spec[i + 1] == ':')
            i++;
        else if (spec[i] == ':' && !is_in_braces)
            return i;
    }
    return length;
}
