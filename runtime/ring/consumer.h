/* What a ring knows of the thread that empties it: whether it is there, and how to wake it. */
#pragma once

#include "os/os.h"

/* From any thread: */
bool consumer_is_working(void);
void consumer_wake(void);
/* The same, for work that can wait until it next polls. */
void consumer_nudge(void);

/* For the consumer: */

/* NULL when it has finished. If its thread ends before that, recording stops. */
void consumer_set_thread(struct os_thread *thread);
/* While it polls, nudges do not wake it, which spares busy threads a system call. */
void consumer_set_polling(bool is_polling);
/* Read this before looking for work. The sleep then ends at once if there was a wake since. */
uint32_t consumer_wake_count(void);
void consumer_sleep(uint32_t wake_count, uint64_t timeout_ns);
