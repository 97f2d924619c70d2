#include "trampoline/sites.h"

#include "arch/code.h"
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
static bool write_group(uint32_t group)
{
    size_t first = (size_t)group * GROUP_LANDINGS;

    /* Sequentially consistent with the store below. */
    if (atomic_load(&is_written[group]))
        return true;
    if (os_protect((uintptr_t)&dwell_call_sites[first], (size_t)GROUP_LANDINGS * LANDING_BYTES,
                   PROT_READ | PROT_WRITE) < 0 ||
        !os_replace_code(dwell_landings[first], (size_t)GROUP_LANDINGS * LANDING_BYTES,
                         write_landings))
        return false;
    atomic_store(&is_written[group], true);
    return true;
}

bool sites_prepare(void)
{
    trampoline_prepare();
    if (!sites_by_key.next)
        sites_by_key =
            (struct hash_table){os_map(sizeof *sites_by_key.buckets << BUCKET_BITS),
                                os_map(sizeof *sites_by_key.next * LANDINGS), BUCKET_BITS};
    return sites_by_key.buckets && sites_by_key.next && write_group(0);
}

static const struct call_site *run_out(void)
{
    if (atomic_exchange(&used, UINT32_MAX / 2) < UINT32_MAX / 2)
        message_say("calls are made from too many places; those from new ones are counted but not "
                    "timed.",
                    NULL);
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

    if (index > LANDINGS)
        return NULL;
    index = atomic_fetch_add_explicit(&used, 1, memory_order_relaxed);
    if (index >= LANDINGS || !write_group(index / GROUP_LANDINGS))
        return run_out();
    dwell_call_sites[index] = *key;
    dwell_call_sites[index].ends_signal = ends_signal(key->return_address);
    hash_table_add(&sites_by_key, site_hash(key), index + 1);
    return &dwell_call_sites[index];
}
