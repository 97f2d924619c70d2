/* From code addresses to the lines of one function's source, through any inlining.
 *
 * Inlined copies have no symbol, so a function is known by where it is defined. GCC does not say
 * that of a lambda, which is known by its origin. */
#pragma once

#include "symbols/image.h"

enum { SOURCE_DIGEST_BYTES = 16 };

struct function_text {
    struct source_line definition;
    const char *directory;   /* Where it was compiled. May be NULL. */
    const char *module_path; /* Where its module was when it was recorded. */
    uint64_t origin;         /* The offset of the DIE that its copies in one unit refer to. */
    int last_line;           /* The last that has code. */
    bool has_digest;
    uint8_t digest[SOURCE_DIGEST_BYTES]; /* The MD5 of the file that was compiled. */
};

/* For the function at `address`. Returns false without debug data. */
bool image_find_function_text(struct image *image, uint64_t address, struct function_text *text);

/* The line of `function` that the code at `address` belongs to, or that it was inlined at. With
 * `is_inlined_only`, the code must be that of something inlined into it. 0 if it is neither. */
int image_find_call_line(struct image *image, uint64_t address,
                         const struct function_text *function, bool is_inlined_only);
