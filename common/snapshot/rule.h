/* A rule of --snapshot-if, such as 'parse_*>10ms'. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dwell_rule {
    const char *pattern; /* Within the rule's text, and not terminated. */
    size_t pattern_bytes;
    uint64_t limit_ns;
};

bool dwell_parse_rule(const char *text, size_t bytes, struct dwell_rule *rule);
