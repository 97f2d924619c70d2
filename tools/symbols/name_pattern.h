/* A pattern for full names. A full name can be a hundred times as long as its symbol, so it is only
 * made if the symbol has the pattern's identifiers and numbers. */
#pragma once

#include <stdbool.h>

struct name_pattern *name_pattern_create(const char *text);
void name_pattern_destroy(struct name_pattern *pattern);
const char *name_pattern_text(const struct name_pattern *pattern);
/* Tells from the symbol alone. It is true of every match. */
bool name_pattern_may_match(const struct name_pattern *pattern, const char *symbol);
/* Whether name_full() of the symbol matches. */
bool name_pattern_matches(const struct name_pattern *pattern, const char *symbol);
