/* Turns the slots of a chunk into steps. take_fast_slots() handles ordinary entries and exits in a
 * tight loop, and stops at any other slot, which take_any_slot() handles. */
#include "common/format/encode/batches.h"
#include "common/format/encode/coroutines.h"
#include "common/format/encode/locks.h"
#include "common/format/encode/origins.h"
#include "common/format/encode/repair.h"
#include "common/format/encode/samples.h"
#include "common/format/encode/steps.h"
#include "common/format/encode/switches.h"
#include "common/format/encode/track.h"
#include "common/format/encode/values.h"
#include "common/format/encode/waits.h"

#include <string.h>

#define FRACTION_MASK ((UINT64_C(1) << DWELL_SCALE_BITS) - 1)

/* Times are derived from the cycle counter, whose rate is not known exactly. So the clock counts as
 * having gone backward only if it did so by more than this. */
enum { BACKWARD_TICKS_MIN = 20000 / DWELL_TICK_NS };

static uint64_t to_ticks(uint64_t ns)
{
    return (ns + DWELL_TICK_NS / 2) / DWELL_TICK_NS;
}

/* Moves the thread's time on to `ns`, and returns by how many ticks. */
static uint64_t pass_time_until(struct dwell_encoder *encoder, uint64_t ns)
{
    struct dwell_track *track = encoder->track;
    uint64_t target = to_ticks(ns);
    uint64_t passed;

    if (track->now == 0) {
        track->now = target;
        encoder->block.start_ns = target * DWELL_TICK_NS;
    }
    encoder->block.backward_steps += target + BACKWARD_TICKS_MIN < track->now;
    passed = target > track->now ? target - track->now : 0;
    track->now += passed;
    steps_open_gap(encoder)->ticks += passed;
    return passed;
}

static void pass_time_of_event(struct dwell_encoder *encoder, struct dwell_slot slot)
{
    uint64_t passed;

    encoder->event_is_untimed = slot.what & DWELL_SLOT_UNTIMED;
    if (encoder->event_is_untimed)
        return;
    encoder->fraction += ((slot.when - encoder->counter) & DWELL_SLOT_TIME_MASK) * encoder->scale;
    encoder->counter = slot.when;
    passed = encoder->fraction >> DWELL_SCALE_BITS;
    encoder->fraction &= FRACTION_MASK;
    encoder->track->now += passed;
    steps_open_gap(encoder)->ticks += passed;
}

static void take_anchor(struct dwell_encoder *encoder, uint64_t value, uint64_t ns)
{
    uint64_t passed = pass_time_until(encoder, ns);

    steps_open_gap(encoder)->parts[DWELL_GAP_TRACER] += passed;
    encoder->counter = value;
    encoder->scale = value >> DWELL_SLOT_TIME_BITS;
    encoder->fraction = FRACTION_MASK / 2;
}

static void take_stall(struct dwell_encoder *encoder, uint64_t ticks, bool is_runnable)
{
    uint64_t *parts = steps_open_gap(encoder)->parts;

    ticks = ticks < parts[DWELL_GAP_TRACER] ? ticks : parts[DWELL_GAP_TRACER];
    parts[DWELL_GAP_TRACER] -= ticks;
    parts[is_runnable ? DWELL_GAP_TRACER_RUNNABLE : DWELL_GAP_TRACER_WAIT] += ticks;
}

static void take_text(struct dwell_encoder *encoder, uint64_t bytes, bool is_last)
{
    size_t length;

    if (encoder->text_bytes < sizeof encoder->text) {
        memcpy(encoder->text + encoder->text_bytes, &bytes, sizeof bytes);
        encoder->text_bytes += sizeof bytes;
    }
    if (!is_last)
        return;
    for (length = 0; length < encoder->text_bytes - 1 && encoder->text[length];)
        length++;
    steps_add(encoder, DWELL_OP_EXTENSION);
    steps_add_extension(encoder, DWELL_EXTENSION_MARK, encoder->text, length);
    encoder->text_bytes = 0;
}

/* A batch takes no time and leaves an open gap open, so the steps around it are what they would be
 * without it. */
