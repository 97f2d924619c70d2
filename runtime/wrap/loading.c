/* Notices the libraries that have not announced themselves: those in another namespace, and those
 * linked without start-up files. The program can reach their code only through a handle. */
#include "wrap/loading.h"

#include "modules/modules.h"
#include "os/os.h"
#include "wrap/next.h"

#include <dlfcn.h>

EXPORT int dlclose(void *handle)
{
    int result;

    modules_update();
    result = NEXT(dlclose)(handle);
    if (result == 0)
        modules_update();
    return result;
}

/* Each namespace has a glibc, and so a dlerror(), of its own. */
static void *prepare(void *handle, uintptr_t caller, const char *name, enum wrapped which)
{
    const struct module *module = modules_find(caller, UINT32_MAX);

    if (handle != RTLD_DEFAULT && handle != RTLD_NEXT)
        modules_update();
    return module && module->is_loaded && module->own_libc
               ? dynamic_find_function(&module->own_libc->dynamic, name)
               : next_function(which);
}

void *dlsym_prepare(void *handle, uintptr_t caller)
{
    return prepare(handle, caller, "dlsym", WRAPPED_dlsym);
}

void *dlvsym_prepare(void *handle, uintptr_t caller)
{
    return prepare(handle, caller, "dlvsym", WRAPPED_dlvsym);
}
