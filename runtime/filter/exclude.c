#include "filter/exclude.h"

#include "filter/patterns.h"
#include "process/settings.h"

enum { FILE_BYTES_MAX = 256 << 20 };

static INHERITED struct patterns functions, wanted_modules;

static bool add_patterns_from(const char *path)
{
    int fd = os_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
    struct stat file = {0};
    bool is_readable = fd >= 0 && os_stat_open(fd, &file) == 0 && S_ISREG(file.st_mode) &&
                       file.st_size <= FILE_BYTES_MAX;
    /* The file is copied and not mapped, since the user may rewrite it while the program runs. */
    char *text = is_readable ? arena_alloc((size_t)file.st_size + 1) : NULL;
    long bytes = text ? os_read_at(fd, text, (size_t)file.st_size, 0) : -1;

    os_close(fd);
    if (bytes > 0)
        dwell_split_patterns(text, (size_t)bytes, patterns_add, &functions);
    return bytes >= 0;
}

const char *exclude_start(void)
{
    const char *list = settings.values[DWELL_SETTING_EXCLUDE_FROM], *item;
    size_t length;

    while ((item = text_next_item(&list, DWELL_LIST_SEPARATORS, &length))) {
        TEXT(path, PATH_MAX);

        text_add_bytes(&path, item, length);
        if (!add_patterns_from(path.start))
            return "a file in DWELL_EXCLUDE_FROM cannot be read";
    }
    if (!patterns_finish(&functions, DWELL_SETTING_EXCLUDE) ||
        !patterns_finish(&wanted_modules, DWELL_SETTING_MODULE))
        return dwell_loss_text(DWELL_LOSS_MEMORY);
    return NULL;
}

bool exclude_covers_module(const struct module *module)
{
    return patterns_exist(&wanted_modules) &&
           !patterns_match_module(&wanted_modules, module, false);
}

static void find_exclusions(struct module *module)
{
    /* Pairs with the loads in exclude_is_prepared() and exclude_covers(). */
    if (!atomic_load(&module->exclusions))
        atomic_store(&module->exclusions, patterns_find_functions(&functions, module));
}

/* Other modules seldom have events, so their symbols are read only at their first event. */
void exclude_prepare_module(struct module *module)
{
    if (module_has_own_events(module) || settings.features & DWELL_FEATURE_LIBCALLS)
        patterns_match_module(&wanted_modules, module, true);
    if (settings.features & DWELL_FEATURE_FILTER && module_has_own_events(module) &&
        !exclude_covers_module(module))
        find_exclusions(module);
}

bool exclude_is_prepared(uintptr_t address)
{
    struct module *module = modules_find(address, UINT32_MAX);

    return !module || atomic_load(&module->exclusions);
}

void exclude_prepare_address(void *address)
{
    if (!exclude_is_prepared((uintptr_t)address))
        find_exclusions(modules_find((uintptr_t)address, UINT32_MAX));
}

bool exclude_covers(uintptr_t address)
{
    struct module *module = modules_find(address, UINT32_MAX);

    if (!module)
        return patterns_exist(&wanted_modules);
    return exclude_covers_module(module) ||
           function_set_has(atomic_load(&module->exclusions), address - module->record.bias);
}
