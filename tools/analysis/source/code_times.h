/* The self CPU time of each function of a profile, divided exactly among its addresses. */
#pragma once

#include "analysis/profile.h"

typedef struct code_times {
    /* struct code_time. Each has its share of the error of its function's measured time. */
    GArray *codes;
    struct duration *unsampled; /* By function id: the CPU time that no sample stands for. */
} CodeTimes;

/* `profile` is by function. */
struct code_times *code_times_create(const struct profile *profile);
void code_times_destroy(struct code_times *times);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeTimes, code_times_destroy)
