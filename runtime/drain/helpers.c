/* Starts, wakes and stops the drain's helpers. */
#include "drain/helpers.h"

#include "drain/collect.h"

enum { HELPERS_MAX = 63 };

/* These atomics are sequentially consistent. helpers_stop() sets `must_finish` and then raises
 * `wake_count`, and help() reads them in the other order, so no wake is lost. */
static PER_PROCESS struct {
    struct worker *workers;
    uint32_t count;
    _Atomic uint32_t wake_count; /* The helpers' wake futex. */
    _Atomic bool must_finish;
} helpers;

uint32_t helpers_count(void)
{
    return helpers.count;
}

static int help(void *data)
{
    struct worker *helper = data;

    for (;;) {
        uint32_t wake_count = atomic_load(&helpers.wake_count);

        if (atomic_load(&helpers.must_finish))
            return 0;
        if (!collect_ready_blocks(&helper->writer, NULL))
            os_wait(&helpers.wake_count, wake_count, NS_PER_S);
    }
}

static void wake_helpers(void)
{
    atomic_fetch_add(&helpers.wake_count, 1);
    os_wake_all(&helpers.wake_count);
}

void helpers_stop(void)
{
    if (helpers.count == 0)
        return;
    atomic_store(&helpers.must_finish, true);
    wake_helpers();
    for (; helpers.count > 0; helpers.count--) {
        os_thread_join(&helpers.workers[helpers.count - 1].thread);
        os_thread_await_removal(&helpers.workers[helpers.count - 1].thread);
    }
    atomic_store(&helpers.must_finish, false);
}

void helpers_share_work(uint32_t core_count)
{
    struct backlog backlog = collect_measure_backlog();

    if (backlog.ready_rings < 2)
        return;
    if (backlog.has_nearly_full_ring &&
        helpers.count < MIN(MIN(backlog.ready_rings, core_count) - 1, HELPERS_MAX) &&
        (helpers.workers || (helpers.workers = os_map(HELPERS_MAX * sizeof *helpers.workers)))) {
        struct worker *helper = &helpers.workers[helpers.count];

        helpers.count += os_thread_start(&helper->thread, help, helper);
    }
    if (helpers.count > 0)
        wake_helpers();
}
