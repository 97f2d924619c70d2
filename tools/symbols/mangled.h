/* The C++ ABI's demangler refuses a symbol of more than 1,024 bytes, which templates often pass.
 * Private to this folder. */
#pragma once

/* A mangled symbol with the same short name, but without template arguments and parameters. NULL if
 * `symbol` has a construct that is not known here. */
char *mangled_abridge(const char *symbol);
