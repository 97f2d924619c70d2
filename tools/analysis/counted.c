#include "analysis/counted.h"

#include "common/base/compare.h"
#include "trace/pair_map.h"

#include <math.h>

/* A timed call lacks the overlap with its neighbours that a counted call has. So the mean of such
 * calls may be off by this much, however many there are. */
static const double BIAS_NS = 20;
/* No more is taken out of a spot check. Beyond this, nested calls are the likelier cause of a
 * misfit.
 */
static const double KNOWN_BIAS_NS_MAX = 30;
/* A group tells of the bias if it has this many spot checks. */
static const double BIAS_CHECKS_MIN = 16;
static const double STANDARD_ERRORS = 3;
/* One interrupt in a spot check would count once for each call of its batch. So a spot check stands
 * for at most this many times the CPU time in which its batch was made, and the excess is only
 * error. */
static const double SPANS_MAX = 16;

/* What says who made a group's calls, from the best evidence to the worst. */
enum evidence { BY_CHECKS, BY_TIMED_CALLS, BY_BATCHES, EVIDENCES };

/* Sums over spot checks, with weight w and CPU time x. */
struct check_sums {
    double count, w, wx, ww, wwx, wwxx;
    /* These are weighted too. `own` is the part of x that is in the caller's self time. */
    double own, excess, wait, error;
    double cpu; /* Not weighted, and with the excess. */
};

/* What is known of the calls of one group from one caller, or from all. */
struct pair {
    uint32_t caller, group;
    uint64_t calls[EVIDENCES];
    uint64_t outermost_calls;
    int64_t counting_ps;
    struct check_sums checks;
    struct duration timed;
    bool matches; /* As in struct batch. */
};

struct counted {
    GArray *pairs;
    struct pair_map numbers;       /* From a caller and a group to the pair's index plus 1. */
    GHashTable *groups;            /* Those that have a batch. */
    struct pair_map batch_calls;   /* By thread and group. */
    struct pair_map checked_calls; /* By thread and the pair's index. */
};

void counted_sums_add(struct counted_sums *sums, const struct counted_sums *more)
{
    sums->calls += more->calls;
    sums->own_ns += more->own_ns;
    sums->own_most_ns += more->own_most_ns;
    sums->held_ns += more->held_ns;
    sums->held_most_ns += more->held_most_ns;
    sums->has_callees |= more->has_callees;
}

void counted_sums_add_own(struct counted_sums *sums, const struct counted_share *share)
{
    sums->calls += share->calls;
    sums->own_ns += share->own_ns;
    sums->own_most_ns += share->own_most_ns;
}

void counted_sums_add_held(struct counted_sums *sums, const struct counted_share *share,
                           struct duration self)
{
    sums->has_callees = true;
    if (!share->is_held)
        return;
    sums->held_ns = MIN(sums->held_ns + share->own_ns, self.wall_ns);
    sums->held_most_ns = MIN(sums->held_most_ns + share->own_most_ns, self.wall_ns);
}

struct counted *counted_create(void)
{
    struct counted *counted = g_new(struct counted, 1);

    counted->pairs = g_array_new(false, false, sizeof(struct pair));
    counted->groups = g_hash_table_new(NULL, NULL);
    pair_map_init(&counted->numbers);
    pair_map_init(&counted->batch_calls);
    pair_map_init(&counted->checked_calls);
    return counted;
}

void counted_destroy(struct counted *counted)
{
    g_array_unref(counted->pairs);
    g_hash_table_unref(counted->groups);
    pair_map_deinit(&counted->numbers);
    pair_map_deinit(&counted->batch_calls);
    pair_map_deinit(&counted->checked_calls);
    g_free(counted);
}

bool counted_is_empty(const struct counted *counted)
{
    return counted->pairs->len == 0;
}

static struct pair *find_pair(struct counted *counted, uint32_t caller, uint32_t group)
{
    uint64_t *number = pair_map_at(&counted->numbers, caller, group);

