#include "record/hooks.h"

#include "modules/coroutines.h"
#include "process/session.h"
#include "process/settings.h"
#include "record/paused_calls.h"
#include "record/unwind.h"
#include "record/verdicts.h"
#include "record/visit.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { EARLY_CALLS_MAX = 512, LOST_BATCH = 256 };

/* It needs no relocation, so even an ifunc resolver can test it. A change is followed by
 * rings_alert(), which orders it. */
static _Atomic uint8_t mode;

static struct {
    struct {
        enum dwell_slot_kind kind;
        uintptr_t address, caller, stack, hook;
    } calls[EARLY_CALLS_MAX];
    size_t count;
} early;

static enum hook_mode current_mode(void)
{
    return atomic_load_explicit(&mode, memory_order_relaxed);
}

void hooks_set_mode(enum hook_mode wanted)
{
    uint8_t old = current_mode();

    while (old != HOOKS_STOPPED && !atomic_compare_exchange_weak(&mode, &old, (uint8_t)wanted))
        continue;
}

enum hook_mode hooks_recording_mode(void)
{
    bool has_sites = settings.features & DWELL_FEATURE_CALL_SITES;

    if (!clock_has_cycle_counter || settings.features & DWELL_FEATURE_UNWIND ||
        (has_sites && verdicts) || coroutines_exist())
        return HOOKS_GENERAL;
    if (has_sites)
        return HOOKS_SITES;
    return verdicts ? HOOKS_VERDICTS : HOOKS_PLAIN;
}

bool hooks_are_recording(void)
{
    return current_mode() >= HOOKS_PLAIN && current_mode() <= HOOKS_GENERAL;
}

/* In batches, or threads would fight over the count. The first of each is counted at once. */
void hooks_count_lost(void)
{
    static THREAD_LOCAL uint32_t seen;

    if (seen++ % LOST_BATCH == 0)
        session_count_lost(seen == 1 ? 1 : LOST_BATCH);
}

ALWAYS_INLINE struct event call_event(enum dwell_slot_kind kind, uintptr_t address,
                                      uintptr_t caller, uintptr_t stack, uintptr_t hook,
                                      bool has_sites)
{
    bool has_site = has_sites && kind == DWELL_SLOT_ENTER;

    return (struct event){dwell_call_what(kind, address, caller), stack,
                          has_site ? dwell_note_what(DWELL_NOTE_SITE, caller) : 0,
                          has_site ? hook : 0};
}

static void record_generally(uintptr_t address, uintptr_t caller, uintptr_t stack, uintptr_t hook,
                             enum dwell_slot_kind kind)
{
    struct event event = call_event(kind, address, caller, stack, hook,
                                    settings.features & DWELL_FEATURE_CALL_SITES);
    uint64_t verdict = verdicts ? verdict_peek(address) : VERDICT_TIMED;

    if (kind == DWELL_SLOT_ENTER && coroutines_exist())
        coroutines_note_body(address, caller, stack, hook);
    if (verdict >= VERDICT_UNKNOWN)
        verdict = verdict_decide(address);
    if (verdict == VERDICT_EXCLUDED)
        return;
    if (settings.features & DWELL_FEATURE_UNWIND && unwind_takes_event(&event))
        return;
    if (verdict == VERDICT_UNTIMED && own_writer->untimed_verdict == VERDICT_UNTIMED)
        writer_append(event, 0, false);
    else
        writer_append(event, clock_counter(), true);
}

/* Returns whether recording has begun. */
static bool start_or_save_call(enum dwell_slot_kind kind, uintptr_t address, uintptr_t caller,
                               uintptr_t stack, uintptr_t hook)
{
    if (session_can_start()) {
        session_start();
        return current_mode() != HOOKS_UNSTARTED;
    }
    if (early.count < EARLY_CALLS_MAX) {
        early.calls[early.count].kind = kind;
        early.calls[early.count].address = address;
        early.calls[early.count].caller = caller;
        early.calls[early.count].stack = stack;
        early.calls[early.count].hook = hook;
    }
    early.count++;
    return false;
}

static __attribute__((noinline)) void record_in_any_mode(uintptr_t address, uintptr_t caller,
                                                         uintptr_t stack, uintptr_t hook,
                                                         enum dwell_slot_kind kind)
{
    if (current_mode() == HOOKS_UNSTARTED &&
        !start_or_save_call(kind, address, caller, stack, hook))
        return;
    if (hooks_are_recording())
        record_generally(address, caller, stack, hook, kind);
    else if (current_mode() == HOOKS_PAUSED)
        paused_calls_track(dwell_call_what(kind, address, caller), stack);
    else if (current_mode() == HOOKS_STOPPED)
        hooks_count_lost();
}

