/* Turns the options of `record` into the environment variables that the runtime reads. */
#pragma once

#include "launch/recording.h"

/* Checks the options, and builds the program's environment with the runtime in LD_PRELOAD. */
bool recording_configure(struct recording *recording, GError **error);
