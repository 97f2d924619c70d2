/* A plan says which functions of a module can be patched with certainty, and how to move the first
 * instructions of each. It is made from the module's file alone, so it can be kept for later runs.
 */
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

/* Reads the kept plan, or makes one and keeps it. `symbols` is `code` or its debug file. Without a
 * full symbol table, the functions are those that `code` exports. Needs descriptors. */
void plan_find(const struct module *module, const struct elf_file *code,
               const struct elf_file *symbols, struct plan *plan);
void plan_release(struct plan *plan);
