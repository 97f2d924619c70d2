/* Decides which traced functions go in the file for the linker, and whether any may be missing. */
#pragma once

#include "analysis/choice.h"
#include "analysis/order/link_names.h"
#include "analysis/order/order.h"

struct placement {
    struct link_names *names;
    bool has_libcalls; /* Whether functions of libraries that were not rebuilt are placed too. */
};

/* How many called functions could be placed in principle, and why some of them were not. */
struct placement_tally {
    guint called;
    guint nameless; /* They have no symbol. */
    guint absent;   /* The binary to be linked has no code under their names. */
    /* Two modules that placed functions belong to. The second is NULL if there is only one. */
    const char *module, *other_module;
};

/* Returns why the trace may lack some first calls, or NULL. */
const char *placement_find_gap(struct trace *trace, const struct query *query);
/* Returns the name of the module whose file is named like `binary`, or NULL. */
char *placement_module_of(const struct trace *trace, const char *binary);
/* The functions that can be placed. `placement` must outlive the result. */
struct choice placement_choice(struct trace *trace, const struct placement *placement);
/* Removes the functions that cannot be placed from an array of struct first_call. */
struct placement_tally placement_filter(struct trace *trace, const struct placement *placement,
                                        GArray *first_calls);
