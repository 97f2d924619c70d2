#include "locks/takers.h"

#include "record/slow_path.h"
#include "sampler/frame_rules.h"

enum {
    TAKERS_MAX = 1 << 15,
    CAPTURES = 256,
    CAPTURED_FRAMES_MAX = 16,
    RELEASE_FRAMES_MAX = 64,
    RETRIES_MAX = 4096,
};

struct capture {
    struct taker taker; /* Until it is settled, the innermost frame stands in. */
    _Atomic bool is_in_use;
    uint32_t count;
    struct {
        uintptr_t address, stack;
        struct cfi_row row;
    } frames[CAPTURED_FRAMES_MAX];
};

INHERITED struct taker *takers;
INHERITED struct hash_table takers_by_address;
/* It only hands out numbers. hash_table_add() publishes the takers. */
static INHERITED _Atomic uint32_t taker_count;
static INHERITED struct capture *captures;
static const struct taker unknown_taker = {.kind = TAKER_SETTLED};

bool takers_start(void)
{
    takers = os_map(TAKERS_MAX * sizeof *takers);
    captures = os_map(CAPTURES * sizeof *captures);
    return takers && captures && hash_table_init(&takers_by_address, TAKERS_MAX);
}

static uint32_t count_takers(void)
{
    uint32_t count = atomic_load_explicit(&taker_count, memory_order_relaxed);

    return MIN(count, TAKERS_MAX);
}

void takers_forget(uintptr_t start, uintptr_t end)
{
    for (struct taker *taker = takers; taker < takers + count_takers(); taker++) {
        if (taker->site.address - start < end - start)
            atomic_store_explicit(&taker->kind, TAKER_UNLOADED, memory_order_relaxed);
    }
}

/* No lookup finds it. */
static const struct taker *create(enum taker_kind kind, struct dwell_lock_site site,
                                  struct cfi_row row)
{
    uint32_t index = atomic_fetch_add_explicit(&taker_count, 1, memory_order_relaxed);

    if (index >= TAKERS_MAX)
        return &unknown_taker;
    takers[index].site = site;
    takers[index].row = row;
    atomic_store_explicit(&takers[index].kind, kind, memory_order_relaxed);
    return &takers[index];
}

static const struct taker *add(enum taker_kind kind, struct dwell_lock_site site,
                               struct cfi_row row)
{
    const struct taker *taker = takers_look_up(site.address);

    if (taker && taker_kind(taker) == kind)
        return taker;
    taker = create(kind, site, row);
    if (taker != &unknown_taker)
        hash_table_add(&takers_by_address, site.address, (uint32_t)(taker - takers) + 1);
    return taker;
}

/* For a hold whose release was not found. The address may be that of a wrapper with many callers,
 * so a later hold judges it. Only if that keeps failing is it taken as it is. */
static const struct taker *add_unjudged(uintptr_t address)
{
    static INHERITED _Atomic uint32_t retries;
    bool may_retry = atomic_fetch_add_explicit(&retries, 1, memory_order_relaxed) < RETRIES_MAX;

    return (may_retry ? create : add)(TAKER_SETTLED,
                                      (struct dwell_lock_site){address, DWELL_RELEASE_UNSEEN},
                                      (struct cfi_row){0});
}

static struct capture *claim_capture(void)
{
    for (struct capture *capture = captures; capture < captures + CAPTURES; capture++) {
        /* Pairs with the release in takers_discard(). */
        if (!atomic_exchange_explicit(&capture->is_in_use, true, memory_order_acquire))
            return capture;
    }
    return NULL;
}

void takers_note_wait(const struct taker *taker)
{
    if (taker_kind(taker) == TAKER_CAPTURED)
        ((struct taker *)taker)->has_waited = true;
}

void takers_discard(const struct taker *taker)
{
    /* Pairs with the acquire in claim_capture(). */
    if (taker_kind(taker) == TAKER_CAPTURED)
        atomic_store_explicit(&((struct capture *)taker)->is_in_use, false, memory_order_release);
}

/* Unwinding takes about as much stack as the slow path. */
static uint64_t block_signals_to_unwind(void)
{
    slow_path_touch_stack();
    return os_block_signals();
}

/* Also gives the rule that was used. */
static bool step_out(struct unwinding *unwinding, struct cfi_row *row)
{
    struct frame_rule rule = frame_rules_find(unwinding->registers.address - 1);

    *row = rule.row;
    if (!rule.function || !unwinding_step(unwinding, row))
        return false;
    unwinding_leave_landing(unwinding);
    return true;
}