    if (*number == 0) {
        struct pair pair = {.caller = caller, .group = group};

        *number = g_array_append_val(counted->pairs, pair)->len;
        g_hash_table_add(counted->groups, GUINT_TO_POINTER(group));
    }
    return &g_array_index(counted->pairs, struct pair, *number - 1);
}

static void add_checks(struct check_sums *sums, struct check_sums more)
{
    sums->count += more.count;
    sums->w += more.w;
    sums->wx += more.wx;
    sums->ww += more.ww;
    sums->wwx += more.wwx;
    sums->wwxx += more.wwxx;
    sums->own += more.own;
    sums->excess += more.excess;
    sums->wait += more.wait;
    sums->error += more.error;
    sums->cpu += more.cpu;
}

static void add_pair(struct pair *pair, const struct pair *more)
{
    for (enum evidence i = 0; i < EVIDENCES; i++)
        pair->calls[i] += more->calls[i];
    pair->outermost_calls += more->outermost_calls;
    pair->counting_ps += more->counting_ps;
    pair->matches |= more->matches;
    add_checks(&pair->checks, more->checks);
    duration_add(&pair->timed, more->timed);
}

static void add_checked_calls(struct counted *counted, uint32_t thread, const struct pair *pair,
                              uint64_t calls)
{
    *pair_map_at(&counted->checked_calls, thread,
                 (uint32_t)(pair - (const struct pair *)counted->pairs->data)) += calls;
}

void counted_add_batch(struct counted *counted, uint32_t caller, const struct walk *walk,
                       const struct batch *batch)
{
    struct pair *pair = find_pair(counted, caller, batch->group);

    pair->calls[BY_BATCHES] += batch->calls;
    *pair_map_at(&counted->batch_calls, walk->thread->index, batch->group) += batch->calls;
    if (batch->has_spot_check)
        add_checked_calls(counted, walk->thread->index, pair, batch->calls);
    pair->outermost_calls += batch->outermost_calls;
    pair->counting_ps += batch->error_ps;
    pair->matches |= batch->matches;
}

void counted_add_spot_check(struct counted *counted, uint32_t caller, const struct walk *walk,
                            const struct batch *batch, const struct call *check)
{
    struct duration total = call_total(walk, check);
    double w = batch->outermost_calls, whole = (double)duration_cpu_ns(total);
    double span = (double)batch->span_ns - whole;
    double most = w > 0 && span > 0 ? SPANS_MAX * span / w : INFINITY;
    double x = fmin(whole, most);
    bool is_held = call_holder(check) == counted_caller(check - 1);
    /* BIAS_NS covers the spot check's own hook. */
    int64_t error_ps = MAX(total.cpu_error_ps - walk->hook_error_ps, 0);

    add_checks(
        &find_pair(counted, caller, batch->group)->checks,
        (struct check_sums){.count = w > 0,
                            .w = w,
                            .wx = w * x,
                            .ww = w * w,
                            .wwx = w * w * x,
                            .wwxx = w * w * x * x,
                            .own = is_held ? w * fmin((double)duration_cpu_ns(check->self), x) : 0,
                            .excess = w * (whole - x),
                            .wait = w * (double)total.wait_ns,
                            .error = w * (double)error_ps,
                            .cpu = w > 0 ? whole : 0});
}

static struct pair *find_same_pair(struct counted *counted, const struct counted *more, guint index,
                                   const uint32_t *callers)
{
    const struct pair *pair = &g_array_index(more->pairs, struct pair, index);

    return find_pair(counted, callers ? callers[pair->caller] : pair->caller, pair->group);
}

void counted_merge(struct counted *counted, const struct counted *more, const uint32_t *callers)
{
    g_autoptr(GArray) checked = pair_map_list(&more->checked_calls);

    for (guint i = 0; i < more->pairs->len; i++)
        add_pair(find_same_pair(counted, more, i, callers),
                 &g_array_index(more->pairs, struct pair, i));
    pair_map_add(&counted->batch_calls, &more->batch_calls);
    for (guint i = 0; i < checked->len; i++) {
        const struct pair_slot *slot = &g_array_index(checked, struct pair_slot, i);

        add_checked_calls(counted, pair_slot_first(slot),
                          find_same_pair(counted, more, pair_slot_second(slot), callers),
                          slot->value);
    }
}