static void take_batch(struct dwell_encoder *encoder, uint64_t address, struct dwell_batch batch)
{
    const struct dwell_origin origin = {.address = address, .epoch = encoder->track->epoch};
    uint64_t nested_share =
        batch.outermost_share < DWELL_SHARE_WHOLE ? DWELL_SHARE_WHOLE - batch.outermost_share : 0;
    uint8_t bytes[3 * DWELL_VARINT_BYTES_MAX], *end;

    if (batch.calls == 0)
        return;
    end = dwell_put_varint(bytes, origins_add(encoder, &origin));
    end = dwell_put_varint(end, batch.calls);
    end = dwell_put_varint(end, nested_share << 1 | batch.has_spot_check);
    steps_add_before_gap(encoder, DWELL_OP_EXTENSION);
    steps_add_extension(encoder, DWELL_EXTENSION_BATCH, bytes, (size_t)(end - bytes));
    encoder->block.flags |= DWELL_BLOCK_BATCHES;
    encoder->block.counted_calls += batch.calls;
}

/* The notes that end or switch frames. */
static void take_stack_note(struct dwell_encoder *encoder, struct dwell_slot slot,
                            struct slots ahead)
{
    uint64_t stack = dwell_slot_stack(slot.when);

    switch ((uint16_t)slot.what >> DWELL_SLOT_TAG_SHIFT) {
    case DWELL_NOTE_JUMP:
        switches_before_jump(encoder, slot, ahead);
        repair_jump(encoder, stack, ahead);
        break;
    case DWELL_NOTE_CATCH:
        switches_before_jump(encoder, slot, ahead);
        repair_catch(encoder, stack, ahead);
        break;
    case DWELL_NOTE_SUSPEND:
        switches_suspend(encoder, stack);
        break;
    case DWELL_NOTE_RESUME:
        switches_resume(encoder, stack, dwell_slot_address(slot.what) != 0, ahead);
        break;
    case DWELL_NOTE_LEAVE:
        /* If libc is patched, the calls that are ending the thread have yet to return. */
        encoder->track->began_midway = true;
        repair_abandon(encoder, 0);
        break;
    default:
        break;
    }
}

static void take_note(struct dwell_encoder *encoder, struct dwell_slot slot, struct slots ahead)
{
    uint64_t value = dwell_slot_address(slot.what);
    uint64_t stack = dwell_slot_stack(slot.when);

    switch ((uint16_t)slot.what >> DWELL_SLOT_TAG_SHIFT) {
    case DWELL_NOTE_TIME:
        if (value == 0 || to_ticks(slot.when) > encoder->track->now)
            pass_time_until(encoder, slot.when);
        break;
    case DWELL_NOTE_WAITED:
        waits_place(encoder, to_ticks(slot.when), value % (1 << DWELL_WAIT_CAUSE_BITS),
                    to_ticks(value >> DWELL_WAIT_CAUSE_BITS));
        break;
    case DWELL_NOTE_PAUSED:
        steps_open_gap(encoder)->parts[DWELL_GAP_PAUSED] += to_ticks(slot.when);
        break;
    case DWELL_NOTE_KERNEL_TICKS:
        steps_add(encoder, DWELL_OP_KERNEL_TICKS);
        steps_add_argument(encoder, value);
        steps_add_argument(encoder, slot.when);
        break;
    case DWELL_NOTE_ANCHOR:
        take_anchor(encoder, value, slot.when);
        break;
    case DWELL_NOTE_STALLED:
        take_stall(encoder, to_ticks(slot.when), value != 0);
        break;
    case DWELL_NOTE_EPOCH:
        encoder->track->epoch = (uint32_t)slot.when;
        break;
    case DWELL_NOTE_ALTSTACK:
        encoder->track->altstack = (struct dwell_altstack){value, slot.when};
        break;
    case DWELL_NOTE_UNWOUND:
        repair_add_unwound(encoder, value);
        break;
    case DWELL_NOTE_REOPEN:
        steps_close_gap(encoder);
        repair_reopen(encoder, (struct dwell_slot){slot.when, dwell_slot_when(value, 0)}, false);
        break;
    case DWELL_NOTE_TEXT:
        take_text(encoder, slot.when, value != 0);
        break;
    case DWELL_NOTE_CALLED_BY_BODY:
    case DWELL_NOTE_INLINED_IN_BODY:
        pass_time_of_event(encoder, slot);
        coroutines_begin_body(encoder, slot, ahead);
        break;
    case DWELL_NOTE_COUNTED:
        take_batch(encoder, value, batches_drop_repeats(encoder, dwell_batch_unpack(stack), ahead));
        break;
    case DWELL_NOTE_LOCK:
        pass_time_of_event(encoder, slot);
        locks_take(encoder, slot, ahead);
        break;
    case DWELL_NOTE_SAMPLE:
        samples_take(encoder, value, to_ticks(slot.when), ahead);
        break;
    case DWELL_NOTE_VALUE:
        values_take(encoder, slot, ahead);
        break;
    default:
        break;
    }
}

