#include "trace/walk_samples.h"

#include "trace/walk_stack.h"

void walk_push_sampled(struct walk *walk, uint32_t function, enum path_kind kind)
{
    if (kind == PATH_INHERITED)
        walk_push_inherited(walk, walk_describe(walk, function), CALL_FROM_SAMPLES);
    else
        walk_push_checked(walk, walk_describe(walk, function), CALL_FROM_SAMPLES);
}

/* Leaves and enters as few pieces as it takes to have `path` open. `open` has the path of each open
 * piece, starting with the root. */
static void move_to(struct walk *walk, const struct paths *paths, GArray *open, uint32_t path)
{
    guint old_count = open->len, depth = paths_node(paths, path)->depth;

    g_array_set_size(open, depth + 1);
    for (; depth >= old_count || g_array_index(open, uint32_t, depth) != path; depth--) {
        g_array_index(open, uint32_t, depth) = path;
        path = paths_node(paths, path)->parent;
    }
    walk_pop_checked(walk, old_count - 1 - depth, 0);
    while (++depth < open->len) {
        const struct path_node *node = paths_node(paths, g_array_index(open, uint32_t, depth));

        walk_push_sampled(walk, node->function, node->kind);
    }
}

/* How much of a pool has been handed out: to callees, and to the holder itself. */
struct progress {
    double weight_ns[2];
    struct duration given[2];
};

static void add_variance(struct duration *time, const struct pool *pool, double square_ns2)
{
    pool_add_variance(time, pool->self, pool->weight_ns, square_ns2);
}

/* Rounds what has been given so far, so that the shares add up exactly. */
static struct duration take_share(const struct sample_sum *sum, const struct pool *pool,
                                  struct progress *progress)
{
    bool is_own = sum->path == sum->holder;
    double weight_ns = is_own ? pool->weight_ns - pool->callee_weight_ns : pool->callee_weight_ns;
    struct duration whole = is_own ? duration_between(pool->callees, pool->self) : pool->callees;
    struct duration before = progress->given[is_own], share;

    progress->weight_ns[is_own] += sum->weight_ns;
    progress->given[is_own] = pool_part(whole, fmin(progress->weight_ns[is_own] / weight_ns, 1));
    share = duration_between(before, progress->given[is_own]);
    add_variance(&share, pool, sum->square_ns2);
    return share;
}

static void tell_visitor(struct walk *walk, const struct sample_sum *sum, struct duration time)
{
    const struct visitor *visitor = walk->cold->visitor;
    struct call *call = walk_owning_call(walk);

    if (walk->top->flags & CALL_UNDER) {
        walk->cold->sums.under.samples += sum->count;
        walk->cold->sums.under.sampled_ns += sum->weight_ns;
    }
    if (call == walk->stack || call->flags & CALL_VISIBILITY)
        return;
    if (visitor->ticked && sum->thread->process->facts.features & DWELL_FEATURE_USER_SYS)
        visitor->ticked(walk, call, sum->count - sum->system_count, sum->system_count);
    if (visitor->sampled_code)
        visitor->sampled_code(walk, call, sum->code, duration_cpu(time));
}

/* The holder's self time stays a measured one unless some of it went to callees. It then gets the
 * variance of its own samples, and that of one more, since it may have had none by chance. */
static void doubt_holder(struct call *holder, const struct sample_sum *sum, const struct pool *pool,
                         const struct progress *progress)
{
    double mean_ns = pool->weight_ns / (double)pool->count;

    if (pool->callee_weight_ns == 0)
        return;
    if (progress->weight_ns[false] + progress->weight_ns[true] == 0)
        add_variance(&holder->self, pool, mean_ns * mean_ns);
    if (sum->path == sum->holder)
        add_variance(&holder->self, pool, sum->square_ns2);
}

void walk_samples(struct walk *walk, struct sample_index *index)
{
    g_autofree struct progress *progress = g_new0(struct progress, index->pools->len);
    g_autoptr(GArray) open = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), 1);

    index->variance = (struct duration){0};
    for (guint i = 0; i < index->sums->len; i++) {
        const struct sample_sum *sum = index->sums->pdata[i];
        const struct pool *pool = &g_array_index(index->pools, struct pool, sum->pool);
        struct duration time;

        if (walk->thread != sum->thread) {
            move_to(walk, &index->paths, open, 0);
            walk->thread = sum->thread;
            if (walk->cold->visitor->reserve)
                walk->cold->visitor->reserve(walk, trace_function_count(walk->trace));
        }
        walk->now_ns = sum->first_ns;
        move_to(walk, &index->paths, open, sum->holder);
        doubt_holder(walk->top, sum, pool, &progress[sum->pool]);
        time = take_share(sum, pool, &progress[sum->pool]);
        add_variance(&index->variance, pool, sum->square_ns2);
        move_to(walk, &index->paths, open, sum->path);
        tell_visitor(walk, sum, time);
        if (sum->path == sum->holder)
            continue;
        walk->top->self = walk->clock = time;
        move_to(walk, &index->paths, open, sum->holder);
        walk->clock = (struct duration){0};
    }
    move_to(walk, &index->paths, open, 0);
}
