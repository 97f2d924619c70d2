#include "interpose/next.h"

#include "arch/storage.h"
#include "modules/loader.h"

static INHERITED void *functions[WRAPPED_COUNT];
static INHERITED bool is_resolved;

void next_resolve(void)
{
    static const char *const names[] = {
#define WRAPPED_NAME(name) #name,
        WRAPPED_FUNCTIONS(WRAPPED_NAME)
#undef WRAPPED_NAME
    };

    if (!is_resolved)
        loader_find_next(names, functions, WRAPPED_COUNT);
    is_resolved = true;
}

void *next_function(enum wrapped which)
{
    if (!is_resolved)
        next_resolve();
    return functions[which];
}