static void take_any_slot(struct dwell_encoder *encoder, struct slots slots)
{
    /* `what` is read only once, since an interrupted hook may fill its slot at any moment. Pairs
     * with the release in slot_store(). */
    struct dwell_slot slot = {__atomic_load_n(&slots.next->what, __ATOMIC_ACQUIRE), 0};
    struct slots ahead = {slots.next + 1, slots.end};
    uint32_t kind = slot.what & DWELL_SLOT_KIND_MASK;

    if (kind == 0) {
        encoder->failed |= !dwell_buffer_append(&encoder->holes, &slots.next, sizeof(void *));
        return;
    }
    slot.when = slots.next->when;
    if (kind != DWELL_SLOT_NOTE || note_is_timed(slot.what))
        pass_time_of_event(encoder, slot);
    if (kind == DWELL_SLOT_ENTER) {
        repair_enter(encoder, slot, ahead, switches_before_entry(encoder, slot, ahead));
    } else if (kind == DWELL_SLOT_EXIT) {
        if (dwell_slot_address(slot.what) != 0)
            coroutines_end_body(encoder);
        switches_before_exit(encoder, slot, ahead);
        repair_exit(encoder, slot);
    } else if (note_is_timed(slot.what)) {
        take_stack_note(encoder, slot, ahead);
    } else {
        take_note(encoder, slot, ahead);
    }
    encoder->event_is_untimed = false;
}

/* The fast loop takes stack pointers that are closer than this to be on one stack. The result is in
 * the units of a slot's `when`. */
static uint64_t fast_distance(const struct dwell_track *track)
{
    return dwell_slot_when((switches_are_unlikely(track) ? FIBER_STACK_BYTES : NEAR_BYTES) - 16, 0);
}

/* Whether an entry is a little deeper than the top frame, or inlined in it. An inlined call has the
 * same tag, and only then may the stack pointers be equal. */
static inline bool nests_in(struct dwell_slot frame, const struct dwell_slot *top, uint64_t near)
{
    const uint64_t unit = dwell_slot_when(16, 0);
    uint64_t least = (((frame.what ^ top->what) & DWELL_SLOT_TAG_MASK) + unit - 1) & unit;

    return top->when - frame.when - least < near;
}

/* Whether the exit leaves the top frame, which may be a region. Stack pointers are compared because
 * the same call may be open on another stack. */
static inline bool leaves(struct dwell_slot slot, const struct dwell_slot *top, uint64_t near)
{
    return __builtin_expect(
               same_call(slot.what, top->what) && slot.when - top->when + near < 2 * near, 1) ||
           (slot.what != 0 && dwell_slot_address(slot.what) == 0 &&
            dwell_slot_address(top->what) < DWELL_REGION_LIMIT);
}

/* The fast loop never exits a frame at or below this depth. Those exits must lower block.min_depth,
 * or end the unwound frames along with the call that they made. */
static uint32_t fast_depth_min(const struct dwell_encoder *encoder)
{
    uint32_t unwound_call = encoder->track->unwound_depth ? encoder->track->unwound_depth + 1 : 0;

    return unwound_call > encoder->block.min_depth ? unwound_call : encoder->block.min_depth;
}

static inline void add_fast_gap(struct dwell_encoder *encoder, uint64_t ticks)
{
    *(struct dwell_gap *)((char *)encoder->gaps.data + encoder->gaps.bytes) =
        (struct dwell_gap){.ticks = ticks};
    encoder->gaps.bytes += sizeof(struct dwell_gap);
}

