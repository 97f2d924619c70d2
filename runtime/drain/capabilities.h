/* Capabilities belong to threads, so the drain would keep those that the program gives up. */
#pragma once

/* For the drain: gives up what the main thread no longer has. */
void capabilities_follow_program(void);
