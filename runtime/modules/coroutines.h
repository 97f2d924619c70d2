/* The bodies of C++20 coroutines that have no hooks.
 *
 * With -finstrument-functions, clang adds the hooks before it splits a coroutine, so the function
 * that resumes one has none. The calls that it makes show that it runs, and the first of them comes
 * at once: every resumption begins with await_resume(). */
#pragma once

#include "modules/modules.h"

/* For the drain. Returns whether the module has such bodies. */
bool coroutines_prepare_module(struct module *module);
bool coroutines_exist(void);
/* The start of the body that has the code at `address`, or 0. */
uintptr_t coroutines_find_body(uintptr_t address);
