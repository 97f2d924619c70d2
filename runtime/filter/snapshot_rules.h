/* The rules of --snapshot-if, and the functions and regions that they apply to. */
#pragma once

#include "filter/patterns.h"

struct snapshot_rule {
    const char *text; /* Not terminated. */
    size_t text_bytes;
    uint64_t limit_ns;
    struct patterns pattern;
};

/* Reads the rules, while the process has one thread. Returns NULL, or the reason for a failure. */
const char *snapshot_rules_start(void);
bool snapshot_rules_exist(void);
/* For the drain's threads: works out, once, which of the module's functions the rules apply to. */
void snapshot_rules_prepare(struct module *module);

/* These give the rule with the lowest limit that applies, or NULL. `module` may be NULL. */
const struct snapshot_rule *snapshot_rule_of_function(const struct module *module,
                                                      uintptr_t address);
/* Only for the drain's threads. */
const struct snapshot_rule *snapshot_rule_of_region(uint32_t number);
