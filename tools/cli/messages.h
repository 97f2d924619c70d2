/* Messages on stderr, errors and exit statuses. */
#pragma once

#include <glib.h>

enum exit_status { STATUS_OK, STATUS_FAILED, STATUS_USAGE, STATUS_REGRESSION };

/* Prints "dwell: " and a line on stderr. Control characters in the line are escaped. */
void cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
void cli_say_each(const GPtrArray *sentences);

/* Both set `error`. cli_fail() returns STATUS_FAILED, and cli_misuse() returns STATUS_USAGE. */
int cli_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
int cli_misuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
