#include "patch/stubs.h"

#include "arch/code.h"
#include "common/base/search.h"
#include "modules/code.h"
#include "thread/counters.h"
#include "trampoline/near_memory.h"
#include "trampoline/trampoline.h"

enum {
    /* A cache line, which then holds all that a counted call runs. */
    STUB_ALIGNMENT = 64,
    STUB_BYTES_MAX = (ARCH_PATCH_RESUME_OFFSET + RELOCATED_BYTES_MAX + ARCH_PATCH_END_BYTES +
                      STUB_ALIGNMENT - 1) &
                     -STUB_ALIGNMENT,
};

static char *patch_place(const struct patched_module *patched, size_t index)
{
    return (char *)patched->functions[index].address + patched->plan.functions[index].moved.start;
}

enum dwell_patch_reason stubs_map(struct patched_module *patched)
{
    size_t count = patched->plan.count;
    size_t data_bytes = os_whole_pages(count * (sizeof *patched->functions + sizeof(uint32_t)));
    _Atomic uint32_t *offsets;

    patched->bytes = data_bytes + os_whole_pages(STUB_ALIGNMENT + count * STUB_BYTES_MAX);
    patched->functions = near_memory_map(patched->module, patched->bytes);
    if (!patched->functions || !near_memory_is_within_reach(
                                   patched->module, (uintptr_t)patched->functions, patched->bytes))
        return DWELL_PATCH_NO_MEMORY;
    os_prefault(patched->functions, data_bytes + count * STUB_ALIGNMENT);
    patched->stubs = (char *)patched->functions + data_bytes;
    offsets = (void *)(patched->functions + count);
    for (size_t i = 0; i < count; i++)
        patched->functions[i] = (struct patched_function){
            .address = patched->module->record.bias + patched->plan.functions[i].address,
            .countdown_offset = &offsets[i],
            .jumps_out = patched->plan.functions[i].jumps_out != 0};
    return DWELL_PATCH_NONE;
}

void stubs_unmap(struct patched_module *patched)
{
    atomic_store(&patched->stub_bytes, 0);
    if (patched->functions)
        os_unmap(patched->functions, patched->bytes);
    patched->functions = NULL;
}

/* Returns the stub's size, or 0 if something is out of its reach. */
static size_t write_stub(struct patched_module *patched, size_t index, char *stub)
{
    struct patched_function *function = &patched->functions[index];
    const struct moved_code *moved = &patched->plan.functions[index].moved;
    const struct patch_operands operands = {function->countdown_offset, (void *)&own_countdowns,
                                            function, patched->stubs,
                                            moved_code_signing_key(moved)};
    size_t moved_bytes =
        moved_code_relocate(moved, function->address, stub + ARCH_PATCH_RESUME_OFFSET);

    if (moved_bytes == 0)
        return 0;
    function->end_offset = (uint8_t)(ARCH_PATCH_RESUME_OFFSET + moved_bytes);
    arch_write_patch_start(stub, stub + function->end_offset, &operands);
    arch_write_patch_end(stub + function->end_offset, &operands);
    return function->end_offset + (size_t)ARCH_PATCH_END_BYTES;
}

enum dwell_patch_reason stubs_write(struct patched_module *patched)
{
    char *stubs = (char *)patched->stubs;
    size_t bytes = STUB_ALIGNMENT;

    *(const void **)stubs = trampoline_of_patches;
    for (size_t i = 0; i < patched->plan.count; i++) {
        struct patched_function *function = &patched->functions[i];
        size_t added = function->treatment ? write_stub(patched, i, stubs + bytes) : 0;

        if (function->treatment && added == 0) {
            function->treatment = PATCH_NONE;
            function->reason = DWELL_PATCH_UNMOVABLE;
        }
        function->stub = stubs + bytes;
        bytes += (added + STUB_ALIGNMENT - 1) & -(size_t)STUB_ALIGNMENT;
    }
    __builtin___clear_cache(stubs, stubs + bytes);
    if (os_protect((uintptr_t)stubs, bytes, PROT_READ | PROT_EXEC) < 0)
        return DWELL_PATCH_NO_RIGHT;
    /* Pairs with the load in stubs_original_address(). */
    atomic_store(&patched->stub_bytes, bytes);
    return DWELL_PATCH_NONE;
}

