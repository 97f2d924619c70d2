/* What a trace holds, for people. */
#pragma once

#include "analysis/profile.h"

#include <stdio.h>

/* Long lists are cut short, unless `shows_all`. */
void info_write_text(FILE *stream, const struct profile *profile, bool shows_all);
