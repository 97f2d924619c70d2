/* Short names for Rust's two manglings: v0, which starts with "_R", and the legacy one, which looks
 * like a C++ symbol that ends in a hash.
 *
 * The runtime cannot link libiberty's demangler for Rust, which refers to malloc and stdio. That
 * one also cannot leave out generic arguments, so it only makes the tools' full names. */
#pragma once

#include "common/base/text.h"

/* Adds the path without generic arguments or hashes, and returns where any suffix begins. Returns
 * NULL, and adds nothing, for a symbol of another language or one that it cannot read. */
const char *dwell_add_rust_name(struct text *name, const char *symbol);