static __attribute__((noinline)) const struct taker *capture_stack(struct arch_registers registers)
{
    struct unwinding unwinding = {.registers = registers, .access = STACK_OWN};
    struct capture *capture;
    uint64_t signals;
    uint32_t count = 0;

    if (count_takers() == TAKERS_MAX)
        return &unknown_taker;
    if (!(capture = claim_capture()))
        return add_unjudged(registers.address);
    signals = block_signals_to_unwind();
    do {
        capture->frames[count].address = unwinding.registers.address;
        capture->frames[count].stack = unwinding.registers.stack;
    } while (step_out(&unwinding, &capture->frames[count++].row) && count < CAPTURED_FRAMES_MAX);
    os_restore_signals(signals);
    capture->count = count;
    capture->taker.has_waited = false;
    capture->taker.site = (struct dwell_lock_site){registers.address, DWELL_RELEASE_UNSEEN};
    atomic_store_explicit(&capture->taker.kind, TAKER_CAPTURED, memory_order_relaxed);
    return &capture->taker;
}

const struct taker *takers_find_slowly(uintptr_t address, uintptr_t stack, uintptr_t frame)
{
    struct unwinding unwinding = {.registers = {address, stack, frame, 0}, .access = STACK_TRUSTED};

    for (;;) {
        const struct taker *taker;

        unwinding_leave_landing(&unwinding);
        taker = takers_look_up(unwinding.registers.address);
        if (!taker || taker_kind(taker) == TAKER_UNLOADED)
            return capture_stack(unwinding.registers);
        if (taker_kind(taker) == TAKER_SETTLED)
            return taker;
        if (!unwinding_step(&unwinding, &taker->row))
            return &unknown_taker;
    }
}

/* The two stacks agree from some frame outwards, and the call that this frame has made spans the
 * hold. Returns its index, and sets `release` to where it is now. If the stacks never agree, the
 * innermost frame has to do. */
static uint32_t find_spanning_frame(const struct capture *capture, struct arch_registers releaser,
                                    uintptr_t *release)
{
    struct unwinding unwinding = {.registers = releaser, .access = STACK_OWN};
    uint32_t outer = 1;
    uintptr_t inner = 0;
    struct cfi_row row;

    unwinding_leave_landing(&unwinding);
    for (int steps = 0; steps < RELEASE_FRAMES_MAX; steps++) {
        while (outer < capture->count && capture->frames[outer].stack < unwinding.registers.stack)
            outer++;
        if (outer >= capture->count)
            break;
        if (capture->frames[outer].stack == unwinding.registers.stack &&
            capture->frames[outer].address == unwinding.registers.address) {
            *release = inner ? inner : unwinding.registers.address;
            return outer - 1;
        }
        inner = unwinding.registers.address;
        if (!step_out(&unwinding, &row))
            break;
    }
    return 0;
}

/* After a tail call, the release is in another function. The reader finds that out, unless the two
 * are too far apart. */
static int32_t release_offset(uintptr_t address, uintptr_t release)
{
    int64_t offset = (int64_t)(release - address);

    return offset == (int32_t)offset ? (int32_t)offset : DWELL_RELEASE_BY_TAIL_CALL;
}

const struct taker *takers_settle(const struct taker *captured, struct arch_registers releaser)
{
    const struct capture *capture = (const struct capture *)captured;
    uint64_t signals = block_signals_to_unwind();
    uintptr_t release = 0;
    uint32_t spanning = releaser.address ? find_spanning_frame(capture, releaser, &release) : 0;
    uintptr_t address = capture->frames[spanning].address;
    const struct taker *taker =
        release == 0 ? add_unjudged(address)
                     : add(TAKER_SETTLED,
                           (struct dwell_lock_site){address, release_offset(address, release)},
                           (struct cfi_row){0});

    for (uint32_t i = 0; i < spanning; i++) {
        const struct taker *known = takers_look_up(capture->frames[i].address);

        if (!known || taker_kind(known) == TAKER_UNLOADED)
            add(TAKER_WRAPPER, (struct dwell_lock_site){capture->frames[i].address, 0},
                capture->frames[i].row);
    }
    takers_discard(captured);
    os_restore_signals(signals);
    return taker;
}
