#include "trampoline/near_memory.h"

#include "arch/code.h"
#include "os/os.h"

bool near_memory_is_within_reach(const struct module *module, uintptr_t start, size_t bytes)
{
    return MAX(start + bytes, module->record.end) - MIN(start, module->record.start) <
           ARCH_REACH_BYTES;
}

/* Maps below the module, so that the program's heap has room to grow. A program that is not
 * position-independent has little room there, so the other choice is as far above it as can be. */
void *near_memory_map(const struct module *module, size_t bytes)
{
    for (uintptr_t distance = bytes;; distance *= 2) {
        bool is_last = distance >= MIN(ARCH_REACH_BYTES, module->record.start);
        void *start = os_map_near(is_last ? module->record.start + ARCH_REACH_BYTES - 1 - bytes
                                          : module->record.start - distance,
                                  bytes);

        if (!start || is_last || near_memory_is_within_reach(module, (uintptr_t)start, bytes))
            return start;
        os_unmap(start, bytes);
    }
}
