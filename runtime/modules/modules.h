/* The program and its libraries, as they come and go.
 *
 * Each batch of new modules starts an epoch, and events say which epoch they are of.
 *
 * The list only grows, at its head, so any thread may follow it without a lock. */
#pragma once

#include "common/format/format.h"
#include "modules/dynamic.h"

#include <stdatomic.h>

#define ENTER_HOOK "__cyg_profile_func_enter"
#define EXIT_HOOK "__cyg_profile_func_exit"

struct module {
    struct module *older;
    struct dwell_module record;
    const char *path;            /* Absolute. */
    const char *descriptor_path; /* If it was loaded as /proc/self/fd/N. */
    bool has_build_id;
    _Atomic bool is_loaded;
    bool was_at_start;                              /* So it is in the global scope, and stays. */
    const struct r_debug_extended *other_namespace; /* NULL for the program's. */

    /* These point into the module, and hold only while it is loaded. */
    struct dynamic dynamic;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const char *loader_name;
    const struct module *own_libc; /* In another namespace. */

    void *begin_catch; /* The __cxa_begin_catch that it would call without us. */
    struct exclusions *_Atomic exclusions;
    /* In the loader's order. Without the loader's lock, following it may miss some. */
    struct module *_Atomic next_loaded;
    struct module *next_to_write; /* The drain's. */
    bool is_patched;
    _Atomic bool has_image;
};

struct module_changes {
    bool has_module, has_library_with_hooks;
};

/* Brings the list up to date. It needs the loader's lock. `initialising` is an address in the
 * library that is starting, or 0. `note_range` learns of each new module before other threads can.
 */
struct module_changes modules_scan(uintptr_t initialising,
                                   void (*note_range)(uintptr_t start, uintptr_t end));

uint32_t modules_epoch(void);
struct module *modules_newest(void);
struct module *modules_first_loaded(void);
/* The module at `address` in `epoch`, or NULL. */
struct module *modules_find(uintptr_t address, uint32_t epoch);
/* Whether the address is in read-only memory of a module that will never be unloaded. */
bool modules_is_constant(uintptr_t address);
bool modules_any_instrumented(void);
bool module_is_runtime(const struct module *module);
