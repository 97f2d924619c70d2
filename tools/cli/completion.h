/* Shell completion scripts, made from the commands. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

/* Returns false unless `shell` is bash or zsh. `commands` ends with NULL. */
bool completion_write(FILE *stream, const struct command *const *commands, const char *shell);
