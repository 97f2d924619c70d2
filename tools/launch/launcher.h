/* The steps of `dwell record`: build the environment, claim the directory, make the runs, and
 * say what was recorded. */
#pragma once

#include "launch/recording.h"

/* Runs the program `words`, and returns its exit status. If a signal killed the program, this
 * process dies of the same signal. */
int launcher_record(struct recording *recording, char **words, GError **error);
