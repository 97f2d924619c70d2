/* Makes a plan from a module's file, which is not trusted. */
#pragma once

#include "plan/plan_layout.h"

/* The arguments are as for plan_find(). */
void planner_make(const struct elf_file *code, const struct elf_file *symbols, struct plan *plan);
