/* Finds the command that the command line names, and runs it. */
#pragma once

#include "cli/command.h"

/* Returns the exit status. `commands` ends with NULL, and `words` is main()'s argv. */
int commands_run(const struct command *const *commands, char **words);
