/* Turns a call of a hook into an event, as the mode says (process/mode.h). The common modes are
 * inlined in the hooks, and all others go through record_in_any_mode(). */
#include "record/hooks.h"

#include "clock/clock.h"
#include "filter/cache.h"
#include "modules/coroutines.h"
#include "process/mode.h"
#include "process/settings.h"
#include "record/append.h"
#include "record/event.h"
#include "record/exclusion.h"
#include "record/paused_calls.h"
#include "record/unwind.h"
#include "store/loss.h"
#include "thread/counters.h"
#include "thread/writer.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { EARLY_CALLS_MAX = 512 };

/* Calls made before the runtime could start, while the process has one thread. */
static INHERITED struct {
    struct early_call {
        enum dwell_slot_kind kind;
        uintptr_t address, caller, stack, hook;
    } calls[EARLY_CALLS_MAX];
    size_t count;
} early;

static INHERITED uintptr_t (*find_real_caller)(uintptr_t caller);

void hooks_set_real_caller(uintptr_t (*find)(uintptr_t caller))
{
    find_real_caller = find;
}

/* `site` is the return address that is noted if `has_sites`. */
ALWAYS_INLINE struct event call_event(enum dwell_slot_kind kind, uintptr_t address,
                                      uintptr_t caller, uintptr_t stack, uintptr_t hook,
                                      uintptr_t site, bool has_sites)
{
    bool has_site = has_sites && kind == DWELL_SLOT_ENTER;

    return (struct event){dwell_call_what(kind, address, caller), stack,
                          has_site ? dwell_note_what(DWELL_NOTE_SITE, site) : 0,
                          has_site ? hook : 0};
}

/* Puts a function in the filter cache, and returns what to do with this call of it. */
static enum action decide_action(uintptr_t address)
{
    if (exclusion_applies(address)) {
        filter_cache_set(address, ACTION_SKIP);
        return ACTION_SKIP;
    }
    /* Without clocks, only a function's first call is timed. */
    filter_cache_set(address, settings.clock == DWELL_CLOCK_NONE ? ACTION_COUNT : ACTION_TIME);
    return ACTION_TIME;
}

/* If this entry comes from a coroutine's body that has no hooks, notes that body first. The
 * function entered is either inlined in the body or called by it. */
static void note_coroutine_body(uintptr_t address, uintptr_t caller, uintptr_t stack,
                                uintptr_t hook)
{
    uintptr_t enclosing = coroutines_find_body(hook);
    uintptr_t body = enclosing ? enclosing : coroutines_find_body(caller);
    enum dwell_note note = enclosing ? DWELL_NOTE_INLINED_IN_BODY : DWELL_NOTE_CALLED_BY_BODY;

    if (body && body != address && !exclusion_applies(body))
        append_event((struct event){dwell_note_what(note, body), stack, 0, 0}, clock_counter(),
                     true);
}

static void record_generally(uintptr_t address, uintptr_t caller, uintptr_t stack, uintptr_t hook,
                             enum dwell_slot_kind kind, uintptr_t site)
{
    struct event event = call_event(kind, address, caller, stack, hook, site,
                                    site || settings.features & DWELL_FEATURE_CALL_SITES);
    uint64_t action = filter_cache ? filter_cache_peek(address) : ACTION_TIME;

    if (event.site && !site)
        event.site = dwell_note_what(DWELL_NOTE_SITE, find_real_caller(caller));
    if (kind == DWELL_SLOT_ENTER && coroutines_exist())
        note_coroutine_body(address, caller, stack, hook);
    if (action >= ACTION_UNKNOWN)
        action = decide_action(address);
    if (action == ACTION_SKIP)
        return;
    if (settings.features & DWELL_FEATURE_UNWIND && unwind_takes_event(&event))
        return;
    if (action == ACTION_COUNT && own_writer->untimed_action == ACTION_COUNT)
        append_event(event, 0, false);
    else
        append_event(event, clock_counter(), true);
}

/* Starts the runtime, or saves the call for later if it is too early. Returns whether the runtime
 * has started. */
static bool start_or_save_call(enum dwell_slot_kind kind, uintptr_t address, uintptr_t caller,
                               uintptr_t stack, uintptr_t hook)
{
    if (runtime_can_start()) {
        runtime_start();
        return current_mode() != HOOKS_UNSTARTED;
    }
    if (early.count < EARLY_CALLS_MAX)
        early.calls[early.count] = (struct early_call){kind, address, caller, stack, hook};
    early.count++;
    return false;
}

static __attribute__((noinline)) void record_in_any_mode(uintptr_t address, uintptr_t caller,
                                                         uintptr_t stack, uintptr_t hook,
                                                         enum dwell_slot_kind kind, uintptr_t site)
{
    if (current_mode() == HOOKS_UNSTARTED &&
        !start_or_save_call(kind, address, caller, stack, hook))
        return;
    if (mode_is_recording())
        record_generally(address, caller, stack, hook, kind, site);
    else if (current_mode() == HOOKS_PAUSED)
        paused_calls_track(dwell_call_what(kind, address, caller), stack);
    else if (current_mode() == HOOKS_STOPPED)
        loss_count_event();
}

/* Records an event of a probe: see drain/overlap.h. */
static __attribute__((noinline)) void append_fenced(uint64_t what, uintptr_t stack, uint64_t site,
                                                    uintptr_t hook)
{
    own_writer->probe_events--;
    arch_fence();
    append_event((struct event){what, stack, site, hook}, arch_counter(), true);
    arch_fence();
}

ALWAYS_INLINE void append_timed(struct event event)
{
    if (unlikely(own_writer->probe_events > 0))
        append_fenced(event.what, event.stack, event.site, event.hook);
    else
        append_event(event, arch_counter(), true);
}

