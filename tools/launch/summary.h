/* What `record` says when the program has ended. It reads no events, so it is quick on any
 * trace. */
#pragma once

#include "launch/recording.h"

/* Says what was recorded, or why nothing was. */
void recording_summarise(struct recording *recording);
