/* Picks the cheapest mode of the hooks that records all that the settings ask for. */
#pragma once

#include "process/mode.h"

enum hook_mode recording_mode(void);
/* Whether some entries say where they were called from. Those of patched functions always do. */
bool recording_has_sites(void);
