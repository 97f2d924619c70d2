/* Which functions have their arguments and return values recorded, and where those are.
 *
 * Only the debug data can tell, and the runtime has no means to read that. So for each module in
 * which a pattern of --args matches, it has `dwell plan-values` make a plan. */
#pragma once

#include "common/format/value_plan.h"
#include "modules/modules.h"

/* What is recorded of each call of one function. It is never freed. */
struct capture {
    uintptr_t address;
    struct dwell_value *values; /* The arguments, and then any return value. */
    uint32_t first_variable;    /* The number of the first in the trace. */
    uint8_t argument_count;
    bool has_return_value;
    bool has_hooks; /* They record the call itself. */
    uint8_t reason; /* An enum dwell_patch_reason: why its values cannot be recorded. */
};

/* Those of one module, by address. */
struct captures {
    const struct captures *older;
    struct module *module;
    const char *strings;
    uint32_t count;
    struct capture items[];
};

/* Reads the specs. Returns false if there is no memory. */
bool captures_start(void);
bool captures_are_wanted(void);

/* A module that is not traced anyway takes only the specs without wildcards, or '*' would patch all
 * of libc. */
struct capture_request {
    struct module *module;
    bool is_traced;
    bool has_match; /* Set by captures_match(). */
};

/* Only for the drain, with a struct capture_request. It notes which patterns have matched. */
void captures_match(void *request);
/* Needs the loader's lock. Returns NULL if there is nothing to capture. */
struct captures *captures_plan(const struct capture_request *request);

/* `captures` may be NULL, and so may the result. */
struct capture *captures_find(struct captures *captures, uintptr_t address);

/* Offers them to the drain, which describes them in the trace. Their reasons are final by now. */
void captures_publish(struct captures *captures);
const struct captures *captures_newest(void);
