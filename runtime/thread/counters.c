#include "thread/counters.h"

#include "process/message.h"
#include "process/mode.h"
#include "ring/pool.h"
#include "thread/threads.h"

enum {
    NUMBERS_MIN = 1 << 16,
    /* A thread takes this many counters at a time, so that they lie in few pages, and no prefetch
     * takes another thread's. */
    GROUP_COUNTERS = 186,
    CHUNK_COUNTERS = DWELL_CHUNK_SLOTS * sizeof(struct dwell_slot) / sizeof(struct dwell_counter),
    /* The countdown of a closed counter. Stubs that come late take it lower still. */
    CLOSED = INT32_MIN / 2,
    /* After a shorter wait, the caches still hold the thread's counters. */
    COLD_WAIT_NS = 100000,
    CACHE_LINE_BYTES = 64,
    SERIAL_MAX = (1 << DWELL_COUNTER_SERIAL_BITS) - 1,
};

static_assert(CHUNK_COUNTERS % GROUP_COUNTERS == 0, "groups fill a chunk");

static INHERITED _Atomic(void *) no_countdowns[NUMBERS_MAX];
THREAD_LOCAL _Atomic(void *) *own_countdowns = no_countdowns;
INHERITED _Atomic uint32_t counters_shared_revocations;
static INHERITED uint32_t number_count;
static INHERITED _Atomic uint32_t last_number;

/* The chunk that groups of counters are being taken from. */
static PER_PROCESS struct {
    struct os_lock lock;
    struct dwell_chunk *chunk;
    uint32_t taken;
} supply;

void counters_prepare(size_t functions)
{
    if (number_count == 0)
        number_count = (uint32_t)MAX(MIN(functions + 1, NUMBERS_MAX), NUMBERS_MIN);
}

uint32_t counters_take_number(void)
{
    uint32_t number = atomic_load_explicit(&last_number, memory_order_relaxed);

    if (number < number_count)
        number = atomic_fetch_add_explicit(&last_number, 1, memory_order_relaxed) + 1;
    return number < number_count ? number : 0;
}

void counters_attach(void)
{
    struct counters *counters = own_writer->counters;

    own_countdowns = counters ? counters->countdowns : no_countdowns;
    own_writer->cannot_count = false;
    if (counters)
        counters->open_count = 0;
}

void counters_create(void)
{
    static INHERITED _Atomic bool has_said;
    size_t table_bytes = os_whole_pages(number_count * sizeof *own_countdowns);
    char *memory = os_map(table_bytes + sizeof(struct counters) +
                          number_count * (sizeof(struct call_stats) + sizeof(uint32_t)));
    struct counters *counters = (void *)(memory + table_bytes);

    if (!memory) {
        own_writer->cannot_count = true;
        if (!atomic_exchange_explicit(&has_said, true, memory_order_relaxed))
            message_say("there is no memory for a thread's counters, so it times every call, "
                        "whatever the budget.",
                        NULL);
        return;
    }
    /* A child must not count in its parent's file, even if it was made by a raw system call. */
    os_try_to_wipe_on_fork(memory, table_bytes);
    counters->countdowns = (void *)memory;
    counters->stats = (void *)(counters + 1);
    counters->listed = (void *)(counters->stats + number_count);
    /* Pairs with the acquire in counters_of(). */
    __atomic_store_n(&own_writer->counters, counters, __ATOMIC_RELEASE);
    counters_attach();
}

static struct counters *counters_of(const struct thread *thread)
{
    /* Pairs with the release in counters_create(). */
    return __atomic_load_n(&thread->writer->counters, __ATOMIC_ACQUIRE);
}

bool counters_are_armed(const struct thread *thread)
{
    const struct counters *counters = counters_of(thread);

    return counters && atomic_load_explicit(&counters->is_armed, memory_order_relaxed);
}

/* A chunk reads as zeros once the session has been parked. */
static bool holds_counters(const struct dwell_chunk *chunk)
{
    return chunk && chunk->header.thread == DWELL_COUNTER_CHUNK;
}

static bool take_group(struct counters *counters)
{
    uint32_t number = 1;

    os_lock(&supply.lock);
    if ((!holds_counters(supply.chunk) || supply.taken == CHUNK_COUNTERS) &&
        (number = pool_take())) {
        supply.chunk = pool_chunk(number);
        supply.chunk->header.thread = DWELL_COUNTER_CHUNK;
        supply.taken = 0;
    }
    if (number) {
        counters->chunk = supply.chunk;
        counters->next = (struct dwell_counter *)supply.chunk->slots + supply.taken;
        counters->end = counters->next + GROUP_COUNTERS;
        supply.taken += GROUP_COUNTERS;
        if (counters->last_serial / GROUP_COUNTERS < PREFETCHED_GROUPS)
            counters->first_groups[counters->last_serial / GROUP_COUNTERS] = counters->next;
    }
    os_unlock(&supply.lock);
    return number != 0;
}

