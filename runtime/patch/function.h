/* What the runtime keeps about a patched module and its functions. */
#pragma once

#include "filter/captures.h"
#include "plan/plan.h"

#include <stdatomic.h>

enum patch_treatment {
    PATCH_NONE,
    PATCH_BUDGETED,
    PATCH_ALWAYS_TIMED,
    PATCH_ONLY_COUNTED, /* Its return address must not be replaced. */
};

struct patched_function {
    uintptr_t address;
    /* The stub. For a function that is not patched, it is that of the next. */
    const char *stub;
    /* What the stub reads: the offset of its entry in a thread's countdowns, or 0 for none. */
    _Atomic uint32_t *countdown_offset;
    const struct capture *capture; /* NULL unless its values are recorded. */
    uint32_t number;               /* See thread/counters.h. 0 until its first call. */
    uint8_t treatment;             /* An enum patch_treatment. */
    uint8_t reason;                /* An enum dwell_patch_reason. */
    uint8_t end_offset;            /* Where the moved instructions end in the stub. */
    bool jumps_out;                /* See DWELL_HOOK_JUMPS_OUT. */
};

/* It is never freed, so any thread may walk the list. Once its module is unloaded, it serves the
 * same build at the same address again, or else is emptied for another. */
struct patched_module {
    struct patched_module *_Atomic next;
    struct module *module;
    struct plan plan;
    /* Every call must pass the function's entry, where a debugger may yet set a breakpoint. */
    bool keeps_calls;
    bool is_only_for_values; /* No function is patched but those of --args. */
    /* One mapping holds the functions, as in the plan, their offsets, and then pages of stubs. */
    struct patched_function *functions;
    size_t bytes;
    const char *stubs;
    _Atomic size_t stub_bytes; /* 0 while there are none. */
};