static __attribute__((noinline)) void append_fenced(uint64_t what, uintptr_t stack, uint64_t site,
                                                    uintptr_t hook)
{
    own_writer->probe_events--;
    arch_fence();
    writer_append((struct event){what, stack, site, hook}, arch_counter(), true);
    arch_fence();
}

ALWAYS_INLINE void append_timed(struct event event)
{
    if (unlikely(own_writer->probe_events > 0))
        append_fenced(event.what, event.stack, event.site, event.hook);
    else
        writer_append(event, arch_counter(), true);
}

/* Every way out is a tail call, so that no path pays for saving registers. */
ALWAYS_INLINE void record(enum dwell_slot_kind kind, uintptr_t address, uintptr_t caller,
                          uintptr_t stack, uintptr_t hook)
{
    struct event event = call_event(kind, address, caller, stack, hook, false);
    enum hook_mode now = current_mode();

    if (likely(now == HOOKS_PLAIN)) {
        append_timed(event);
    } else if (now == HOOKS_VERDICTS) {
        uint64_t verdict = verdict_peek(address);

        if (verdict == VERDICT_EXCLUDED)
            return;
        if (likely(verdict == VERDICT_UNTIMED && own_writer->untimed_verdict == VERDICT_UNTIMED))
            writer_append(event, 0, false);
        else if (verdict < VERDICT_UNKNOWN)
            append_timed(event);
        else
            record_in_any_mode(address, caller, stack, hook, kind);
    } else if (now == HOOKS_PAUSED) {
        paused_calls_track(event.what, stack);
    } else if (now == HOOKS_SITES) {
        append_timed(call_event(kind, address, caller, stack, hook, true));
    } else {
        record_in_any_mode(address, caller, stack, hook, kind);
    }
}

__attribute__((aligned(64))) void __cyg_profile_func_enter(void *function, void *caller)
{
    record(DWELL_SLOT_ENTER, (uintptr_t)function, (uintptr_t)caller,
           (uintptr_t)__builtin_dwarf_cfa(), (uintptr_t)__builtin_return_address(0));
}

__attribute__((aligned(64))) void __cyg_profile_func_exit(void *function, void *caller)
{
    record(DWELL_SLOT_EXIT, (uintptr_t)function, (uintptr_t)caller,
           (uintptr_t)__builtin_dwarf_cfa(), 0);
}

void hooks_enter(uintptr_t address, uintptr_t caller, uintptr_t stack, uintptr_t hook)
{
    record(DWELL_SLOT_ENTER, address, caller, stack, hook);
}

void hooks_exit(uintptr_t address, uintptr_t caller, uintptr_t stack)
{
    record(DWELL_SLOT_EXIT, address, caller, stack, 0);
}

void hooks_region(uint32_t number)
{
    struct event event = call_event(number ? DWELL_SLOT_ENTER : DWELL_SLOT_EXIT, number, 0,
                                    DWELL_REGION_STACK, 0, false);

    if (hooks_are_recording() && clock_has_cycle_counter)
        append_timed(event);
    else if (hooks_are_recording())
        writer_append(event, clock_counter(), true);
    else if (current_mode() == HOOKS_PAUSED)
        paused_calls_track(event.what, event.stack);
}

void hooks_note(enum dwell_note note, uintptr_t stack)
{
    if (current_mode() == HOOKS_UNSTARTED || !own_ring)
        return;
    if (note != DWELL_NOTE_SUSPEND && note != DWELL_NOTE_RESUME &&
        stack > own_writer->outermost_stack)
        own_writer->outermost_stack = 0;
    if (hooks_are_recording() ||
        (current_mode() == HOOKS_PAUSED && !paused_calls_absorb_note(note, stack)))
        writer_append((struct event){dwell_note_what(note, 0), stack & ~(uintptr_t)15, 0, 0},
                      clock_counter(), true);
}

void hooks_replay_early_calls(void)
{
    for (size_t i = 0; i < MIN(early.count, EARLY_CALLS_MAX); i++)
        record_in_any_mode(early.calls[i].address, early.calls[i].caller, early.calls[i].stack,
                           early.calls[i].hook, early.calls[i].kind);
    if (early.count > EARLY_CALLS_MAX)
        session_note_loss(DWELL_LOSS_EARLY, early.count - EARLY_CALLS_MAX);
}
