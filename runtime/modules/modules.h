/* The program and its libraries, as they are loaded and unloaded.
 *
 * Each scan that finds new modules starts an epoch. Events carry their epoch, since an address may
 * belong to different modules at different times.
 *
 * There are two lists. The list of all modules (`older`) only grows, at its head. The list of
 * loaded modules (`next_loaded`) follows the loader's. A module is never freed, so any thread may
 * walk either list without a lock. */
#pragma once

#include "common/base/text.h"
#include "common/format/format.h"
#include "common/format/patch.h"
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
    bool was_at_start;                              /* If so, it is global and never unloaded. */
    const struct r_debug_extended *other_namespace; /* NULL for the program's. */

    /* These point into the module's memory, and are valid only while it is loaded. */
    struct dynamic dynamic;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const char *loader_name;
    const struct module *own_libc; /* The libc of `other_namespace`. */

    void *begin_catch; /* The __cxa_begin_catch that the module would call without us. */
    struct function_set *_Atomic exclusions, *_Atomic always_timed;
    struct function_set **_Atomic snapshot_sets; /* One for each rule of --snapshot-if. */
    /* In the loader's order. A walk without the loader's lock may miss some modules. */
    struct module *_Atomic next_loaded;
    struct module *next_to_write; /* For the drain's module writer. */
    bool is_bound;                /* Its imports need no more redirecting. */
    bool is_to_be_patched;
    /* What the trace is to say about the patching, once that is over. */
    const struct dwell_patch *_Atomic patch;
    uint64_t patch_written_by; /* The start of the process whose file has that. */
    const char *stubs, *stubs_end;
    _Atomic bool has_image;
    _Atomic bool needs_image; /* A sample or a lock is in it. Any recent value will do. */
};

static inline bool module_covers(const struct module *module, uintptr_t address)
{
    return address >= module->record.start && address < module->record.end;
}

/* Whether its functions record themselves, by hooks or by patches. */
static inline bool module_has_own_events(const struct module *module)
{
    return module->record.flags & DWELL_MODULE_INSTRUMENTED || module->is_to_be_patched;
}

struct module_changes {
    bool has_module, has_library_with_hooks;
};

/* Brings the lists up to date. Needs the loader's lock. `initialising` is an address in the library
 * that is being initialised, or 0. `note_range` is called for each new module before other threads
 * can find that module. */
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
bool modules_any_patched(void);
void modules_note_patching(void);
/* The protection that the loader gave the module's code. */
int module_code_protection(const struct module *module);
bool module_is_runtime(const struct module *module);
/* Adds the GNU build-id from these ELF notes to `key`, in hex. Adds nothing if they have none. */
void modules_add_build_id(struct text *key, const void *notes, size_t bytes, size_t alignment);
