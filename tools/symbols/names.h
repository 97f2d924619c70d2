/* From symbols to the names that people read. Results are newly allocated. */
#pragma once

/* With template arguments and parameters: "ns::list<int>::add(int const&)". A symbol that is too
 * long or cannot be demangled is returned as it is. */
char *name_full(const char *symbol);
/* The same without return type and parameters: "ns::list<int>::add". */
char *name_with_arguments(const char *symbol);
/* Without return type, template arguments, parameters or ABI tags: "ns::list::add". */
char *name_short(const char *symbol);
/* The symbol without what compilers append, such as ".isra.0", ".lto_priv.1" or ".llvm.123". */
char *name_without_suffix(const char *symbol);
/* What that leaves out, which may be "". */
const char *name_suffix(const char *symbol);
