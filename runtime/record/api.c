/* The functions behind dwell.h: regions, marks and pausing. */
#include "dwell.h"

#include "drain/pause.h"
#include "modules/modules.h"
#include "process/mode.h"
#include "record/hooks.h"
#include "record/mark.h"
#include "record/slow_path.h"
#include "session/session.h"
#include "store/regions.h"

enum { CACHE_ENTRIES = 1024, NUMBER_BITS = 16 };

/* A direct-mapped cache in front of store/regions.h, by the address of the name.
 *
 * Each entry is the address of a name above its number. The number is 0 unless the name is a
 * literal, since other text may change. An entry is one word, so it needs no ordering. A forked
 * child inherits the numbers too. */
static INHERITED _Atomic uint64_t cache[CACHE_ENTRIES];

static void ask_drain(void *name)
{
    session_run_on_drain(regions_add, name);
}

static __attribute__((noinline)) uint32_t find_by_text(const char *name)
{
    uint32_t number = regions_look_up(name);

    if (number == 0) {
        slow_path_run_as_overhead(ask_drain, (char *)name);
        number = regions_look_up(name);
    }
    return number ? number : DWELL_REGION_LIMIT - 1;
}

/* Never returns 0. A new name is in the trace before this returns. */
static uint32_t find_region(const char *name)
{
    _Atomic uint64_t *cached = &cache[(uintptr_t)name % CACHE_ENTRIES];
    uint64_t entry = atomic_load_explicit(cached, memory_order_relaxed);
    bool is_known = entry >> NUMBER_BITS == (uintptr_t)name;
    uint32_t number = is_known ? (uint16_t)entry : 0;

    if (likely(number != 0))
        return number;
    number = find_by_text(name);
    if (!is_known) {
        entry = (uint64_t)(uintptr_t)name << NUMBER_BITS;
        atomic_store_explicit(cached, modules_is_constant((uintptr_t)name) ? entry | number : entry,
                              memory_order_relaxed);
    }
    return number;
}

static void begin_region(const char *name)
{
    if (mode_is_recording() || pause_is_on())
        hooks_region(find_region(name ? name : ""));
}

static void end_region(void)
{
    hooks_region(0);
}

static void switch_on_drain(void *is_paused)
{
    pause_switch(*(bool *)is_paused);
}

static void pause_request(bool is_paused)
{
    if (is_paused != pause_is_on())
        session_run_on_drain(switch_on_drain, &is_paused);
}

static void pause_recording(void)
{
    pause_request(true);
}

static void resume_recording(void)
{
    pause_request(false);
}

EXPORT const struct dwell_runtime_calls dwell_runtime = {begin_region, end_region, mark_record,
                                                         pause_recording, resume_recording};