/* Returns false unless the slot is a value that is a number. */
static inline bool add_fast_value(struct dwell_encoder *encoder, struct dwell_slot slot)
{
    struct dwell_buffer *args = &encoder->streams[DWELL_STREAM_ARGS];
    struct dwell_value_note note = dwell_value_note_unpack(slot);
    uint8_t *start = args->data;

    if (!slot_is_note(slot.what & ~(uint64_t)DWELL_SLOT_UNTIMED, DWELL_NOTE_VALUE) ||
        note.form != DWELL_FORM_NUMBER || args->capacity - args->bytes < VALUE_NUMBER_BYTES_MAX)
        return false;
    args->bytes = (size_t)(values_put(start + args->bytes, note) - start);
    return true;
}

static inline void count_fast_steps(struct dwell_encoder *encoder, uint32_t steps, uint32_t values,
                                    uint32_t depth)
{
    uint32_t events = steps - encoder->block.steps - values;

    /* Entries plus exits make the events, and entries minus exits the change of depth. */
    encoder->block.calls += (events + depth - encoder->track->depth) / 2;
    encoder->block.events += events;
    encoder->block.steps = steps;
    encoder->track->depth = depth;
}

/* Returns false if the slot after an entry is no site, as for a hook beside patched code. */
static inline bool add_site_to_key(const struct dwell_slot *slot, uint64_t *key)
{
    /* A hook may be filling the slot just now. Pairs with the release in slot_store(). */
    uint64_t what = __atomic_load_n(&slot->what, __ATOMIC_ACQUIRE);

    if (__builtin_expect(!slot_is_note(what, DWELL_NOTE_SITE), 0))
        return false;
    *key += origin_site_key(dwell_slot_address(what), slot->when);
    return true;
}

/* With one stack, the sentinel is placed just above the latest outermost call, so that the next
 * outermost call nests in it and stays in the loop. */
static inline void place_sentinel(struct dwell_track *track, uint64_t near)
{
    if (!track->stacks.are_many)
        track_frames(track)[0].when = dwell_slot_when(track->stacks.outermost, 0) + near / 2;
}

/* Takes slots for as long as each is the entry of a known function or the exit of the top frame. */
static inline __attribute__((always_inline)) const struct dwell_slot *
take_fast_slots(struct dwell_encoder *restrict encoder, struct slots slots, bool has_sites,
                bool has_values)
{
    struct dwell_track *restrict track = encoder->track;
    const struct dwell_slot *next = slots.next;
    struct dwell_slot *const frames = track_frames(track);
    struct dwell_slot *top = frames + track->depth;
    const struct dwell_slot *const bottom = frames + fast_depth_min(encoder);
    uint16_t *const ops = encoder->streams[DWELL_STREAM_OPS].data;
    uint8_t *const ticks = encoder->streams[DWELL_STREAM_TICKS].data;
    struct index_entry *const index = encoder->index.data;
    const size_t mask = index_mask(encoder);
    const uint64_t epoch_key = origin_key(0, 0, 0, track->epoch), scale = encoder->scale;
    const uint64_t near = fast_distance(track);
    const uint64_t near_exit = track->stacks.are_copied ? dwell_slot_when(16, 0) : near;
    uint64_t counter = encoder->counter, fraction = encoder->fraction, now = track->now;
    size_t step = encoder->block.steps, values = 0;

    place_sentinel(track, near);
    for (; next < slots.end; next++, step++) {
        /* Pairs with the release in slot_store(). */
        struct dwell_slot slot = {__atomic_load_n(&next->what, __ATOMIC_ACQUIRE), next->when};
        uint64_t passed;

        /* An empty slot has neither bit of the kind, and a note has both. */
        if (!(slot.what & DWELL_SLOT_ENTER)) {
            if (__builtin_expect(!leaves(slot, top, near_exit) || top <= bottom, 0))
                break;
            top--;
            ops[step] = DWELL_OP_EXIT;
        } else if (has_values && slot.what & DWELL_SLOT_EXIT && add_fast_value(encoder, slot)) {
            ops[step] = DWELL_OP_EXTENSION;
            ticks[step] = 0;
            values++;
            continue;
        } else {
            uint64_t key = dwell_slot_address(slot.what) + epoch_key;
            const struct index_entry *entry;
            struct dwell_slot frame = {slot.what, slot.when & ~(uint64_t)DWELL_SLOT_TIME_MASK};

            if (__builtin_expect(slot.what & DWELL_SLOT_EXIT, 0))
                break;
            if (__builtin_expect(!nests_in(frame, top, near), 0)) {
                if (dwell_slot_address(slot.what) >= DWELL_REGION_LIMIT || top == frames)
                    break;
                frame = frame_of_region(top, dwell_slot_address(slot.what));
                frame.when &= ~(uint64_t)DWELL_SLOT_TIME_MASK;
            }
            if (has_sites && next + 1 == slots.end)
                break;

            bool has_site = has_sites && add_site_to_key(next + 1, &key);
            entry = index_find(index, mask, key);
            if (__builtin_expect(entry->key != key || entry->origin >= ORIGINS_NARROW, 0))
                break;
            next += has_site;
            top++;
            top->what = frame.what;
            top->when = frame.when | entry->origin;
            ops[step] = (uint16_t)(DWELL_OP_ENTER + entry->origin);
        }
        if (slot.what & DWELL_SLOT_UNTIMED) {
            ticks[step] = DWELL_TICKS_UNTIMED;
            continue;
        }
        fraction += ((slot.when - counter) & DWELL_SLOT_TIME_MASK) * scale;
        counter = slot.when;
        passed = fraction >> DWELL_SCALE_BITS;
        fraction &= FRACTION_MASK;
        now += passed;
        ticks[step] = (uint8_t)passed;
        if (__builtin_expect(passed >= DWELL_TICKS_UNTIMED, 0)) {
            ticks[step] = DWELL_TICKS_GAP;
            add_fast_gap(encoder, passed);
        }
    }
    frames[0].when = UINT64_MAX;
    count_fast_steps(encoder, (uint32_t)step, (uint32_t)values, (uint32_t)(top - frames));
    encoder->counter = counter;
    encoder->fraction = fraction;
    track->now = now;
    return next;
}

