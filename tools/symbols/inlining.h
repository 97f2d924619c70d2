/* Which functions are inlined at an address, and which line the code there comes from.
 *
 * The inlined copies within a function are listed by the first lookup in it, and each answer is
 * kept. What a lookup returns lives as long as the index, never changes, and needs no lock. */
#pragma once

#include "symbols/source_line.h"

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

struct debug_data;

/* A function of the source. One that several units use has one of these in each. */
struct source_function {
    uint32_t number; /* Unique in its image. */
    /* Its linkage name. Without one, its scopes and name, as in "ns::list::add". */
    const char *symbol;
    bool is_symbol_vague; /* It lacks template arguments, or the number of a lambda. */
    struct source_line definition;
    struct source_line
        source;       /* The same or, for a lambda that GCC gives none, that of its type. */
    uint64_t seen_at; /* An address in one of its copies. */
    uint64_t offset;  /* Of `die`. */
    Dwarf_Die die;
};

/* A copy of a function's code. */
struct inlining {
    const struct source_function *function;
    const struct inlining *outer; /* What it is inlined in, or NULL if it is out of line. */
    struct source_line call;      /* The line of `outer` that it is inlined at. */
};

struct code_source {
    const struct inlining *innermost; /* NULL if the debug data has no function there. */
    struct source_line line;
};

struct inlining_index *inlining_index_create(struct debug_data *data);
void inlining_index_destroy(struct inlining_index *index);

/* These need debug_data_lock(). */
struct code_source inlining_find(struct inlining_index *index, uint64_t address);
/* An address in an out-of-line copy of `function` in the unit where it was seen, or 0. */
uint64_t inlining_find_out_of_line(struct inlining_index *index,
                                   const struct source_function *function);
