/* Pauses and resumes recording. A paused thread tracks only the calls that it has entered since the
 * pause began: see thread/paused_stack.h. It still records its exits from calls that were open
 * before, which are rare. */
#pragma once

#include <stdbool.h>

/* Call it on the drain thread, or while there is none. */
void pause_switch(bool is_paused);
