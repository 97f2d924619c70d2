#include "plan/plan_layout.h"

static bool is_code(const struct elf_file *code, uint64_t address, size_t bytes)
{
    const ElfW(Phdr) *first = (const void *)(code->bytes + code->header->e_phoff);

    for (const ElfW(Phdr) *segment = first; segment < first + code->header->e_phnum; segment++) {
        uint64_t offset = address - segment->p_vaddr;

        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && offset < segment->p_filesz)
            return bytes <= segment->p_filesz - offset;
    }
    return false;
}

bool plan_allocate(struct plan *plan)
{
    plan->functions = dwell_buffer_extend(&plan->memory, plan_bytes(plan));
    plan->calls = plan->functions ? (const void *)(plan->functions + plan->count) : NULL;
    return plan->functions != NULL;
}

bool plan_is_valid(const struct plan *plan, const struct elf_file *code)
{
    uint64_t end = 0;

    for (size_t i = 0; i < plan->count; i++) {
        const struct planned_function *function = &plan->functions[i];
        bool is_patched = function->reason <= DWELL_PATCH_READS_RETURN_ADDRESS;
        size_t bytes = is_patched ? function->moved.start + function->moved.bytes : 1;

        if (function->address < end || function->reason >= DWELL_PATCH_REASON_COUNT ||
            (is_patched && !moved_code_is_valid(&function->moved)) ||
            !is_code(code, function->address, bytes))
            return false;
        end = function->address + bytes;
    }
    return true;
}

void plan_clear(struct plan *plan, enum dwell_patch_reason reason)
{
    dwell_buffer_release(&plan->memory);
    *plan = (struct plan){.reason = reason};
}
