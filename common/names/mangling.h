/* Makes a C++ symbol fit for libiberty's demangler, which does all the spelling.
 *
 * That demangler knows no mangling that is newer than itself, such as those of constraints. It also
 * cannot leave out template arguments, and a few back references can stand for gigabytes of them.
 * So it gets a simpler symbol, with only the parts that are wanted, and no back references. */
#pragma once

#include "common/base/text.h"

/* The demangler refuses more, since it takes 72 bytes of stack for each. */
enum { DWELL_SHORT_SYMBOL_BYTES = 1024 };

enum dwell_name_detail {
    DWELL_NAME_SHORT, /* Scopes and name. */
    DWELL_NAME_FULL,  /* Template arguments, ABI tags, parameters and return type too. */
};

/* `symbol` starts with "_Z". Returns where its mangling ends, which is at a suffix if it has one,
 * or NULL if it is malformed or does not fit. A short one then still has its outer scopes. */
const char *dwell_simplify_symbol(struct text *simple, const char *symbol,
                                  enum dwell_name_detail detail);
/* Whether it is named like a member of the class that defines it as a friend. */
bool dwell_is_hidden_friend(const char *symbol);
