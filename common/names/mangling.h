/* Rewrites a C++ symbol into a simpler one, which libiberty's demangler then turns into a name. No
 * other code of dwell parses mangled names.
 *
 * The demangler alone is not enough. It rejects manglings that are newer than itself, such as those
 * of constraints. It also cannot leave out template arguments, and a few back references can stand
 * for gigabytes of them. The simpler symbol has only the wanted parts, and no back references. */
#pragma once

#include "common/base/text.h"

/* The demangler refuses a longer symbol, since it takes 72 bytes of stack for each character. */
enum { DWELL_SHORT_SYMBOL_BYTES = 1024 };

enum dwell_name_detail {
    DWELL_NAME_SHORT, /* Scopes and name. */
    DWELL_NAME_FULL,  /* Template arguments, ABI tags, parameters and return type too. */
};

/* Writes the simpler form of `symbol`, which starts with "_Z", to `simple`. Returns where the
 * mangling ends in `symbol`, which is where any suffix begins. Returns NULL if the symbol is
 * malformed or does not fit; for a short name, `simple` then still has the outer scopes. */
const char *dwell_simplify_symbol(struct text *simple, const char *symbol,
                                  enum dwell_name_detail detail);
/* Whether the symbol is that of a friend function that is mangled like a member of the class that
 * defines it. */
bool dwell_is_hidden_friend(const char *symbol);
