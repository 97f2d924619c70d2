/* The advice and the warnings that go with the result of `dwell tune`. */
#pragma once

#include "output/tune_text.h"

/* Says under the table how to apply the tuning, unless it leaves nothing out. `exclusions` is the
 * path of the exclusion file, and `flags` says how the flags are given to GCC. */
void tune_note_next_steps(struct table *table, const struct tuning *tuning, const char *exclusions,
                          const char *flags);
/* Sentences on what makes this trace a poor guide. `protected` holds the patterns of --keep. */
GPtrArray *tune_warnings(const struct tuning *tuning, char **protected);
