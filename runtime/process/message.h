/* Writes a one-line message to the program's standard error, if that is safe. */
#pragma once

/* Notes which file standard error is, since the program may close it and reuse the descriptor. */
void message_prepare(void);
/* Joins the strings, up to a NULL. Only for the program's threads: the drain has no standard
 * error. */
void message_say(const char *first, ...) __attribute__((sentinel));
