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
    struct moved_code moved;
};

struct plan {
    enum dwell_patch_reason reason; /* Unless it is NONE, the whole module is left alone. */
    /* In the order of their addresses. Aliases are one function, and the cold part of a function is
     * none. */
    const struct planned_function *functions;
    size_t count;
    struct dwell_buffer memory;
};

/* Whether following the plan would change nothing but code, and no byte twice. */
bool plan_is_valid(const struct plan *plan, const struct elf_file *code);
/* Frees the functions, and leaves the whole module alone for this reason. */
void plan_clear(struct plan *plan, enum dwell_patch_reason reason);
