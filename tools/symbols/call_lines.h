/* Maps code addresses to the source lines of one function, through any inlining.
 *
 * An inlined copy has no symbol, so it is recognised by the file and line of its definition. GCC
 * gives none for a lambda, which is recognised by its DW_AT_abstract_origin instead. */
#pragma once

#include "symbols/image.h"
#include "symbols/inlining.h"

struct function_text {
    struct source_line definition;
    const char *directory;   /* Where it was compiled. May be NULL. */
    const char *module_path; /* Where its module was when it was recorded. */
    const struct source_function *origin;
    int last_line; /* The last line that has code. */
    bool has_digest;
    uint8_t digest[SOURCE_DIGEST_BYTES]; /* The MD5 of the file that was compiled. */
};

struct code_source image_find_source(struct image *image, uint64_t address);
/* An address in an out-of-line copy of `function` in the unit where it was seen, or 0. */
uint64_t image_find_out_of_line(struct image *image, const struct source_function *function);

/* For `inlined` or, if that is NULL, the function at `address`. Returns false without debug data.
 */
bool image_find_function_text(struct image *image, uint64_t address,
                              const struct source_function *inlined, struct function_text *text);

/* The line of `function` that the code at `address` belongs to, or at which that code was inlined.
 * With `is_inlined_only`, only the second case counts. Returns 0 if there is no such line. */
int image_find_call_line(struct image *image, uint64_t address,
                         const struct function_text *function, bool is_inlined_only);
