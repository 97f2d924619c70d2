#include "store/loss.h"

#include "process/message.h"
#include "process/mode.h"
#include "process/settings.h"
#include "store/header.h"
#include "store/identity.h"
#include "store/ring_files.h"
#include "store/store.h"

enum { LOST_BATCH = 256 };

/* Why recording has stopped. A forked child of a stopped process is stopped too. The exchange in
 * loss_stop() pairs with every load. */
static INHERITED _Atomic uint32_t first_loss;
static PER_PROCESS _Atomic bool must_report;

bool loss_has_stopped(void)
{
    return atomic_load(&first_loss) != DWELL_LOSS_NONE;
}

/* Returns whether the trace will show the loss. The ring file is tried before the header, because
 * writing the header could block on the disk. */
static bool note_loss(enum dwell_loss loss, uint64_t events)
{
    header_note_loss(loss, events);
    return !loss || ring_files_note_loss(loss) || loss == DWELL_LOSS_STALL ||
           header_write_loss(loss);
}

void loss_note(enum dwell_loss loss, uint64_t events)
{
    if (!note_loss(loss, events) && header_tell_parent(loss))
        store_mark_run_lost();
}

void loss_stop(enum dwell_loss loss)
{
    uint32_t none = DWELL_LOSS_NONE;

    if (!atomic_compare_exchange_strong(&first_loss, &none, loss))
        return;
    note_loss(loss, 0);
    /* Of all the processes that meet the same trouble, only the first tells the user. Pairs with
     * the exchange in loss_report(). */
    atomic_store(&must_report,
                 loss == DWELL_LOSS_STALL || (header_tell_parent(loss) && store_mark_run_lost()));
    mode_set(HOOKS_STOPPED);
}

enum dwell_loss loss_from_status(int status)
{
    switch (-status) {
    case ENOSPC:
    case EDQUOT:
        return DWELL_LOSS_DISK_FULL;
    case EFBIG:
        return DWELL_LOSS_FILE_SIZE;
    case EMFILE:
    case ENFILE:
        return DWELL_LOSS_DESCRIPTORS;
    case ENOMEM:
        return DWELL_LOSS_MEMORY;
    default:
        return DWELL_LOSS_UNWRITABLE;
    }
}

bool loss_stop_on_error(int status)
{
    if (status < 0)
        loss_stop(loss_from_status(status));
    return status < 0;
}

bool loss_has_unsaved_events(void)
{
    uint32_t loss = atomic_load(&first_loss);

    /* If the disk is full the events cannot be rescued, and would fill shared memory for ever. */
    return loss != DWELL_LOSS_NONE && loss != DWELL_LOSS_DISK_FULL;
}

void loss_report(void)
{
    /* A child of a stopped process never starts a recording of its own, so it keeps the flag as it
     * was at the fork. */
    if (atomic_load_explicit(&must_report, memory_order_relaxed) && identity_is_own_process() &&
        atomic_exchange(&must_report, false))
        message_say("recording to ", settings.values[DWELL_SETTING_OUTPUT],
                    " has stopped: ", dwell_loss_text(atomic_load(&first_loss)),
                    ". The program goes on, and what was recorded can be read.", NULL);
}

void loss_count(uint64_t events)
{
    loss_note(DWELL_LOSS_NONE, events);
    loss_report();
}

/* Counts in batches, so that threads do not contend for the counter. A thread's first lost event is
 * counted at once. */
void loss_count_event(void)
{
    static THREAD_LOCAL uint32_t seen;

    if (seen++ % LOST_BATCH == 0)
        loss_count(seen == 1 ? 1 : LOST_BATCH);
}
