/* What the trace says about this process and its machine. */
#pragma once

#include "common/base/text.h"
#include "common/format/format.h"

struct identity {
    struct dwell_process facts;
    uint64_t boot;
    bool began_run;      /* Neither `record` nor a traced process started this process. */
    const char *strings; /* The program, machine name, system and filters, each terminated. */
    size_t string_bytes;
};

/* Call at the start, while the process has one thread. */
void identity_learn(uint64_t run, uint64_t start_ns);
/* Call this in a forked child, to update what differs from the parent. */
void identity_renew(uint64_t start_ns);
const struct identity *identity_get(void);
/* False in a forked child until identity_renew(), and in a vfork child, which shares our memory but
 * not our threads. */
bool identity_is_own_process(void);
/* Adds the name of a file of the run, as RUN-NUMBER and the suffix. Returns the whole path. */
const char *identity_add_name(struct text *path, uint64_t number, const char *suffix);
