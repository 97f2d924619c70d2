/* --unwind: records the uninstrumented callers above each outermost traced call. */
#pragma once

#include "record/event.h"

/* Loads libunwind, if it is wanted. Returns why it cannot, or NULL. */
const char *unwind_start(void);
/* Call it for every entry and exit. Returns true if it has recorded the event itself. */
bool unwind_takes_event(const struct event *event);
