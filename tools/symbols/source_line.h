/* A place in a source file. */
#pragma once

struct source_line {
    const char *file; /* Absolute, if the compiler gave its directory. */
    int line;
};
