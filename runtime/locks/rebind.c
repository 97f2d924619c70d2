#include "locks/rebind.h"

#include "locks/takers.h"
#include "locks/waiters.h"
#include "locks/wrappers.h"
#include "modules/imports.h"
#include "modules/loader.h"
#include "process/message.h"

#include <string.h>

static INHERITED struct dynamic libc;

/* The first module that defines the function, which is the one that the loader binds to. */
static const struct link_map *find_definer(const char *name, struct dynamic *dynamic)
{
    for (const struct link_map *link = _r_debug.r_map; link; link = link->l_next) {
        *dynamic = dynamic_read(link->l_addr, link->l_ld);
        if (dynamic_find(dynamic, name, NULL, NULL))
            return link;
    }
    return NULL;
}

/* The wrappers rely on the insides of glibc's locks, which another implementation need not keep. */
bool rebind_start(void)
{
    for (const struct wrapper *wrapper = wrappers; wrapper < wrappers + wrapper_count; wrapper++) {
        const struct link_map *definer = find_definer(wrapper->name, &libc);

        *wrapper->real = loader_find_in_libc(wrapper->name);
        if (!definer || dynamic_find_function(&libc, wrapper->name) != *wrapper->real) {
            message_say("locks cannot be recorded: ",
                        definer && *definer->l_name ? definer->l_name : "the program",
                        " has its own ", wrapper->name, ".", NULL);
            return false;
        }
    }
    if (takers_start() && waiters_start())
        return true;
    message_say("locks cannot be recorded: memory ran out.", NULL);
    return false;
}

struct binding {
    const char *version;
    const void *real;
};

static bool is_other_function(const struct dynamic *dynamic, size_t symbol, const void *data)
{
    const struct binding *binding = data;

    return dynamic_has_version(dynamic, symbol, binding->version) &&
           dynamic->bias + dynamic->symbols[symbol].st_value != (uintptr_t)binding->real;
}

/* Whether the import is bound to `real`, or would be. A slot that is not bound yet points into its
 * own module. The oldest version of pthread_cond_wait() is another function, for another type. */
static bool leads_to(const struct module *module, const struct import *import, const void *real)
{
    const struct binding binding = {dynamic_version(&module->dynamic, import->symbol), real};

    return *import->slot == real ||
           (import->is_call && module_covers(module, (uintptr_t)*import->slot) &&
            module->dynamic.symbols[import->symbol].st_shndx == SHN_UNDEF &&
            !dynamic_find(&libc, import->name, is_other_function, &binding));
}

void rebind_locks(struct module *module)
{
    struct import import;

    takers_forget(module->record.start, module->record.end);
    for (size_t position = 0; dynamic_next_import(&module->dynamic, &position, &import);) {
        for (size_t i = 0; i < wrapper_count; i++) {
            if (strcmp(import.name, wrappers[i].name) == 0 &&
                leads_to(module, &import, *wrappers[i].real))
                imports_set(module, import.slot, wrappers[i].function);
        }
    }
}