/* Not inlined, so that each of these loops has all the registers. */
static __attribute__((noinline)) const struct dwell_slot *
take_fast_calls(struct dwell_encoder *encoder, struct slots slots)
{
    return take_fast_slots(encoder, slots, false, false);
}

static __attribute__((noinline)) const struct dwell_slot *
take_fast_calls_with_sites(struct dwell_encoder *encoder, struct slots slots)
{
    return take_fast_slots(encoder, slots, true, false);
}

static __attribute__((noinline)) const struct dwell_slot *
take_fast_calls_with_values(struct dwell_encoder *encoder, struct slots slots)
{
    return take_fast_slots(encoder, slots, encoder->block.flags & DWELL_BLOCK_SITES, true);
}

static void take_slots(struct dwell_encoder *encoder, struct slots slots)
{
    while (slots.next < slots.end) {
        size_t left = (size_t)(slots.end - slots.next);

        if (!steps_reserve(encoder, left + 2) || !track_reserve(encoder->track, left)) {
            encoder->failed = true;
            return;
        }
        if (!encoder->gap_is_open) {
            slots.next = encoder->block.flags & DWELL_BLOCK_VALUES
                             ? take_fast_calls_with_values(encoder, slots)
                         : encoder->block.flags & DWELL_BLOCK_SITES
                             ? take_fast_calls_with_sites(encoder, slots)
                             : take_fast_calls(encoder, slots);
        }
        if (slots.next < slots.end) {
            take_any_slot(encoder, slots);
            slots.next++;
        }
    }
}

void dwell_encoder_add(struct dwell_encoder *encoder, const struct dwell_chunk_header *header,
                       const struct dwell_slot *slots, uint32_t slot_count)
{
    struct dwell_block *block = &encoder->block;

    block->thread = header->thread;
    block->tid = header->tid;
    block->next_chunk = header->number + 1;
    block->cost = header->cost;
    memcpy(block->thread_name, header->thread_name, sizeof block->thread_name);
    encoder->has_looked_for_switch = false;
    take_slots(encoder, (struct slots){slots, slots + slot_count});
}

void dwell_encoder_add_blocked_time(struct dwell_encoder *encoder,
                                    const struct dwell_chunk_header *header)
{
    const struct dwell_slot notes[] = {
        {dwell_note_what(DWELL_NOTE_TIME, 0), header->seen_ns},
        {dwell_note_what(DWELL_NOTE_WAITED, 0), header->seen_wait_ns},
    };

    if (encoder->track->now != 0 && to_ticks(header->seen_ns) > encoder->track->now)
        take_slots(encoder, (struct slots){notes, notes + 2});
}
