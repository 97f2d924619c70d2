#include "analysis/locks/lock_events.h"

#include "analysis/choice.h"
#include "analysis/locks/lock_sites.h"
#include "common/base/compare.h"

struct block_range {
    const struct thread *thread;
    int64_t start_ns;
    GArray *events;
};

struct collector {
    struct trace *trace;
    const struct query *query;
    GArray *ranges; /* struct block_range, of those that have events */

    /* Of a worker: */
    struct lock_sites *sites;
    struct choice kept;
    GArray *events; /* Of the current range, or NULL. */
    bool selects_thread;
};

WALK_DEFINE_LOOP(loop, walk_ignore, walk_ignore)

static void begin_range(struct walk *walk)
{
    struct collector *collector = walk->state;

    collector->events = NULL;
    collector->selects_thread = query_selects_thread(collector->query, walk->thread);
}

static bool is_kept(struct trace *trace, const struct function *function, const void *query)
{
    return query_visibility(query, trace, function) != VISIBILITY_OMITTED;
}

static bool selects_function(struct collector *collector, uint32_t function)
{
    return function == FUNCTION_ROOT ? !collector->query->functions && !collector->query->modules
                                     : choice_has(&collector->kept, function);
}

static void on_lock(struct walk *walk, const struct dwell_lock_event *found, bool is_shown)
{
    struct collector *collector = walk->state;
    struct lock_event event = {.thread = walk->thread,
                               .object = found->object,
                               .when_ns = walk->now_ns - found->ago_ns,
                               .site = found->site,
                               .epoch = found->epoch,
                               .function = lock_sites_find_in_walk(collector->sites, walk, found),
                               .op = (uint8_t)found->op};

    /* The walk knows only the timed calls, and the function may be inlined or counted. */
    event.is_selected =
        collector->selects_thread && selects_function(collector, event.function) &&
        (is_shown || lock_sites_is_under(collector->sites, walk->thread->process, found));
    if (!collector->events) {
        struct block_range range = {walk->thread, walk->now_ns,
                                    g_array_new(false, false, sizeof event)};

        collector->events = range.events;
        g_array_append_val(collector->ranges, range);
    }
    g_array_append_val(collector->events, event);
}

static void *create_part(void *result)
{
    struct collector *part = g_memdup2(result, sizeof *part);

    part->ranges = g_array_new(false, false, sizeof(struct block_range));
    part->sites = lock_sites_create(part->trace, part->query);
    part->kept = (struct choice){.trace = part->trace, .test = is_kept, .context = part->query};
    return part;
}

static void merge_part(void *result, void *state)
{
    g_autofree struct collector *part = state;

    g_array_append_vals(((struct collector *)result)->ranges, part->ranges->data,
                        part->ranges->len);
    g_array_unref(part->ranges);
    choice_deinit(&part->kept);
    lock_sites_destroy(part->sites);
}

static int compare_ranges(const void *first, const void *second)
{
    const struct block_range *a = first, *b = second;

    return a->thread != b->thread ? COMPARE(a->thread->index, b->thread->index)
                                  : COMPARE(a->start_ns, b->start_ns);
}

struct walk_summary lock_events_read(struct trace *trace, const struct query *query,
                                     void (*take)(void *context, const struct lock_event *event),
                                     void *context)
{
    static const struct visitor visitor = {WALK_VISIT(loop, walk_ignore, walk_ignore),
                                           .begin = begin_range, .lock = on_lock,
                                           .create = create_part, .merge = merge_part};
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct block_range));
    struct collector collector = {.trace = trace, .query = query, .ranges = ranges};
    struct query all = *query;
    struct walk_summary summary;

    all.functions = all.modules = all.threads = all.processes = NULL;
    all.has_rank = false;
    all.range = (struct span){0};
    all.raw = all.ranks_idle_threads = true;
    summary = walk_trace(trace, NULL, &all, &visitor, &collector);
    if (query->range.start_ns || query->range.end_ns) {
        all.range = query->range;
        summary = walk_summarise(trace, &all);
    }
    /* A wait is recorded whether or not its function is timed. */
    summary.counted_functions = 0;
    summary.inexact = NULL;
    g_array_sort(ranges, compare_ranges);
    for (guint i = 0; i < ranges->len; i++) {
        g_autoptr(GArray) events = g_array_index(ranges, struct block_range, i).events;

        for (guint j = 0; j < events->len; j++)
            take(context, &g_array_index(events, struct lock_event, j));
    }
    return summary;
}
