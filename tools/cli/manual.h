/* Manual pages in roff, made from the commands. `commands` ends with NULL. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

void manual_write_overview(FILE *stream, const struct command *const *commands);
void manual_write_command(FILE *stream, const struct command *command);
