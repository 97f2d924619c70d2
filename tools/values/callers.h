/* What the machine code of its callers shows about a function.
 *
 * A compiler that sees all calls of a function may stop it from returning a result that none of
 * them uses, and no debug data says so. But if one caller uses the result, it is there for all. */
#pragma once

#include "symbols/image.h"

#include <elfutils/libdw.h>

/* The image's code is searched when it is first needed. */
struct callers *callers_create(struct image *image);
void callers_destroy(struct callers *callers);

/* Whether the function may be called or jumped to other than through a pointer. */
bool callers_exist(struct callers *callers, uint64_t function, Dwarf_Die *subprogram);

/* Whether the function that begins at `address` is known to return a value in the same register. */
typedef bool result_test(uint64_t address, void *data);
/* Whether a caller reads the first result register, or returns it and passes `returns_result`. */
bool callers_use_result(struct callers *callers, uint64_t function, bool is_float,
                        result_test *returns_result, void *data);
/* GCC lets a caller keep a value of its own in any register that the function does not write. */
bool callers_lose_result_register(struct callers *callers, const struct symbol *function,
                                  bool is_float);
