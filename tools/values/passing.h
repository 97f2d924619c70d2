/* What a calling convention needs to know about a type: whether C++ lets it be copied into
 * registers, and which scalars it consists of. */
#pragma once

#include "values/type.h"

/* No larger type is passed in registers: AArch64 takes up to four vectors of 16 bytes. */
enum { PASSING_BYTES_MAX = 64 };

enum passing_way {
    PASSING_BY_VALUE,
    PASSING_BY_REFERENCE, /* It is not trivial for the purposes of calls. */
    PASSING_UNKNOWN,
};

enum scalar_class { SCALAR_INTEGER, SCALAR_FLOAT, SCALAR_LONG_DOUBLE, SCALAR_VECTOR };

struct scalar {
    enum scalar_class class;
    uint64_t offset, bytes;
};

struct passing {
    enum passing_way way;
    uint64_t bytes, alignment;
    bool is_record;
    bool is_packed;                           /* A field is not aligned as its type asks. */
    bool is_overaligned;                      /* An attribute has raised the alignment. */
    struct scalar scalars[PASSING_BYTES_MAX]; /* Those in the first PASSING_BYTES_MAX. */
    unsigned count;
};

void passing_describe(struct type type, struct passing *passing);
