/* The user's folder of plans from earlier runs. Every failure just means that there is no plan. */
#pragma once

#include "plan/plan_layout.h"

enum { KEPT_PLANS_MAX = 128, KEPT_BYTES_MAX = 256 << 20 };

struct plan_key {
    uint64_t name;     /* Of the module's path, so that a rebuild replaces the old plan. */
    uint64_t identity; /* Of everything that the plan depends on. */
};

/* A descriptor of the folder, or a negative number if the process has none that is private. */
int kept_plans_open(char *const *environment);
bool kept_plans_read(int folder, struct plan_key key, const struct elf_file *code,
                     struct plan *plan);
void kept_plans_write(int folder, struct plan_key key, const struct plan *plan);
