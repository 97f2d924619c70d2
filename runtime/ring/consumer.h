/* How the producers of the rings find and wake their consumer, which is the main drain thread. It
 * lives here so that ring/ need not know drain/. */
#pragma once

#include "os/os.h"

/* From any thread: */
bool consumer_is_working(void);
void consumer_wake(void);
/* For work that can wait until the consumer next polls. This spares busy threads a system call. */
void consumer_wake_unless_polling(void);

/* For the consumer: */

/* Pass NULL once the consumer has finished. If its thread dies before that, recording stops. */
void consumer_set_thread(struct os_thread *thread);
void consumer_set_polling(bool is_polling);
/* Read the count before looking for work, and pass it to consumer_sleep(), which returns at once if
 * there has been a wake since. */
uint32_t consumer_wake_count(void);
void consumer_sleep(uint32_t wake_count, uint64_t timeout_ns);