bool stubs_can_replace(const struct patched_module *patched, size_t index)
{
    const struct moved_code *moved = &patched->plan.functions[index].moved;
    const char *place = patch_place(patched, index);

    return module_has_code(patched->module, (uintptr_t)place, moved->bytes) &&
           memcmp(place, moved->original, moved->bytes) == 0;
}

/* The code stays executable throughout. A policy that lets code be written, but not run again, then
 * refuses at once and not halfway. */
static bool protect_code(const struct module *module, bool is_writable)
{
    bool is_done = true;

    for (size_t i = 0; i < module->segment_count; i++) {
        struct span code = module_segment_code(module, i);
        uintptr_t start = code.start & ~(os_page_bytes() - 1);
        int access = is_writable || module->segments[i].p_flags & PF_W ? PROT_WRITE : 0;

        if (code.start == code.end)
            continue;
        if (!is_writable)
            __builtin___clear_cache((char *)code.start, (char *)code.end);
        is_done &=
            os_protect(start, code.end - start, module_code_protection(module) | access) == 0;
    }
    return is_done;
}

/* Makes a call of a patched function go straight to its stub, which saves a jump. Other calls, and
 * any instruction that is not what the plan expects, stay as they are. */
static void shorten_call(const struct patched_module *patched, uintptr_t call)
{
    const struct module *module = patched->module;
    uintptr_t entry = module_has_code(module, call, ARCH_JUMP_BYTES) ? arch_far_branch(call) : 0;
    uintptr_t stub =
        entry && module_has_code(module, entry, PATCH_END_MAX) ? arch_jump_at_entry(entry) : 0;

    if (stub - (uintptr_t)patched->stubs < patched->stub_bytes)
        arch_aim_far_branch(call, stub);
}

enum dwell_patch_reason stubs_write_jumps(const struct patched_module *patched)
{
    uintptr_t first = patched->functions[0].address & ~(os_page_bytes() - 1);
    bool may_write = protect_code(patched->module, true);

    /* Nearly every page gets a jump, and copying them all at once is faster. */
    if (may_write && !patched->is_only_for_values)
        os_prefault((void *)first, patched->functions[patched->plan.count - 1].address - first);
    for (size_t i = 0; i < patched->plan.count && may_write; i++) {
        if (patched->functions[i].treatment != PATCH_NONE)
            arch_write_jump(patch_place(patched, i), patched->functions[i].stub);
    }
    for (size_t i = 0; i < patched->plan.call_count && may_write && !patched->keeps_calls; i++)
        shorten_call(patched, patched->module->record.bias + patched->plan.calls[i]);
    protect_code(patched->module, false);
    return may_write ? DWELL_PATCH_NONE : DWELL_PATCH_NO_RIGHT;
}

static uintptr_t stub_address(const void *functions, size_t index)
{
    return (uintptr_t)((const struct patched_function *)functions)[index].stub;
}

uintptr_t stubs_original_address(const struct patched_module *patched, uintptr_t address,
                                 uint32_t *pushed_bytes)
{
    /* Pairs with the store in stubs_write(). */
    size_t bytes = atomic_load(&patched->stub_bytes), index, offset;
    const struct patched_function *function;
    const struct moved_code *moved;
    struct original_place place;

    if (address - (uintptr_t)patched->stubs >= bytes ||
        address < (uintptr_t)patched->functions->stub)
        return 0;
    index = search_last_up_to(address, patched->functions, patched->plan.count, stub_address);
    function = &patched->functions[index];
    moved = &patched->plan.functions[index].moved;
    offset = address - (uintptr_t)function->stub;
    /* A stub's first instruction undoes any signing, which is all that can precede the jump. */
    place = offset >= ARCH_PATCH_RESUME_OFFSET && offset < function->end_offset
                ? moved_code_original_place(moved, offset - ARCH_PATCH_RESUME_OFFSET)
                : (struct original_place){offset == 0 ? moved->start : 0,
                                          arch_patch_pushed_bytes(offset)};
    *pushed_bytes = place.pushed_bytes;
    return function->address + place.offset;
}
