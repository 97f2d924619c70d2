/* Zeroes the values in .debug_info that no reader of a trace uses, such as the places of
 * parameters, so that the section compresses well. Everything keeps its offset. Private to this
 * folder. */
#pragma once

#include "common/base/cursor.h"

#include <glib.h>

struct unused_values {
    struct cursor abbreviations;
    bool has_other_references; /* As between the units of LTO. Any declaration may then be used. */
};

/* `abbreviations` is all of .debug_abbrev, and must outlive the result. */
struct unused_values unused_values_prepare(struct cursor abbreviations);
/* `info` begins with a unit, and may end within one. A unit is left alone from where it cannot be
 * parsed. */
void unused_values_zero(const struct unused_values *values, GByteArray *info);
