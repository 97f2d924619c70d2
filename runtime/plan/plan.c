#include "plan/plan.h"

#include "plan/planner.h"

void plan_find(const struct module *module, const struct elf_file *code,
               const struct elf_file *symbols, struct plan *plan)
{
    (void)module;
    planner_make(code, symbols, plan);
}

void plan_release(struct plan *plan)
{
    dwell_buffer_release(&plan->memory);
    *plan = (struct plan){0};
}
