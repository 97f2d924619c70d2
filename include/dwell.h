/* Regions, marks and pausing, for programs traced by dwell.
 *
 * Header only, for C and C++. It needs no link flag, and does nothing when the runtime is not
 * loaded. The first use in each source file looks the runtime up, which a signal handler must not
 * be the one to do. */
#ifndef DWELL_H
#define DWELL_H

#include <dlfcn.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DWELL_INLINE static __inline__ __attribute__((always_inline, no_instrument_function))

/* Not for direct use. It never changes, since a program cannot tell its size in an older runtime.
 */
struct dwell_runtime_calls {
    void (*region_begin)(const char *name);
    void (*region_end)(void);
    void (*mark)(const char *text);
    void (*pause)(void);
    void (*resume)(void);
};

/* A weak symbol would not do: linkers settle it as absent in a program that is not PIE. */
DWELL_INLINE const struct dwell_runtime_calls *dwell_find_runtime(void)
{
    static const struct dwell_runtime_calls absent = {0, 0, 0, 0, 0};
    static const struct dwell_runtime_calls *known;
    const struct dwell_runtime_calls *found = __atomic_load_n(&known, __ATOMIC_RELAXED);

    if (__builtin_expect(!found, 0)) {
        /* The null handle is RTLD_DEFAULT, which needs _GNU_SOURCE to have a name. */
        found = (const struct dwell_runtime_calls *)dlsym(0, "dwell_runtime");
        if (!found) {
            (void)dlerror();
            found = &absent;
        }
        __atomic_store_n(&known, found, __ATOMIC_RELAXED);
    }
    return found == &absent ? 0 : found;
}

/* Begins a named stretch of statements, which is reported like a function. It ends at
 * dwell_region_end(), or at the latest with the traced function that it is in. The first 255 bytes
 * of the name are copied. */
DWELL_INLINE void dwell_region_begin(const char *name)
{
    const struct dwell_runtime_calls *runtime = dwell_find_runtime();

    if (runtime)
        runtime->region_begin(name);
}

/* Ends the innermost region of this function, if there is one. */
DWELL_INLINE void dwell_region_end(void)
{
    const struct dwell_runtime_calls *runtime = dwell_find_runtime();

    if (runtime)
        runtime->region_end();
}

/* Puts an instant on the thread's timeline, with the first 255 bytes of the text. */
DWELL_INLINE void dwell_mark(const char *text)
{
    const struct dwell_runtime_calls *runtime = dwell_find_runtime();

    if (runtime)
        runtime->mark(text);
}

/* Both act on every thread of the process. They do not nest. */
DWELL_INLINE void dwell_pause(void)
{
    const struct dwell_runtime_calls *runtime = dwell_find_runtime();

    if (runtime)
        runtime->pause();
}

DWELL_INLINE void dwell_resume(void)
{
    const struct dwell_runtime_calls *runtime = dwell_find_runtime();

    if (runtime)
        runtime->resume();
}

DWELL_INLINE void dwell_end_scoped_region(const char *unused)
{
    (void)unused;
    dwell_region_end();
}

#define DWELL_JOIN(a, b) a##b
#define DWELL_SCOPE_NAME(number) DWELL_JOIN(dwell_region_, number)

/* A region that ends with the enclosing scope. */
#define DWELL_REGION(name)                                                                         \
    __attribute__((cleanup(dwell_end_scoped_region), unused)) const char DWELL_SCOPE_NAME(         \
        __COUNTER__) = (dwell_region_begin(name), '\0')

#undef DWELL_INLINE

#ifdef __cplusplus
}
#endif

#endif
