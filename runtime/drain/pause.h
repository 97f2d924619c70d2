/* Pausing. A paused thread keeps only the stack of calls that it has entered since: see
 * thread/paused_stack.h. It still records leaving a call that was open before, which is rare. */
#pragma once

#include <stdbool.h>

/* For the drain, or while there is none. */
void pause_switch(bool is_paused);
