/* A place in a source file. */
#pragma once

enum { SOURCE_DIGEST_BYTES = 16 }; /* Of the MD5 of a source file. */

struct source_line {
    const char *file; /* Absolute, if the compiler gave its directory. */
    int line;
};
