/* Waits for the drain in short rounds, and checks between them that the disk still answers. */
#include "ring/stall.h"

#include "common/format/shared_memory.h"
#include "os/os.h"
#include "store/loss.h"
#include "store/store.h"

#define ROUND_NS (100 * NS_PER_MS)
#define ROUND_FOR_SIGNALS_NS (10 * NS_PER_MS)
#define URGENT_LIMIT_NS NS_PER_S
#define LIMIT_NS (60 * NS_PER_S)

/* A program that has run on for this long after a signal was not ended by it. */
enum { ENDING_NOTE_S = 10 };

/* os_write_count() + 1 when a wait was last given up, so that later waits give up at once unless a
 * write has completed since. Any recent value will do. */
static PER_PROCESS _Atomic uint64_t given_up_at;

/* Whether `dwell record` has lately noted a signal that ends programs. This thread may not see the
 * signal itself: another thread may have taken it, and now be waiting for this one. */
static bool launcher_wants_end(void)
{
    TEXT(path, STORE_RUN_PATH_BYTES);
    struct stat note = {0};

    store_add_shared_run_path(&path, DWELL_ENDING_SUFFIX);
    return os_stat(path.start, &note) == 0 &&
           note.st_mtim.tv_sec + ENDING_NOTE_S > (int64_t)(os_clock_ns(CLOCK_REALTIME) / NS_PER_S);
}

bool stall_wait(struct stall *stall, _Atomic uint32_t *word, uint32_t while_value)
{
    uint64_t since_ns = os_now_ns();

    if (stall->silent_ns < ROUND_NS || stall->is_urgent)
        os_wait(word, while_value, ROUND_NS);
    else
        stall->is_urgent =
            os_await_termination_signal(ROUND_FOR_SIGNALS_NS) || launcher_wants_end();
    if (stall->writes != os_write_count()) {
        *stall = (struct stall){.writes = os_write_count()};
        return true;
    }
    /* Time in which the whole process was stopped does not count. */
    stall->silent_ns += MIN(os_now_ns() - since_ns, ROUND_NS);
    if (stall->silent_ns < (stall->is_urgent ? URGENT_LIMIT_NS : LIMIT_NS) &&
        atomic_load_explicit(&given_up_at, memory_order_relaxed) != stall->writes + 1)
        return true;
    atomic_store_explicit(&given_up_at, stall->writes + 1, memory_order_relaxed);
    loss_stop(DWELL_LOSS_STALL);
    return false;
}
