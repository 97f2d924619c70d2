/* Finds the bodies of C++20 coroutines that have no hooks.
 *
 * With -finstrument-functions, clang adds the hooks before it splits a coroutine, so the function
 * that resumes the coroutine has none. The calls that this function makes show when it runs. The
 * first of them comes at once, since every resumption begins with await_resume(). */
#pragma once

#include "modules/modules.h"

/* Reads the module's symbols, and returns whether it has such bodies. Only for the drain. */
bool coroutines_prepare_module(struct module *module);
bool coroutines_exist(void);
/* The start of the body that has the code at `address`, or 0. */
uintptr_t coroutines_find_body(uintptr_t address);
