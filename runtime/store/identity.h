/* What the trace says about this process and its machine. */
#pragma once

#include "common/format/format.h"

#include <stddef.h>

struct identity {
    struct dwell_process facts;
    uint64_t boot;
    bool began_run;      /* Neither `record` nor another traced process has started it. */
    const char *strings; /* The four that follow the facts. */
    size_t string_bytes;
};

/* Call at the start, while the process has one thread. */
void identity_learn(uint64_t run, uint64_t start_ns);
/* In a child process. */
void identity_renew(uint64_t start_ns);
const struct identity *identity_get(void);
