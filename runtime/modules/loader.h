/* The loader's own lists of modules, one for each namespace.
 *
 * The runtime never calls dl_iterate_phdr(). Its lock is not reset by fork, so a child would wait
 * for ever if another thread had been inside. The lists are read under the lock of dlopen(), which
 * fork does reset, and only where the program's own call takes that lock too. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These four work before anything has started. The first fills in the functions that are NULL, from
 * the modules that come after the runtime. */
void loader_find_next(const char *const *names, void **functions, size_t count);
void *loader_find_in_libc(const char *name);
const char *loader_runtime_path(void);
const char *loader_program_path(void);

/* Returns false if the loader keeps its lists in a way that we do not know. */
bool loader_start(void);

/* These two need the loader's lock. The first namespace is the program's. */
const struct r_debug_extended *loader_next_namespace(const struct r_debug_extended *previous);
/* False in the middle of a change, where a fork can leave the lists for good. */
bool loader_is_consistent(void);

/* The module at an address, or NULL. One that is still being relocated is not found. Needs no lock.
 */
const struct link_map *loader_find(uintptr_t address);
/* As dl_iterate_phdr() would, up to `dlpi_phnum`. */
struct dl_phdr_info loader_describe(const struct link_map *link);

/* Once, at the start. */
void loader_set_locked_work(void (*work)(void));
/* Calls it with the loader's lock held. This clears dlerror(), as dlsym() and dlclose() do. */
void loader_run_locked_work(void);
