/* What the name of a symbol says about its code. */
#pragma once

#include "common/format/patch.h"

#include <stdbool.h>

/* Whether the function returns twice or looks at its caller, so that its return address must stay
 * as it is. */
bool name_needs_return_address(const char *name);
/* Whether it is a hook that compilers insert, or start-up code. No library call of it is recorded.
 */
bool name_is_hook_or_start(const char *name);
/* Whether the function is entered in some way of its own, though its unwind table may not say so.
 */
bool name_has_own_convention(const char *name);
bool name_is_from_start_files(const char *name);
/* Whether it belongs to a sanitizer's library, which clang links into the program. That runs while
 * other threads are stopped, and on threads that borrow another's thread-local storage. */
bool name_is_of_sanitizer(const char *name);
/* Whether the compiler split this code off from a function. */
bool name_is_cold_part(const char *name);
/* Why a module that defines this symbol must be left alone, or NONE. */
enum dwell_patch_reason name_rules_out_module(const char *name);
