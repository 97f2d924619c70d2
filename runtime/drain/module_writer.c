/* Decides when each module's record and image are written. */
#include "drain/module_writer.h"

#include "filter/captures.h"
#include "filter/exclude.h"
#include "filter/recording_mode.h"
#include "filter/snapshot_rules.h"
#include "modules/coroutines.h"
#include "modules/modules.h"
#include "process/mode.h"
#include "process/settings.h"
#include "store/identity.h"
#include "store/image.h"
#include "store/loss.h"
#include "store/store.h"

#include <string.h>

/* The newest module that the process file has. */
static PER_PROCESS struct module *written;

static void write_image_once(struct module *module)
{
    if (!atomic_exchange(&module->has_image, true) && *module->path == '/')
        image_write(module);
}

/* The images of such modules are written at once, not when a block first refers to them, because a
 * process can be killed with all its events still in its rings. */
static bool is_likely_to_have_events(const struct module *module)
{
    return module->record.flags & DWELL_MODULE_INSTRUMENTED && !exclude_covers_module(module);
}

/* A long list of exceptions takes several records. A forked child leaves it to its parent. */
static void write_patch(struct module *module, const struct dwell_patch *whole)
{
    enum { RECORD_EXCEPTIONS = 512 };
    const struct dwell_patch_exception *next = (const void *)(whole + 1);
    uint32_t left = module->patch_written_by ? 0 : whole->exception_count;
    struct {
        struct dwell_patch patch;
        struct dwell_patch_exception exceptions[RECORD_EXCEPTIONS];
    } record = {.patch = *whole};

    module->patch_written_by = identity_get()->facts.start_ns;
    do {
        uint32_t count = record.patch.exception_count = MIN(left, RECORD_EXCEPTIONS);

        memcpy(record.exceptions, next, count * sizeof *next);
        loss_stop_on_error(store_append(DWELL_RECORD_PATCH, &record,
                                        sizeof record.patch + count * sizeof *next, NULL));
        next += count;
        left -= count;
    } while (left > 0);
}

/* A module is patched after it has been announced, so this is no part of writing its record. */
static void write_patches(void)
{
    for (struct module *module = modules_first_loaded(); module; module = module->next_loaded) {
        /* Pairs with the store in patch/treatments.c. */
        const struct dwell_patch *patch = atomic_load(&module->patch);

        if (!patch || module->patch_written_by == identity_get()->facts.start_ns ||
            module->record.epoch > written->record.epoch)
            continue;
        write_patch(module, patch);
        if (patch->patched + patch->exception_count > 0)
            write_image_once(module);
    }
}

static void write_variable(const struct captures *all, const struct capture *capture,
                           uint32_t index)
{
    enum { STRING_BYTES_MAX = 4000 };
    const struct dwell_value *value = &capture->values[index];
    const struct dwell_variable variable = {.function = capture->address,
                                            .epoch = all->module->record.epoch,
                                            .number = capture->first_variable + index,
                                            .reason = capture->reason,
                                            .type = value->type,
                                            .bits = value->place.bits,
                                            .is_return = value->is_return};
    const char *name = all->strings + value->name, *labels = all->strings + value->labels;
    size_t label_bytes = MIN(strlen(labels), STRING_BYTES_MAX);
    TEXT(head, sizeof variable + (size_t)2 * (STRING_BYTES_MAX + 1));

    while (label_bytes > 0 && labels[label_bytes] != ' ' && labels[label_bytes] != '\0')
        label_bytes--;
    text_add_bytes(&head, (const char *)&variable, sizeof variable);
    text_add_bytes(&head, name, MIN(strlen(name), STRING_BYTES_MAX));
    text_add_bytes(&head, "", 1);
    text_add_bytes(&head, labels, label_bytes);
    loss_stop_on_error(store_append(DWELL_RECORD_VARIABLE, head.start, head.length, ""));
}

static void write_variables(void)
{
    static PER_PROCESS const struct captures *described;
    const struct captures *newest = captures_newest();

    for (const struct captures *all = newest; all != described; all = all->older) {
        for (const struct capture *capture = all->items; capture < all->items + all->count;
             capture++) {
            for (int i = 0; i < capture->argument_count + capture->has_return_value; i++)
                write_variable(all, capture, (uint32_t)i);
        }
        write_image_once(all->module);
    }
    described = newest;
}

void module_writer_update(void *unused __attribute__((unused)))
{
    struct module *newest = modules_newest();
    struct module *oldest = NULL;

    for (struct module *module = newest; module != written; module = module->older) {
        module->next_to_write = oldest;
        oldest = module;
    }
    for (struct module *module = oldest; module; module = module->next_to_write) {
        loss_stop_on_error(store_append(DWELL_RECORD_MODULE, &module->record, sizeof module->record,
                                        module->path));
        exclude_prepare_module(module);
        if (is_likely_to_have_events(module) || settings.features & DWELL_FEATURE_LIBCALLS)
            snapshot_rules_prepare(module);
        if (!is_likely_to_have_events(module))
            continue;
        write_image_once(module);
        if (coroutines_prepare_module(module) && mode_is_recording())
            mode_set(recording_mode());
    }
    written = newest;
    write_patches();
    write_variables();
}

void module_writer_add_needed_images(void)
{
    /* A library may have been unloaded since its sample. */
    for (struct module *module = modules_newest(); module; module = module->older) {
        if (atomic_load_explicit(&module->needs_image, memory_order_relaxed))
            write_image_once(module);
    }
}

void module_writer_repeat_images(void)
{
    for (const struct module *module = modules_newest(); module; module = module->older) {
        if (atomic_load(&module->has_image) && *module->path == '/')
            image_write(module);
    }
}

void module_writer_add_images(const struct dwell_origin *origins, size_t count)
{
    struct module *last = NULL;

    for (const struct dwell_origin *origin = origins; origin < origins + count; origin++) {
        if (origin->address < DWELL_REGION_LIMIT ||
            (last && module_covers(last, origin->address) && origin->epoch == origin[-1].epoch))
            continue;
        last = modules_find(origin->address, origin->epoch);
        if (last)
            write_image_once(last);
    }
}