void counted_add_timed(struct counted *counted, uint32_t caller, uint32_t group, uint64_t calls,
                       struct duration total)
{
    if (g_hash_table_contains(counted->groups, GUINT_TO_POINTER(group)))
        add_pair(find_pair(counted, caller, group),
                 &(struct pair){.calls[BY_TIMED_CALLS] = calls, .timed = total});
}

/* The CPU time of all counted calls of a group, and its bounds, in nanoseconds. `least` may be
 * below zero, so that a time that could be nothing has an error larger than itself. */
struct estimate {
    double cpu, least, most;
};

struct division {
    GArray *shares;
    double whole_ns; /* The most that any function can take. */
    double bias_ns;  /* What each spot check is known to be too long by. */
    counted_find_room *find_room;
    const void *context;
    bool is_sampled; /* The walk has given counted calls their time. */
};

/* The standard error of a weighted mean covers the spread that the spot checks show. A further term
 * covers rare long calls that no spot check has met. */
static double error_of_mean(const struct check_sums *sums)
{
    double mean = sums->wx / sums->w;
    double squares = fmax(sums->wwxx - 2 * mean * sums->wwx + mean * mean * sums->ww, 0);
    double standard_error = sqrt(squares * sums->count / fmax(sums->count - 1, 1)) / sums->w;

    return STANDARD_ERRORS * standard_error + mean / sqrt(sums->count) +
           sums->error / sums->w / 1000;
}

static double outermost_calls(const struct pair *all)
{
    return fmax((double)all->outermost_calls, all->checks.w);
}

static double check_mean(const struct pair *all)
{
    return all->checks.wx / all->checks.w;
}

/* How much longer the spot checks took than the group's other timed calls, as in cold code. */
static double lead_of_checks_ns(const struct pair *all)
{
    double others = (double)all->calls[BY_TIMED_CALLS] - all->checks.count;
    double others_ns = fmax((double)duration_cpu_ns(all->timed) - all->checks.cpu, 0);

    return others >= BIAS_CHECKS_MIN ? check_mean(all) - others_ns / others : 0;
}

static struct estimate estimate_group(const struct division *division, const struct pair *all)
{
    const struct check_sums *checks = &all->checks;
    double calls = outermost_calls(all), timed_calls = (double)all->calls[BY_TIMED_CALLS];
    double room_ns = fmax(division->whole_ns - (double)all->timed.wall_ns, 0);
    struct estimate each = {.most = calls > 0 ? division->whole_ns / calls : 0};

    if (checks->w > 0) {
        double mean = fmax(check_mean(all) - division->bias_ns, 0);
        double error =
            error_of_mean(checks) + BIAS_NS + fmax(division->bias_ns, lead_of_checks_ns(all));

        each = (struct estimate){mean, mean - error, mean + error};
    } else if (timed_calls > 0) {
        each.cpu = (double)duration_cpu_ns(all->timed) / timed_calls;
        each.most = 2 * each.cpu + BIAS_NS;
    }
    return (struct estimate){fmin(calls * each.cpu, room_ns),
                             CLAMP(calls * each.least, -division->whole_ns, division->whole_ns),
                             fmin(calls * each.most, division->whole_ns)};
}

static double fraction(double part, double whole, double otherwise)
{
    return whole > 0 ? part / whole : otherwise;
}

