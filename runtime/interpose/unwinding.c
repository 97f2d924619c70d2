/* Keeps stubs and landings out of the way of the program's own unwinding. */
#include "interpose/next.h"
#include "os/os.h"
#include "patch/patched_modules.h"
#include "patch/unwind_table.h"
#include "trampoline/sites.h"

#include <dlfcn.h>
#include <execinfo.h>

/* GCC's unwinder asks here for the table of each frame. */
EXPORT int _dl_find_object(void *address, struct dl_find_object *result)
{
    int status = NEXT(_dl_find_object)(address, result);
    uint32_t pushed_bytes;
    uintptr_t original =
        status ? patched_modules_original_address((uintptr_t)address, &pushed_bytes) : 0;

    if (original && (status = NEXT(_dl_find_object)((void *)original, result)) == 0)
        result->dlfo_eh_frame = unwind_table_make((uintptr_t)address, original, pushed_bytes);
    return status;
}

/* Gives the frames that the program would have without the runtime. */
EXPORT int backtrace(void **frames, int capacity)
{
    /* Each timed call has two frames more. So has this function, and a stub one. */
    enum { FRAMES_PER_CALL = 3, SPARE_FRAMES = 8, NEARBY_FRAMES = 128 };
    size_t wanted = (size_t)MIN(MAX(capacity, 0), 1 << 24) * FRAMES_PER_CALL + SPARE_FRAMES;
    void *nearby[NEARBY_FRAMES], **found = nearby;
    int count = NEXT(backtrace)(nearby, (int)MIN(wanted, NEARBY_FRAMES)), kept = 0;
    uint32_t pushed_bytes;

    /* The stack may be a small one for signals, so a long backtrace is made elsewhere. */
    if (count == NEARBY_FRAMES && (found = os_map(wanted * sizeof *found)))
        count = NEXT(backtrace)(found, (int)wanted);
    found = found ? found : nearby;
    for (int i = 1; i < count && kept < capacity; i++) {
        uintptr_t original = patched_modules_original_address((uintptr_t)found[i], &pushed_bytes);

        if (!sites_hold_frame((uintptr_t)found[i]))
            frames[kept++] = original ? (void *)original : found[i];
        i += original != 0;
    }
    if (found != nearby)
        os_unmap(found, wanted * sizeof *found);
    return kept;
}