static void list(struct counters *counters, uint32_t number)
{
    /* The exchange keeps a signal handler from listing the number too. Until the store, the drain
     * reads the number 0, which has no countdown. */
    if (!counters->stats[number].is_listed &&
        !__atomic_exchange_n(&counters->stats[number].is_listed, true, __ATOMIC_RELAXED))
        atomic_store(&counters->listed[atomic_fetch_add(&counters->listed_count, 1)], number);
}

static uint64_t countdown_word(uint32_t count, int32_t countdown)
{
    return (uint64_t)(count + (uint32_t)MAX(countdown, 0)) << 32 | (uint32_t)countdown;
}

void counters_provide(struct thread *thread, struct call_stats *stats, uintptr_t address)
{
    struct counters *counters = counters_of(thread);

    if (!stats->counter || stats->counter->thread == 0) {
        if (counters->last_serial == SERIAL_MAX ||
            ((!holds_counters(counters->chunk) || counters->next == counters->end) &&
             !take_group(counters)))
            return;
        stats->counter = counters->next++;
        stats->counter->address = address;
        stats->counter->label = dwell_counter_label(++counters->last_serial, DWELL_SHARE_WHOLE);
        stats->judged_count = 0;
    }
    /* The counter of a thread that has ended passes to the next, closed and with all its calls
     * noted. An open counter never reads 0, as one does whose chunk has been retired. */
    stats->counter->countdown = countdown_word(counter_count(stats->counter), -1);
    stats->counter->thread = thread->serial;
    list(counters, (uint32_t)(stats - counters->stats));
}

void counters_arm(struct counters *counters, uint32_t number, void *countdown, uint32_t revocations)
{
    list(counters, number);
    /* Set before, in case a signal handler jumps away, and after, in case the drain has just
     * cleared it. The release pairs with the exchange in revoke_thread(). */
    atomic_store_explicit(&counters->is_armed, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&counters->countdowns[number], countdown, memory_order_relaxed);
    atomic_store_explicit(&counters->is_armed, true, memory_order_release);
    /* Pairs with the barrier in counters_revoke(): either the drain sees the countdown, or this
     * thread sees the revocation. */
    atomic_signal_fence(memory_order_seq_cst);
    if (counters_revocations(counters) != revocations)
        counters_disarm(counters, number);
}

bool counter_restart(struct dwell_counter *counter, uint32_t countdown, uint32_t calls)
{
    _Atomic uint64_t *word = (_Atomic uint64_t *)&counter->countdown;
    uint64_t old;

    do {
        old = atomic_load_explicit(word, memory_order_relaxed);
        if (old == 0 || (int32_t)old <= CLOSED)
            return false;
    } while (!arch_replace(
        word, old,
        countdown_word(dwell_countdown_count(old) + calls, countdown ? (int32_t)countdown : -1)));
    return true;
}

/* A stub may have loaded the counter's address just before a revocation. Once the counter is
 * closed, that stub goes to the runtime. */
