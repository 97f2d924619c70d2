/* The program and its libraries, as they come and go.
 *
 * Every library's start-up code calls __gmon_start__ if anything defines it: after relocation,
 * before constructors, and with the loader's lock held. The runtime does, so dlopen() needs no
 * wrapper. The few libraries that do not announce themselves are found by modules_update(). Each
 * batch of new modules starts an epoch, and events say which epoch they are of.
 *
 * The list only grows, at its head, so any thread may follow it without a lock. */
#pragma once

#include "dwell/format.h"
#include "modules/dynamic.h"

#include <stdatomic.h>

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
    _Atomic bool is_kept;
};

/* These four work before anything has started. The first fills in the functions that are NULL, from
 * the modules that come after the runtime. */
void modules_find_next(const char *const *names, void **functions, size_t count);
void *modules_find_in_libc(const char *name);
const char *modules_runtime_path(void);
const char *modules_program_path(void);

void modules_start(void);
/* Looks for changes, under the loader's lock. Only where the program itself takes that lock. */
void modules_update(void);

uint32_t modules_epoch(void);
struct module *modules_newest(void);
struct module *modules_first_loaded(void);
/* The module at `address` in `epoch`, or NULL. */
struct module *modules_find(uintptr_t address, uint32_t epoch);
/* Whether the address is in read-only memory of a module that will never be unloaded. */
bool modules_hold_constant(uintptr_t address);
bool modules_any_instrumented(void);
bool module_is_runtime(const struct module *module);

/* For the drain: writes the modules that the process file lacks, and keeps their images. */
void modules_write(void);
void modules_keep_images_of(const struct dwell_origin *origins, size_t count);
/* In a child process, whose file is new. */
void modules_forget_written(void);
