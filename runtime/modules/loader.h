/* Reads the dynamic loader's own lists of modules. There is a list for each link-map namespace.
 *
 * The runtime never calls dl_iterate_phdr(). A fork does not reset that function's lock, so a child
 * would wait for ever if another thread had held it. Instead the lists are read under the lock of
 * dlopen(), which a fork does reset, and only within calls of the program that take that lock
 * anyway. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These four work before loader_start(). loader_find_next() is like dlsym(RTLD_NEXT): it fills in
 * each function that is NULL from the modules that come after the runtime. */
void loader_find_next(const char *const *names, void **functions, size_t count);
void *loader_find_in_libc(const char *name);
const char *loader_runtime_path(void);
const char *loader_program_path(void);

/* Returns false if the loader's structures have a layout that we do not know. */
bool loader_start(void);

/* Iterates over the namespaces: NULL gives the first, which is the program's. This function and the
 * next need the loader's lock. */
const struct r_debug_extended *loader_next_namespace(const struct r_debug_extended *previous);
/* False while the loader is changing its lists. After a fork at such a moment, it stays false in
 * the child. */
bool loader_is_consistent(void);

/* The module at an address, or NULL. One that is still being relocated is not found. Needs no lock.
 */
const struct link_map *loader_find(uintptr_t address);
/* Fills in the fields up to `dlpi_phnum`, as dl_iterate_phdr() would. */
struct dl_phdr_info loader_describe(const struct link_map *link);

/* Sets the function that loader_run_locked_work() calls. Call it once, at the start. */
void loader_set_locked_work(void (*work)(void));
/* Calls that function with the loader's lock held. This clears dlerror(), as dlsym() and dlclose()
 * do. */
void loader_run_locked_work(void);
