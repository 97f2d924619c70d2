/* What a plan holds. The functions are kept on disk as they are here. */
#pragma once

#include "common/base/buffer.h"
#include "common/format/patch.h"
#include "modules/elf_file.h"
#include "plan/moved_code.h"

struct planned_function {
    uint64_t address; /* In the file. */
    /* An enum dwell_patch_reason. The function can be patched if this is NONE, or
     * READS_RETURN_ADDRESS. */
    uint8_t reason;
    uint8_t jumps_out; /* See DWELL_HOOK_JUMPS_OUT. */
    struct moved_code moved;
};

struct plan {
    enum dwell_patch_reason reason; /* Unless it is NONE, the whole module is left alone. */
    /* In the order of their addresses. Aliases are one function. A function's cold part is none,
     * nor is the code of the compiler's start-up files. */
    const struct planned_function *functions;
    size_t count;
    /* The file addresses of instructions that call or jump to other code by a distance. They follow
     * the functions in `memory`. */
    const uint32_t *calls;
    size_t call_count;
    struct dwell_buffer memory;
};

static inline size_t plan_bytes(const struct plan *plan)
{
    return plan->count * sizeof *plan->functions + plan->call_count * sizeof *plan->calls;
}

/* Sets the pointers to new memory for the counts. Returns false if there is none. */
bool plan_allocate(struct plan *plan);
/* Whether following the plan would change nothing but code, and no byte twice. */
bool plan_is_valid(const struct plan *plan, const struct elf_file *code);
/* Frees the functions, and leaves the whole module alone for this reason. */
void plan_clear(struct plan *plan, enum dwell_patch_reason reason);
