/* Millions of histograms of durations, most of which are nearly empty. A bucket in use takes 8
 * bytes. The buckets are those of durations.h. */
#pragma once

#include "analysis/calls/durations.h"

struct histograms {
    struct pair_map recent; /* From a histogram and a bucket to calls. It stays small. */
    GArray *cells;      /* uint64_t: a histogram, a bucket and a count, from the top bit down. */
    guint merged_count; /* How many cells there were when equal ones were last merged. */
};

void histograms_init(struct histograms *histograms);
void histograms_deinit(struct histograms *histograms);
void histograms_count(struct histograms *histograms, uint32_t histogram, int64_t time_ns);
void histograms_finish(struct histograms *histograms);
/* Once finished: appends each struct duration_bucket of one histogram, shortest first. A bucket
 * may come several times in a row. */
void histograms_list(const struct histograms *histograms, uint32_t histogram, GArray *buckets);
