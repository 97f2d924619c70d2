/* The text of --help, made from the commands. `commands` ends with NULL. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

#define HELP_SUMMARY "Trace every function call of a program, and see where the time went"

/* The first steps, shown with the list of commands. */
extern const struct example help_first_steps[];

void help_write_overview(FILE *stream, const struct command *const *commands);
void help_write_command(FILE *stream, const struct command *command);
