/* All samples of CPU time that a query selects, gathered in a walk of their own.
 *
 * A sample's holder is the innermost timed call. Holders are put in pools, each of which is divided
 * by its own samples. A path of timed calls with enough samples is a pool by itself, so that the
 * parts of a large node in a tree add up to it. The other paths that end in one function share a
 * pool, so that their time is divided although most of them have no sample. They share two if
 * the query has `under`, so that no time moves between the calls under a match and the rest. */
#pragma once

#include "trace/sample_paths.h"
#include "trace/sample_routes.h"
#include "trace/walk_parallel.h"

/* The samples of one thread with the same stack and address. */
struct sample_sum {
    const struct thread *thread;
    uint32_t holder, path; /* Paths. They are equal if the time is the holder's own. */
    struct code_address code;

    uint64_t context;          /* See sample_context(). */
    uint32_t pool, shared_key; /* The second finds the pool that its holder may share. */
    uint64_t count, system_count;
    double weight_ns, square_ns2;
    double counting_ns; /* The weight of those in a stub. */
    int64_t first_ns;
};

struct pool {
    uint64_t count;
    double weight_ns, callee_weight_ns; /* The second is that of samples below the holder. */
    double counting_ns;                 /* That of samples in stubs. */
    /* The part of its calls' time that went on counting. `weight_ns` and `self` lack that. */
    double counting_share;
    /* Its calls' self time on a core or waiting for one, and the part of that which goes to
     * callees. walk_divide() sums them. */
    struct duration self, callees;
};

/* A part, from 0 to 1, of the CPU time and of the waiting in `whole`. */
static inline struct duration pool_part(struct duration whole, double part)
{
    int64_t wait_ns = llround((double)whole.wait_ns * part);

    return (struct duration){.wall_ns = llround((double)duration_cpu_ns(whole) * part) + wait_ns,
                             .wait_ns = wait_ns,
                             .runnable_ns = llround((double)whole.runnable_ns * part)};
}

/* Adds the variance of some samples, by the sum of their squared weights. They are among samples of
 * `weight_ns` that divide `whole`. */
static inline void pool_add_variance(struct duration *time, struct duration whole, double weight_ns,
                                     double square_ns2)
{
    double scale = (double)whole.wall_ns / weight_ns;
    double cpu_scale = (double)duration_cpu_ns(whole) / weight_ns;
    int64_t variance_us2 = duration_variance_us2(square_ns2 * scale * scale);

    time->variance_us2 += variance_us2;
    time->wait_variance_us2 +=
        variance_us2 - duration_variance_us2(square_ns2 * cpu_scale * cpu_scale);
}

typedef struct sample_index {
    struct trace *trace;
    uint64_t count;
    double weight_ns;
    struct duration variance; /* That of all samples. walk_samples() sums it. */
    struct paths paths;
    struct routes *routes;
    struct site_routes *site_routes;
    struct tail_calls *tails;
    GPtrArray *sums;    /* By thread, and then by the time of their first sample. */
    GArray *pools;      /* The first is that of calls without samples. */
    bool *is_unsampled; /* By thread. The calls of such a thread are in no pool. */

    /* Private. */
    GHashTable *sums_by_place;
    struct pair_map pools_by_context, pools_by_function;
    GMutex lock;
} SampleIndex;

/* Stands for a path of timed calls. That of the root is 0. */
static inline uint64_t sample_context(uint64_t caller_context, uint32_t function)
{
    return (caller_context ^ caller_context >> 31 ^ function) * UINT64_C(0x9e3779b97f4a7c15) + 1;
}

/* `tasks` are as from tasks_plan(). Returns NULL if they have no sample of any kind. */
struct sample_index *sample_index_create(const GArray *tasks, struct trace *trace,
                                         const struct query *query);
void sample_index_destroy(struct sample_index *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SampleIndex, sample_index_destroy)

uint32_t sample_index_find_pool(const struct sample_index *index, uint64_t context,
                                const struct call *call);