/* Every way out is a tail call, so that no path pays for saving registers. `site` is 0, unless it
 * is to be noted in any mode. */
ALWAYS_INLINE void record(enum dwell_slot_kind kind, uintptr_t address, uintptr_t caller,
                          uintptr_t stack, uintptr_t hook, uintptr_t site)
{
    struct event event = call_event(kind, address, caller, stack, hook, site, site != 0);
    enum hook_mode now = current_mode();

    if (likely(now == HOOKS_PLAIN)) {
        append_timed(event);
    } else if (now == HOOKS_FILTERED) {
        uint64_t action = filter_cache_peek(address);

        if (action == ACTION_SKIP)
            return;
        if (likely(action == ACTION_COUNT && own_writer->untimed_action == ACTION_COUNT))
            append_event(event, 0, false);
        else if (action < ACTION_UNKNOWN)
            append_timed(event);
        else
            record_in_any_mode(address, caller, stack, hook, kind, site);
    } else if (now == HOOKS_PAUSED) {
        paused_calls_track(event.what, stack);
    } else if (now == HOOKS_SITES) {
        append_timed(call_event(kind, address, caller, stack, hook, site ? site : caller, true));
    } else {
        record_in_any_mode(address, caller, stack, hook, kind, site);
    }
}

__attribute__((aligned(64))) void __cyg_profile_func_enter(void *function, void *caller)
{
    record(DWELL_SLOT_ENTER, (uintptr_t)function, (uintptr_t)caller,
           (uintptr_t)__builtin_dwarf_cfa(), (uintptr_t)__builtin_return_address(0), 0);
}

__attribute__((aligned(64))) void __cyg_profile_func_exit(void *function, void *caller)
{
    record(DWELL_SLOT_EXIT, (uintptr_t)function, (uintptr_t)caller,
           (uintptr_t)__builtin_dwarf_cfa(), 0, 0);
}

void hooks_enter(uintptr_t address, uintptr_t caller, uintptr_t stack, uintptr_t hook)
{
    record(DWELL_SLOT_ENTER, address, caller, stack, hook, 0);
}

void hooks_enter_from(uintptr_t address, uintptr_t caller, uintptr_t stack, uintptr_t hook,
                      uintptr_t site)
{
    if (!site)
        __builtin_unreachable();
    record(DWELL_SLOT_ENTER, address, caller, stack, hook, site);
}

void hooks_exit(uintptr_t address, uintptr_t caller, uintptr_t stack)
{
    record(DWELL_SLOT_EXIT, address, caller, stack, 0, 0);
}

void hooks_region(uint32_t number)
{
    struct event event = call_event(number ? DWELL_SLOT_ENTER : DWELL_SLOT_EXIT, number, 0,
                                    DWELL_REGION_STACK, 0, 0, false);

    if (mode_is_recording() && clock_has_cycle_counter)
        append_timed(event);
    else if (mode_is_recording())
        append_event(event, clock_counter(), true);
    else if (current_mode() == HOOKS_PAUSED)
        paused_calls_track(event.what, event.stack);
}

void hooks_note(enum dwell_note note, uintptr_t stack)
{
    if (current_mode() == HOOKS_UNSTARTED || !own_thread)
        return;
    if (note != DWELL_NOTE_SUSPEND && note != DWELL_NOTE_RESUME &&
        stack > own_writer->outermost_stack)
        own_writer->outermost_stack = 0;
    if ((note == DWELL_NOTE_JUMP || note == DWELL_NOTE_CATCH) && own_writer->counters)
        counters_unwind(own_writer->counters, stack & ~(uintptr_t)15);
    if (mode_is_recording() ||
        (current_mode() == HOOKS_PAUSED && !paused_calls_absorb_note(note, stack)))
        append_event((struct event){dwell_note_what(note, 0), stack & ~(uintptr_t)15, 0, 0},
                     clock_counter(), true);
}

/* These are not inlined, because a compiler may reuse the address of a thread-local variable across
 * the switch, after which this may be another thread. */
__attribute__((noinline)) const void *hooks_note_suspend(uintptr_t stack)
{
    hooks_note(DWELL_NOTE_SUSPEND, stack);
    return own_thread;
}

__attribute__((noinline)) void hooks_note_resume(uintptr_t stack, const void *thread)
{
    /* A fiber from another thread brings its open calls along. hooks_note() would drop the note if
     * this thread has made no calls yet. */
    if (thread && thread != own_thread && mode_is_recording())
        append_event(
            (struct event){dwell_note_what(DWELL_NOTE_RESUME, 1), stack & ~(uintptr_t)15, 0, 0},
            clock_counter(), true);
    else
        hooks_note(DWELL_NOTE_RESUME, stack);
}

void hooks_replay_early_calls(void)
{
    for (size_t i = 0; i < MIN(early.count, EARLY_CALLS_MAX); i++)
        record_in_any_mode(early.calls[i].address, early.calls[i].caller, early.calls[i].stack,
                           early.calls[i].hook, early.calls[i].kind, 0);
    if (early.count > EARLY_CALLS_MAX)
        loss_note(DWELL_LOSS_EARLY, early.count - EARLY_CALLS_MAX);
}

/* Called through pointers, as a program calls them through its PLT. */
static void (*const volatile enter_hook)(void *, void *) = __cyg_profile_func_enter;
static void (*const volatile exit_hook)(void *, void *) = __cyg_profile_func_exit;

void hooks_call_empty_function(void)
{
    enter_hook((void *)hooks_call_empty_function, __builtin_return_address(0));
    exit_hook((void *)hooks_call_empty_function, __builtin_return_address(0));
    atomic_signal_fence(memory_order_seq_cst);
}
