/* A plan says which functions of a module can be patched with certainty, and how to move the first
 * instructions of each. It is made from the module's file alone, so it can be kept for later runs.
 */
#pragma once

#include "plan/plan_layout.h"

/* Reads the kept plan, or makes one and keeps it. `symbols` is `code` or its debug file. Without a
 * full symbol table, the functions are those that `code` exports. Needs descriptors. */
void plan_find(const struct module *module, const struct elf_file *code,
               const struct elf_file *symbols, struct plan *plan);
void plan_release(struct plan *plan);
