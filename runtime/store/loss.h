/* What happens when events cannot be recorded: the trace says so, and the user is told once.
 *
 * Any thread may call these functions at any time, except for the last three. */
#pragma once

#include "common/format/format.h"

/* Gives up recording for good. */
void loss_stop(enum dwell_loss loss);
/* Calls loss_stop() if `status` is a -errno, and returns whether it was. */
bool loss_stop_on_error(int status);
enum dwell_loss loss_from_status(int status);
bool loss_has_stopped(void);
/* Whether recording has stopped with events in the rings that a reader should still rescue. */
bool loss_has_unsaved_events(void);
/* Marks the trace as incomplete. Recording goes on. */
void loss_note(enum dwell_loss loss, uint64_t events);

/* Only for the program's threads, since these may write to standard error. The first call after
 * recording has stopped tells the user why. The last two also count lost events. */
void loss_report(void);
void loss_count(uint64_t events);
void loss_count_event(void);