/* Gives a pair its part of the group's time, as far as its caller can hold that. */
static void share_time(const struct division *division, const struct pair *pair,
                       const struct pair *all, enum evidence evidence, struct counted_share *share)
{
    const struct check_sums *own = &pair->checks, *every = &all->checks;
    struct estimate group = estimate_group(division, all);
    double of_calls = fraction(
        own->w, every->w, fraction((double)pair->calls[evidence], (double)all->calls[evidence], 0));
    double of_time = fraction(own->wx, every->wx, of_calls);
    double cpu = group.cpu * of_time;
    double self = cpu * fraction(own->own, own->wx, 1), callees = cpu - self;
    double least = group.least * fmin(of_calls, of_time);
    double most = fmin(group.most * fmax(of_calls, of_time) + own->excess, division->whole_ns);
    /* A function that is only counted is tiny, so a wait in a spot check is chance. It is only
     * error.
     */
    double most_wait = fmin(own->wait, division->whole_ns), error;

    share->is_held = every->w > 0 || all->calls[BY_TIMED_CALLS] > 0;
    if (pair->caller != 0 && (every->w > 0 || evidence != BY_BATCHES)) {
        struct counted_room room = division->find_room(division->context, pair->caller);
        double self_room = (double)MAX(duration_cpu_ns(room.self), 0);
        double total_room = fmax((double)duration_cpu_ns(room.total), self_room);

        self = fmin(self, self_room);
        callees = fmin(callees, total_room - self_room);
        most_wait = fmin(most_wait, (double)room.total.wait_ns);
        /* The fewer spot checks there are, the more calls may have come from callers without one.
         */
        most = fmin(most, total_room + most / sqrt(fmax(every->count, 1)));
    }
    cpu = self + callees;
    /* If even the least does not fit, the spot checks say nothing. */
    error = fmax(most - cpu, least > cpu ? least : cpu - least);
    share->total = (struct duration){.wall_ns = llround(cpu),
                                     .cpu_error_ps = llround(error) * 1000,
                                     .wait_error_ns = llround(most_wait)};
    share->own_ns = llround(self);
    share->own_most_ns = llround(fmax(most - callees, self) + most_wait);
}

/* Samples have found the stubs' time in the function that was counted, so it is that one's error.
 */
static void share_cost(const struct pair *all, struct counted_share *share)
{
    double calls = (double)all->calls[BY_BATCHES];
    double cost_ps = (double)all->counting_ps * fraction((double)share->calls, calls, 0);

    share->self_error_ps = llround(cost_ps);
    share->total.cpu_error_ps = llround(cost_ps * fraction((double)all->outermost_calls, calls, 0));
}

/* The pairs of one group, and their sum. */
struct group {
    const struct pair *pairs;
    guint count;
    struct pair all;
};

static void divide_group(const struct division *division, const struct group *group)
{
    const struct pair *pairs = group->pairs, all = group->all;
    enum evidence evidence = BY_CHECKS;
    uint64_t left;
    guint first = division->shares->len, largest = 0;

    while (evidence < BY_BATCHES && all.calls[evidence] == 0)
        evidence++;
    left = all.calls[BY_BATCHES];
    for (guint i = 0; i < group->count; i++) {
        struct counted_share share = {.caller = pairs[i].caller, .group = pairs[i].group};
        double part = fraction((double)pairs[i].calls[evidence], (double)all.calls[evidence], 0);

        if (part == 0 && pairs[i].checks.w == 0)
            continue;
        share.calls = MIN((uint64_t)llround(part * (double)all.calls[BY_BATCHES]), left);
        left -= share.calls;
        if (division->is_sampled)
            share_cost(&all, &share);
        else
            share_time(division, &pairs[i], &all, evidence, &share);
        g_array_append_val(division->shares, share);
    }
    if (left == 0)
        return;

    struct counted_share *shares = &g_array_index(division->shares, struct counted_share, first);

    for (guint i = 1; i < division->shares->len - first; i++)
        largest = shares[i].calls > shares[largest].calls ? i : largest;
    shares[largest].calls += left;
}

/* A thread's spot checks stand for all its calls of the group, and for no other thread's. `pairs`
 * is a copy of those of `counted`. */
static void weigh_checks(struct counted *counted, struct pair *pairs)
{
    g_autoptr(GArray) checked = pair_map_list(&counted->checked_calls);
    const struct pair_slot *slots = (const void *)checked->data;
    struct pair_map by_group;

    pair_map_init(&by_group);
    for (guint i = 0; i < checked->len; i++)
        *pair_map_at(&by_group, pair_slot_first(&slots[i]),
                     pairs[pair_slot_second(&slots[i])].group) += slots[i].value;
    for (guint i = 0; i < checked->len; i++) {
        uint32_t thread = pair_slot_first(&slots[i]);
        struct pair *pair = &pairs[pair_slot_second(&slots[i])];
        double part = (double)slots[i].value / (double)*pair_map_at(&by_group, thread, pair->group);

        pair->calls[BY_CHECKS] += (uint64_t)llround(
            part * (double)*pair_map_at(&counted->batch_calls, thread, pair->group));
    }
    pair_map_deinit(&by_group);
}

