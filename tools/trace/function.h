/* The functions of a trace.
 *
 * A function is identified by its module's name, its symbol and, where the symbol is ambiguous, its
 * source file. It gets a small id when a walk first meets it. Walks run in parallel, so ids differ
 * from one reading to the next: never let them decide the order of output. Id 0 is the root of
 * every stack.
 *
 * Everything here is thread-safe, and pointers stay valid until the trace is closed. */
#pragma once

#include "trace/module.h"

enum function_kind {
    FUNCTION_INSTRUMENTED,
    FUNCTION_LIBCALL,
    FUNCTION_REGION,
    FUNCTION_UNWOUND, /* An uninstrumented caller from --unwind: not counted or timed. */
    FUNCTION_UNKNOWN, /* The root, frames lost to damage, and sampled code without a symbol. */
};

enum { FUNCTION_ROOT = 0 };

struct function {
    uint32_t id;
    enum function_kind kind;
    const char *symbol;      /* Mangled; or module+0xoffset, unless has_symbol. */
    const char *module_name; /* Never NULL. */
    struct module *module;   /* The build that it was first met in. NULL for regions. */
    uint64_t address;        /* Link-time, in that build. */
    uint32_t identity_hash;  /* Unlike the id, the same in every reading. */
    bool has_symbol;
    bool is_inherited; /* It is "f (in child)". */
    /* Set if it has no copy out of line. Its address is then 0, and its symbol is from DWARF. */
    const struct source_function *inlined;

    /* Private: found on first use. */
    const char *name;
    struct source_line source;
    bool source_was_sought;
};

uint32_t trace_function_count(const struct trace *trace);
const struct function *trace_function(const struct trace *trace, uint32_t id);

/* Whether the function is patched, and is what the compiler split off another. Calls of the two are
 * not separate calls of the source's function, so they must not be added up. */
bool function_is_part(const struct function *function);
/* False for a patched function that is only ever counted. */
bool function_can_be_timed(const struct function *function);

/* Demangled and short. A part keeps its suffix, as in "parse.part.0". */
const char *function_name(struct trace *trace, const struct function *function);

static inline const char *function_name_by_id(struct trace *trace, uint32_t id)
{
    return function_name(trace, trace_function(trace, id));
}

/* `file` is NULL without debug data. Reads DWARF, so ask only for what is shown. */
struct source_line function_source(struct trace *trace, const struct function *function);
/* Unlike their ids, this holds for a function and the frames of it that a child has inherited. */
bool functions_share_code(const struct trace *trace, uint32_t a, uint32_t b);
/* Whether an inlined function may be the one that a hook names, which can be in another module. */
bool functions_are_namesakes(struct trace *trace, uint32_t a, uint32_t b);
/* A total order by name, module, symbol and file, for breaking ties. */
int function_compare(struct trace *trace, const struct function *a, const struct function *b);

struct code_address {
    struct module *module; /* NULL if no module held it. */
    uint64_t address;      /* Link-time. */
};

/* Where a call was made, in patched code or under --call-sites. Id 0 means unknown. */
struct site {
    struct code_address caller; /* The return address of the call, or of what it is inlined in. */
    struct code_address hook;   /* The return address of its entry hook. */
    uint32_t callee;
    uint32_t is_tail_call; /* `hook` is then the timed function that made it. */
};

const struct site *trace_site(const struct trace *trace, uint32_t id);

/* The rest is private to this folder. Each _intern function returns the id of an equal item if
 * there is one, and otherwise adds the item. */
struct function_store *function_store_create(void);
void function_store_destroy(struct function_store *store);

/* `distinction` tells apart functions that have the same symbol and module. */
uint32_t function_intern(struct trace *trace, struct function function, const char *distinction);
/* "f (in child)", which stands for the frames of function `id` that forked children inherit. */
uint32_t function_intern_inherited(struct trace *trace, uint32_t id);
const struct name_pattern *name_pattern_intern(struct trace *trace, const char *text);
uint32_t site_intern(struct trace *trace, struct site site);
/* A group's id is that of the first `function` that was interned under its name. */
uint32_t group_intern(struct trace *trace, const char *name, uint32_t function);
