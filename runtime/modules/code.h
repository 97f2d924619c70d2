/* Where a loaded module has code that can be read. */
#pragma once

#include "arch/code.h"
#include "modules/modules.h"
#include "os/os.h"

/* Empty if the segment holds none. */
static inline struct span module_segment_code(const struct module *module, size_t index)
{
    const ElfW(Phdr) *segment = &module->segments[index];
    uintptr_t start = module->record.bias + segment->p_vaddr;
    bool is_code =
        segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_X)) == (PF_R | PF_X);

    return (struct span){start, is_code ? start + segment->p_filesz : start};
}

/* At most `bytes` of code from `address` on. Empty if there is none. */
static inline struct span module_code_at(const struct module *module, uintptr_t address,
                                         size_t bytes)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        struct span code = module_segment_code(module, i);

        if (span_holds(code, address, 1))
            return (struct span){address, address + MIN(bytes, code.end - address)};
    }
    return (struct span){address, address};
}

static inline bool module_has_code(const struct module *module, uintptr_t address, size_t bytes)
{
    return span_holds(module_code_at(module, address, bytes), address, bytes);
}
