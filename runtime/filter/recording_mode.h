/* The cheapest mode of the hooks that records as the settings say. */
#pragma once

#include "process/mode.h"

enum hook_mode recording_mode(void);