static void close_counter(struct dwell_counter *counter)
{
    uint64_t old = __atomic_load_n(&counter->countdown, __ATOMIC_RELAXED);

    while (!__atomic_compare_exchange_n(&counter->countdown, &old,
                                        countdown_word(dwell_countdown_count(old), CLOSED), false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

static void raise_to(uint32_t *word, uint32_t count)
{
    /* The release is for a reader of the rings file, which finds the note once it sees `noted`. */
    if ((int32_t)(count - __atomic_load_n(word, __ATOMIC_RELAXED)) > 0)
        __atomic_store_n(word, count, __ATOMIC_RELEASE);
}

bool counter_claim(struct dwell_counter *counter, bool has_spot_check,
                   struct dwell_counter_note *note)
{
    uint32_t count = counter_count(counter);
    int32_t calls = (int32_t)(count - __atomic_load_n(&counter->noted, __ATOMIC_RELAXED));

    if (calls <= 0)
        return false;
    *note = dwell_counter_note(counter,
                               (struct dwell_batch){(uint32_t)MIN(calls, DWELL_BATCH_CALLS_MAX),
                                                    dwell_counter_share(counter), has_spot_check},
                               count);
    raise_to(&counter->claimed, count);
    /* If the session was parked during those loads, the drain has noted the calls. */
    atomic_signal_fence(memory_order_seq_cst);
    return __atomic_load_n(&counter->thread, __ATOMIC_RELAXED) != 0;
}

void counter_confirm(struct dwell_counter *counter, const struct dwell_counter_note *note)
{
    raise_to(&counter->noted, (uint32_t)note->from.when +
                                  dwell_batch_unpack(dwell_slot_stack(note->batch.when)).calls);
}

void counter_put(struct thread *thread, struct dwell_counter *counter,
                 const struct dwell_counter_note *note)
{
    /* The second slot first, so that a kill cannot leave the batch without it. */
    slot_store(thread->ring.position + 1, note->from.what, note->from.when);
    ring_put(&thread->ring, note->batch.what, note->batch.when);
    thread->ring.position++;
    counter_confirm(counter, note);
}

/* Returns NULL if the function at this place in the list has no counter now. */
static struct dwell_counter *listed_counter(const struct counters *counters, uint32_t index)
{
    struct dwell_counter *counter = counters->stats[atomic_load(&counters->listed[index])].counter;

    return counter && counter->thread ? counter : NULL;
}

static bool is_ahead_of(const struct dwell_counter *counter, const uint32_t *count)
{
    return counter_count(counter) != __atomic_load_n(count, __ATOMIC_RELAXED);
}

bool counters_have_news(const struct thread *thread)
{
    const struct counters *counters = counters_of(thread);

    for (uint32_t i = 0; counters && i < atomic_load(&counters->listed_count); i++) {
        const struct dwell_counter *counter = listed_counter(counters, i);

        if (counter && is_ahead_of(counter, &counter->claimed))
            return true;
    }
    return false;
}

void counters_disarm_all(struct counters *counters)
{
    for (uint32_t i = 0; i < atomic_load(&counters->listed_count); i++)
        counters_disarm(counters, atomic_load(&counters->listed[i]));
}

bool counters_flush(struct thread *thread, bool is_final, bool (*make_room)(struct thread *thread))
{
    struct counters *counters = counters_of(thread);

    if (counters && is_final)
        counters_disarm_all(counters);
    for (uint32_t i = 0; counters && i < atomic_load(&counters->listed_count); i++) {
        struct dwell_counter *counter = listed_counter(counters, i);
        struct dwell_counter_note note;

        if (counter && is_final)
            close_counter(counter);
        if (!counter || !is_ahead_of(counter, is_final ? &counter->noted : &counter->claimed))
            continue;
        if (!ring_has_room(&thread->ring, COUNTER_NOTE_SLOTS) && !make_room(thread))
            return false;
        if (counter_claim(counter, false, &note))
            counter_put(thread, counter, &note);
    }
    return true;
}

static bool wait_for_room(struct thread *thread)
{
    return thread_make_room(thread, COUNTER_NOTE_SLOTS);
}

void counters_flush_own(struct thread *thread)
{
    counters_flush(thread, false, wait_for_room);
}

static void prefetch(const void *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)start + at, 1, 2);
}

void counters_prefetch(const struct counters *counters, uint64_t wait_ns)
{
    uint32_t count, numbers;

    if (!counters || wait_ns < COLD_WAIT_NS)
        return;
    count = MIN(counters->last_serial, PREFETCHED_GROUPS * GROUP_COUNTERS);
    /* The functions that all threads call tend to have the first numbers. */
    numbers = MIN(atomic_load_explicit(&last_number, memory_order_relaxed), 2 * count);
    prefetch(counters->countdowns, numbers * sizeof *own_countdowns);
    for (uint32_t i = 0; i < count; i += GROUP_COUNTERS)
        prefetch(counters->first_groups[i / GROUP_COUNTERS],
                 MIN(count - i, GROUP_COUNTERS) * sizeof(struct dwell_counter));
}

void counters_unwind(struct counters *counters, uintptr_t stack)
{
    while (counters->open_count > 0 &&
           counters->stats[counters->open_numbers[counters->open_count]].open_stack < stack)
        counters_disarm(counters, counters->open_numbers[counters->open_count--]);
}

static void revoke_thread(struct counters *counters)
{
    /* The exchange pairs with the release in counters_arm(). */
    if (counters && atomic_load(&counters->is_armed) && atomic_exchange(&counters->is_armed, false))
        counters_disarm_all(counters);
}

void counters_revoke(void)
{
    if (number_count == 0)
        return;
    atomic_fetch_add(&counters_shared_revocations, 1);
    /* Pairs with counters_arm(). */
    os_barrier_all_threads();
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        revoke_thread(counters_of(thread));
}

uint32_t counters_revoke_in_turn(uint32_t turns)
{
    static PER_PROCESS uint32_t first_turn;
    uint32_t turn = first_turn++, threads = 0;

    if (pause_is_on()) {
        atomic_fetch_add(&counters_shared_revocations, 1);
        return 0;
    }
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        struct counters *counters = counters_of(thread);

        if (!counters)
            continue;
        threads += atomic_load(&counters->is_armed);
        if (turn++ % turns == 0) {
            atomic_fetch_add(&counters->revocations, 1);
            revoke_thread(counters);
        }
    }
    return threads;
}
