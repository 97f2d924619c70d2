/* What `pause` and `resume` have in common. */
#pragma once

#include "cli/command.h"
#include "common/format/format.h"

extern const struct cli_option pausing_options[];

int pausing_run(enum dwell_request request, char **arguments, GError **error);
