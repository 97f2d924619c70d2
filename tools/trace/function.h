/* The functions of a trace.
 *
 * A function is its module's name, its symbol and, where the symbol is ambiguous, its source file.
 * It gets a small id when a walk first meets it. Walks run in parallel, so ids differ from one
 * reading to the next: never let them decide the order of output. Id 0 is the root of every stack.
 * Everything here is thread-safe, and pointers stay valid until the trace is closed. */
#pragma once

#include "symbols/image.h"
#include "trace/trace.h"

enum function_kind {
    FUNCTION_INSTRUMENTED,
    FUNCTION_LIBCALL,
    FUNCTION_REGION,
    FUNCTION_UNWOUND, /* An uninstrumented caller found by --unwind: never counted, and untimed. */
    FUNCTION_UNKNOWN, /* The root, and frames whose entry lies in a damaged block. */
    FUNCTION_HOST = FUNCTION_UNWOUND,
};

enum { FUNCTION_ROOT = 0 };

struct function {
    uint32_t id;
    enum function_kind kind;
    const char *symbol;      /* Mangled. Without one it is module+0xoffset, like the name. */
    const char *module_name; /* Never NULL. */
    struct module *module;   /* The first build that it was met in. NULL for regions. */
    uint64_t address;        /* Link-time, in that build. */
    bool has_symbol;

    /* Private: found on first use. */
    const char *name;
    struct source_line source;
    bool source_was_sought;
};

uint32_t trace_function_count(const struct trace *trace);
const struct function *trace_function(const struct trace *trace, uint32_t id);

/* Demangled and short. */
const char *function_name(struct trace *trace, const struct function *function);
/* `file` is NULL without debug data. Reads DWARF, so ask only for what is shown. */
struct source_line function_source(struct trace *trace, const struct function *function);
/* A total order by name, module, symbol and file, for breaking ties. */
int function_compare(struct trace *trace, const struct function *a, const struct function *b);

/* Where a call was made, under --call-sites. Id 0 means unknown. */
struct code_address {
    struct module *module; /* NULL if no module held it. */
    uint64_t address;      /* Link-time. */
};

struct site {
    struct code_address caller; /* The return address of the call, or of what it is inlined in. */
    struct code_address hook;   /* The return address of its entry hook. */
};

const struct site *trace_site(const struct trace *trace, uint32_t id);

/* NULL if the trace holds no names for the module. */
struct image *module_image(struct trace *trace, struct module *module);
