#include "thread/counters.h"

#include "ring/pool.h"
#include "thread/threads.h"

enum {
    NUMBERS_MIN = 1 << 16,
    NUMBERS_MAX = 1 << 18,
    /* A thread takes this many counters at a time, so that it shares no cache line. */
    GROUP_COUNTERS = 6,
    CHUNK_COUNTERS = DWELL_CHUNK_SLOTS * sizeof(struct dwell_slot) / sizeof(struct dwell_counter),
};

static_assert(CHUNK_COUNTERS % GROUP_COUNTERS == 0, "groups fill a chunk");

static INHERITED _Atomic(void *) no_countdowns[NUMBERS_MAX];
THREAD_LOCAL _Atomic(void *) *own_countdowns = no_countdowns;
INHERITED _Atomic uint32_t counters_revocations;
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
    if (counters)
        counters->open_count = 0;
}

void counters_create(void)
{
    size_t table_bytes = os_whole_pages(number_count * sizeof *own_countdowns);
    char *memory = os_map(table_bytes + sizeof(struct counters) +
                          number_count * (sizeof(struct call_stats) + sizeof(uint32_t)));
    struct counters *counters = (void *)(memory + table_bytes);

    if (!memory)
        return;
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

void counters_provide(struct thread *thread, struct call_stats *stats, uintptr_t address)
{
    struct counters *counters = counters_of(thread);

    /* The counter of a thread that has ended passes to the next, with all its calls noted. */
    if (!stats->counter || stats->counter->thread == 0) {
        if ((!holds_counters(counters->chunk) || counters->next == counters->end) &&
            !take_group(counters))
            return;
        stats->counter = counters->next++;
        stats->counter->address = address;
        stats->counter->outermost_share = DWELL_SHARE_WHOLE;
        stats->judged_count = 0;
    }
    stats->counter->thread = thread->serial;
    list(counters, (uint32_t)(stats - counters->stats));
}

void counters_arm(struct counters *counters, uint32_t number, void *countdown, uint32_t revocations)
{
    list(counters, number);
    atomic_store_explicit(&counters->countdowns[number], countdown, memory_order_relaxed);
    /* Pairs with the barrier in counters_revoke(): either the drain sees the countdown, or this
     * thread sees the revocation. */
    atomic_signal_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&counters_revocations, memory_order_relaxed) != revocations)
        counters_disarm(counters, number);
}

uint32_t counter_claim(struct dwell_counter *counter)
{
    uint32_t claimed = __atomic_load_n(&counter->claimed, __ATOMIC_RELAXED), count;

    do {
        atomic_signal_fence(memory_order_seq_cst);
        count = dwell_countdown_count(__atomic_load_n(&counter->countdown, __ATOMIC_RELAXED));
    } while (count != claimed &&
             !__atomic_compare_exchange_n(&counter->claimed, &claimed, count, false,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return count - claimed;
}

static bool flush_counter(struct thread *thread, struct dwell_counter *counter, bool is_final,
                          bool (*make_room)(struct thread *thread))
{
    uint32_t count = dwell_countdown_count(__atomic_load_n(&counter->countdown, __ATOMIC_RELAXED));
    struct dwell_batch batch = {.outermost_share = counter->outermost_share};

    if (count == __atomic_load_n(is_final ? &counter->noted : &counter->claimed, __ATOMIC_RELAXED))
        return true;
    if (!ring_has_room(&thread->ring, 1) && !make_room(thread))
        return false;
    batch.calls = counter_claim(counter);
    if (is_final)
        batch.calls = __atomic_load_n(&counter->claimed, __ATOMIC_RELAXED) -
                      __atomic_load_n(&counter->noted, __ATOMIC_RELAXED);
    ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_COUNTED, counter->address),
             dwell_slot_when(dwell_batch_pack(batch), 0));
    /* Comes after the note, for a reader of the rings file. */
    __atomic_fetch_add(&counter->noted, batch.calls, __ATOMIC_RELEASE);
    return true;
}

bool counters_flush(struct thread *thread, bool is_final, bool (*make_room)(struct thread *thread))
{
    struct counters *counters = counters_of(thread);

    for (uint32_t i = 0; counters && i < atomic_load(&counters->listed_count); i++) {
        uint32_t number = atomic_load(&counters->listed[i]);
        struct dwell_counter *counter = counters->stats[number].counter;

        if (is_final)
            counters_disarm(counters, number);
        if (counter && counter->thread && !flush_counter(thread, counter, is_final, make_room))
            return false;
    }
    return true;
}

static bool wait_for_room(struct thread *thread)
{
    return thread_make_room(thread, 1);
}

void counters_flush_own(struct thread *thread)
{
    counters_flush(thread, false, wait_for_room);
}

void counters_unwind(struct counters *counters, uintptr_t stack)
{
    while (counters->open_count > 0 &&
           counters->stats[counters->open_numbers[counters->open_count]].open_stack < stack)
        counters_disarm(counters, counters->open_numbers[counters->open_count--]);
}

void counters_revoke(bool is_strict)
{
    if (number_count == 0)
        return;
    atomic_fetch_add(&counters_revocations, 1);
    /* Pairs with counters_arm(). */
    if (is_strict)
        os_barrier_all_threads();
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        struct counters *counters = counters_of(thread);

        for (uint32_t i = 0; counters && i < atomic_load(&counters->listed_count); i++)
            counters_disarm(counters, atomic_load(&counters->listed[i]));
    }
}
