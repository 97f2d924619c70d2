/* The runtime's one line on standard error. */
#pragma once

/* Notes which file standard error is. The program may close it and reuse the number. */
void message_prepare(void);
/* Joins the strings, up to a NULL. Only on a thread of the program. */
void message_say(const char *first, ...) __attribute__((sentinel));