static int compare_groups(const void *a, const void *b)
{
    return COMPARE(((const struct pair *)a)->group, ((const struct pair *)b)->group);
}

/* `sorted` has the pairs by group. */
static GArray *list_groups(const GArray *sorted)
{
    GArray *groups = g_array_new(false, false, sizeof(struct group));
    const struct pair *pairs = (const void *)sorted->data;

    for (guint first = 0, end = 0; first < sorted->len; first = end) {
        struct group group = {.pairs = pairs + first};

        for (; end < sorted->len && pairs[end].group == pairs[first].group; end++, group.count++)
            add_pair(&group.all, &pairs[end]);
        g_array_append_val(groups, group);
    }
    return groups;
}

static int compare_means(const void *a, const void *b)
{
    const struct pair *const *left = a, *const *right = b;

    return COMPARE(check_mean(*left), check_mean(*right));
}

/* The median counted call is a leaf or nearly so, and takes about the program's CPU time for each
 * counted call, or less. If its spot checks take longer, timing has added the difference to all. */
static double find_bias_ns(const GArray *groups, double cpu_ns)
{
    g_autoptr(GPtrArray) checked = g_ptr_array_new();
    double calls = 0, quicker = 0, median_ns = 0;

    for (guint i = 0; i < groups->len; i++) {
        struct pair *all = &g_array_index(groups, struct group, i).all;

        if (all->checks.count >= BIAS_CHECKS_MIN) {
            g_ptr_array_add(checked, all);
            calls += outermost_calls(all);
        }
    }
    g_ptr_array_sort(checked, compare_means);
    for (guint i = 0; i < checked->len && quicker < calls / 2; i++) {
        quicker += outermost_calls(checked->pdata[i]);
        median_ns = check_mean(checked->pdata[i]);
    }
    return calls > 0 ? CLAMP(median_ns - cpu_ns / calls, 0, KNOWN_BIAS_NS_MAX) : 0;
}

/* The counted calls of a function that matches `under` have their time in callers that the query
 * omits, so the bases of shares lack it. `first` is the group's first share. */
static void add_to_bases(struct walk_summary *summary, const GArray *shares, guint first)
{
    for (guint i = first; i < shares->len; i++) {
        const struct counted_share *share = &g_array_index(shares, struct counted_share, i);
        int64_t time_ns = share->caller == 0 ? share->total.wall_ns : 0;

        summary->share_base_ns += time_ns;
        summary->cpu_ns += time_ns;
    }
}

GArray *counted_divide(struct counted *counted, struct walk_summary *summary,
                       counted_find_room *find_room, const void *context)
{
    const int64_t cpu_ns = summary->untimed_match ? summary->whole_cpu_ns : summary->cpu_ns;
    /* The limit keeps sums of errors in picoseconds from overflowing, whatever the trace holds. */
    const double whole_ns = fmin((double)MAX(cpu_ns, summary->share_base_ns), 1e14);
    g_autoptr(GArray) sorted = g_array_copy(counted->pairs);

    weigh_checks(counted, (void *)sorted->data);
    g_array_sort(sorted, compare_groups);

    g_autoptr(GArray) groups = list_groups(sorted);
    struct division division = {g_array_new(false, false, sizeof(struct counted_share)),
                                summary->has_times ? whole_ns : 0,
                                find_bias_ns(groups, (double)cpu_ns),
                                find_room,
                                context,
                                summary->is_divided};

    for (guint i = 0; i < groups->len; i++) {
        const struct group *group = &g_array_index(groups, struct group, i);
        guint first = division.shares->len;

        divide_group(&division, group);
        if (group->all.matches)
            add_to_bases(summary, division.shares, first);
    }
    return division.shares;
}
