/* Gets the modules into the trace. This runs on the drain threads. */
#include "drain/store.h"
#include "modules/coroutines.h"
#include "modules/exclude.h"
#include "modules/image.h"
#include "modules/modules.h"
#include "process/settings.h"
#include "record/hooks.h"

/* The newest module that the process file has. */
static struct module *written;

static void keep(struct module *module)
{
    if (!atomic_exchange(&module->is_kept, true) && *module->path == '/')
        image_keep(module);
}

/* A process can be killed with all its events still in its rings, so these cannot wait to be seen
 * in a block. */
static bool is_likely_to_have_events(const struct module *module)
{
    return module->record.flags & DWELL_MODULE_INSTRUMENTED && !exclude_covers_module(module);
}

void modules_write(void)
{
    struct module *newest = modules_newest();
    struct module *oldest = NULL;

    for (struct module *module = newest; module != written; module = module->older) {
        module->next_to_write = oldest;
        oldest = module;
    }
    for (struct module *module = oldest; module; module = module->next_to_write) {
        store_append(DWELL_RECORD_MODULE, &module->record, sizeof module->record, module->path);
        exclude_prepare_module(module);
        if (!is_likely_to_have_events(module))
            continue;
        keep(module);
        if (coroutines_prepare_module(module) && hooks_are_recording())
            hooks_set_mode(hooks_recording_mode());
    }
    written = newest;
}

void modules_forget_written(void)
{
    written = NULL;
}

void modules_keep_images_of(const struct dwell_origin *origins, size_t count)
{
    struct module *last = NULL;

    for (const struct dwell_origin *origin = origins; origin < origins + count; origin++) {
        if (origin->address < DWELL_REGION_LIMIT ||
            (last && origin->address >= last->record.start && origin->address < last->record.end &&
             origin->epoch == origin[-1].epoch))
            continue;
        last = modules_find(origin->address, origin->epoch);
        if (last)
            keep(last);
    }
}
