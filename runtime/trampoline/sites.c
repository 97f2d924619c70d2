#include "trampoline/sites.h"

#include "arch/code.h"
#include "modules/code.h"
#include "modules/modules.h"
#include "process/message.h"

#include <assert.h>

enum {
    BUCKET_BITS = 16,
    /* Landings are written this many at a time, which fills whole pages of any size. */
    GROUP_LANDINGS = 2048,
};

static_assert(sizeof(struct call_site) == LANDING_BYTES, "the landings rely on it");
static_assert(offsetof(struct call_site, ends_signal) == SITE_ENDS_SIGNAL_OFFSET, "unwinders do");

INHERITED struct hash_table sites_by_key;
static INHERITED _Atomic uint32_t used;
static INHERITED _Atomic bool is_written[LANDINGS / GROUP_LANDINGS];

void sites_reserve(void)
{
    os_protect((uintptr_t)dwell_landings, sizeof dwell_landings + sizeof dwell_call_sites,
               PROT_NONE);
}

static void write_landings(char *copy, const char *place)
{
    for (size_t at = 0; at < (size_t)GROUP_LANDINGS * LANDING_BYTES; at += LANDING_BYTES)
        arch_write_landing(copy + at, place + at, place + at + sizeof dwell_landings,
                           trampoline_return);
}

/* Several threads may do this at once, since they all write the same code. */
static enum dwell_patch_reason write_group(uint32_t group)
{
    size_t first = (size_t)group * GROUP_LANDINGS, bytes = (size_t)GROUP_LANDINGS * LANDING_BYTES;
    int status;

    /* Sequentially consistent with the store below. */
    if (atomic_load(&is_written[group]))
        return DWELL_PATCH_NONE;
    if ((status = os_protect((uintptr_t)&dwell_call_sites[first], bytes, PROT_READ | PROT_WRITE)) ||
        (status = os_replace_code(dwell_landings[first], bytes, write_landings)))
        return status == -ENOMEM ? DWELL_PATCH_NO_MEMORY : DWELL_PATCH_NO_RIGHT;
    atomic_store(&is_written[group], true);
    return DWELL_PATCH_NONE;
}

enum dwell_patch_reason sites_prepare(void)
{
    size_t buckets = (size_t)1 << BUCKET_BITS;
    uint32_t *numbers;

    trampoline_prepare();
    if (!sites_by_key.buckets) {
        if (!(numbers = os_map((buckets + LANDINGS) * sizeof *numbers)))
            return DWELL_PATCH_NO_MEMORY;
        sites_by_key = (struct hash_table){(void *)numbers, numbers + buckets, BUCKET_BITS};
    }
    return write_group(0);
}

static const struct call_site *run_out(const char *cause)
{
    if (atomic_exchange(&used, UINT32_MAX / 2) < UINT32_MAX / 2)
        message_say("calls from new places are counted but not timed: ", cause, ".", NULL);
    return NULL;
}

static bool ends_signal(uintptr_t address)
{
    const struct module *module = modules_find(address, UINT32_MAX);

    return module && module->is_loaded && module_has_code(module, address, sizeof(uint64_t)) &&
           arch_ends_signal(address);
}

/* Two threads may both add one site, which does no harm. */
const struct call_site *sites_add(const struct call_site *key)
{
    uint32_t index = atomic_load_explicit(&used, memory_order_relaxed);
    enum dwell_patch_reason reason;

    if (index > LANDINGS)
        return NULL;
    index = atomic_fetch_add_explicit(&used, 1, memory_order_relaxed);
    if (index >= LANDINGS)
        return run_out("calls are made from too many places");
    if ((reason = write_group(index / GROUP_LANDINGS)))
        return run_out(dwell_patch_reason_text(reason));
    dwell_call_sites[index] = *key;
    dwell_call_sites[index].ends_signal = ends_signal(key->return_address);
    hash_table_add(&sites_by_key, site_hash(key), index + 1);
    return &dwell_call_sites[index];
}

bool site_is_readable(const struct call_site *site)
{
    /* Pairs with the store in write_group(). */
    return atomic_load(&is_written[(size_t)(site - dwell_call_sites) / GROUP_LANDINGS]);
}
