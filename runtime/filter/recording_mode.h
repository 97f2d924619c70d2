/* Picks the cheapest mode of the hooks that records all that the settings ask for. */
#pragma once

#include "process/mode.h"

enum hook_mode recording_mode(void);
