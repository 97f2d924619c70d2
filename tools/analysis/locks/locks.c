#include "analysis/locks/locks.h"

#include "analysis/compare.h"
#include "analysis/locks/lock_sites.h"
#include "symbols/data_names.h"

#include <inttypes.h>

/* The sizes of glibc's locks and conditions lie between these. */
enum { LOCK_BYTES_MIN = 40, LOCK_BYTES_MAX = 56 };
/* A release is timed just before it is made, and a wait may begin in between. */
enum { RELEASING_NS = 1000 };

struct builder {
    struct locks *locks;
    struct span range;
    struct lock_sites *sites;
    GHashTable *variables; /* By module. */
    GHashTable *rows;      /* By a text that identifies the lock. */
};

static void destroy_row(void *data)
{
    g_autofree struct lock_row *row = data;

    g_free(row->variable);
    g_array_unref(row->durations);
    g_array_unref(row->waiters);
    g_array_unref(row->holders);
}

static char *name_variable(struct builder *builder, struct code_address place)
{
    struct image *image = place.module ? module_image(builder->locks->trace, place.module) : NULL;
    struct data_names *names = g_hash_table_lookup(builder->variables, place.module);

    if (!image)
        return NULL;
    if (!names)
        g_hash_table_insert(builder->variables, place.module, names = data_names_create(image));
    return data_names_find(names, place.address, LOCK_BYTES_MIN, LOCK_BYTES_MAX);
}

static struct lock_row *find_row(struct builder *builder, const struct lock_wait *wait)
{
    const struct process *process = wait->thread->process;
    struct code_address place = resolve_address(process, wait->object, wait->epoch);
    char *key =
        place.module
            ? g_strdup_printf("%d %s %" PRIx64, wait->kind, place.module->key, place.address)
            : g_strdup_printf("%d %u %" PRIx64, wait->kind, process->index, wait->object);
    struct lock_row *row = g_hash_table_lookup(builder->rows, key);

    if (row) {
        g_free(key);
        return row;
    }
    row = g_new(struct lock_row, 1);
    *row = (struct lock_row){.kind = wait->kind,
                             .variable = name_variable(builder, place),
                             .process = process,
                             .address = wait->object,
                             .first_wait =
                                 lock_sites_find(builder->sites, process, wait->site, wait->epoch),
                             .durations = g_array_new(false, false, sizeof(int64_t)),
                             .waiters = g_array_new(false, false, sizeof(struct lock_share)),
                             .holders = g_array_new(false, false, sizeof(struct lock_share))};
    g_hash_table_insert(builder->rows, key, row);
    g_ptr_array_add(
        wait->kind == LOCK_CONDITION ? builder->locks->conditions : builder->locks->rows, row);
    return row;
}

static struct lock_share *find_share(GArray *shares, uint32_t function)
{
    guint i = 0;

    while (i < shares->len && g_array_index(shares, struct lock_share, i).function != function)
        i++;
    if (i == shares->len)
        g_array_append_vals(shares, &(struct lock_share){.function = function}, 1);
    return &g_array_index(shares, struct lock_share, i);
}

static void charge_holder(struct lock_row *row, const struct lock_release *release, int64_t ns)
{
    if (ns > 0)
        find_share(row->holders, release ? release->function : FUNCTION_ROOT)->wait_ns += ns;
}

/* The waits of one row, in order, against the releases at its address. Charging each wait with each
 * of its releases would take their product, so the time between two releases is charged once, for
 * all the waits that cover it. */
struct sweep {
    struct lock_row *row;
    struct release_range releases;
    int64_t *changes; /* By release: how many more waits cover the time up to it. */
    const struct lock_release *first_changed, *last_changed;
    struct span busy; /* The latest period in which some thread was always waiting. */
};

static void flush_sweep(struct sweep *sweep)
{
    int64_t waits = 0;

    for (const struct lock_release *release = sweep->first_changed;
         release && release <= sweep->last_changed; release++) {
        int64_t *change = &sweep->changes[release - sweep->releases.first];

        waits += *change;
        *change = 0;
        if (waits > 0)
            charge_holder(sweep->row, release, waits * (release->when_ns - release[-1].when_ns));
    }
    sweep->first_changed = sweep->last_changed = NULL;
}

/* The release that the end of `shown`, a part of the wait, is charged to. `next` follows that end.
 */
static const struct lock_release *find_last_holder(const struct sweep *sweep,
                                                   const struct lock_wait *wait,
                                                   const struct lock_release *next)
{
    bool has_next = next != sweep->releases.end;

    if (has_next && (wait->ending == WAIT_TIMED_OUT || next->when_ns <= wait->span.end_ns))
        return next;
    return wait->ending == WAIT_SUCCEEDED && next != sweep->releases.first &&
                   next[-1].when_ns >= sweep->busy.start_ns - RELEASING_NS
               ? next - 1
               : NULL;
}

static void charge_holders(struct sweep *sweep, const struct lock_wait *wait, struct span shown)
{
    const struct lock_release *first = releases_after(sweep->releases, shown.start_ns);
    const struct lock_release *next = releases_after(sweep->releases, shown.end_ns);

    if (first != next) {
        charge_holder(sweep->row, first, first->when_ns - shown.start_ns);
        shown.start_ns = next[-1].when_ns;
        sweep->changes[first + 1 - sweep->releases.first]++;
        sweep->changes[next - sweep->releases.first]--;
        sweep->first_changed = sweep->first_changed ? sweep->first_changed : first;
        sweep->last_changed = sweep->last_changed ? MAX(sweep->last_changed, next) : next;
    }
    charge_holder(sweep->row, find_last_holder(sweep, wait, next), shown.end_ns - shown.start_ns);
}

static void count_wait(struct lock_row *row, const struct lock_wait *wait, int64_t wait_ns)
{
    struct lock_share *waiter = find_share(row->waiters, wait->function);

    row->wait_ns += wait_ns;
    row->timed_out += wait->ending == WAIT_TIMED_OUT;
    row->unfinished += wait->ending == WAIT_UNFINISHED;
    g_array_append_val(row->durations, wait_ns);
    waiter->wait_ns += wait_ns;
    waiter->waits++;
}

/* The waits are all those at one address. */
static void add_waits(struct builder *builder, struct lock_wait *waits, guint count)
{
    struct sweep sweep = {.releases = releases_of(builder->locks->waits.releases,
                                                  waits->thread->process, waits->object),
                          .busy = {INT64_MIN, INT64_MIN}};
    g_autofree int64_t *changes = g_new0(int64_t, sweep.releases.end - sweep.releases.first + 1);
    const struct lock_wait *previous = NULL;

    sweep.changes = changes;
    for (struct lock_wait *wait = waits; wait < waits + count; wait++) {
        struct span shown = {MAX(wait->span.start_ns, builder->range.start_ns),
                             MIN(wait->span.end_ns, builder->range.end_ns)};

        if (wait->span.start_ns > sweep.busy.end_ns)
            sweep.busy.start_ns = wait->span.start_ns;
        sweep.busy.end_ns = MAX(sweep.busy.end_ns, wait->span.end_ns);
        if (!wait->is_selected || shown.end_ns < shown.start_ns)
            continue;
        if (!previous || previous->epoch != wait->epoch) {
            flush_sweep(&sweep);
            sweep.row = find_row(builder, wait);
        }
        count_wait(sweep.row, wait, shown.end_ns - shown.start_ns);
        if (wait->kind != LOCK_CONDITION)
            charge_holders(&sweep, wait, shown);
        wait->row = sweep.row;
        wait->span = shown;
        previous = wait;
    }
    flush_sweep(&sweep);
}

static int compare_durations(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static int compare_shares(const void *first, const void *second, void *trace)
{
    const struct lock_share *a = first, *b = second;

    return a->wait_ns != b->wait_ns ? COMPARE(b->wait_ns, a->wait_ns)
                                    : compare_function_ids(trace, a->function, b->function);
}

static int compare_rows(const void *first, const void *second)
{
    const struct lock_row *const *a = first, *const *b = second;

    return COMPARE((*b)->wait_ns, (*a)->wait_ns);
}

static void sort_rows(GPtrArray *rows, struct trace *trace)
{
    for (guint i = 0; i < rows->len; i++) {
        struct lock_row *row = rows->pdata[i];

        g_array_sort(row->durations, compare_durations);
        g_array_sort_with_data(row->waiters, compare_shares, trace);
        g_array_sort_with_data(row->holders, compare_shares, trace);
    }
    g_ptr_array_sort(rows, compare_rows);
}

struct locks *locks_create(struct trace *trace, const struct query *query)
{
    struct locks *locks = g_new0(struct locks, 1);
    g_autoptr(GHashTable) variables =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)data_names_destroy);
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct builder builder = {locks, query_range(query, trace), lock_sites_create(trace, query),
                              variables, rows};

    locks->trace = trace;
    locks->rows = g_ptr_array_new_with_free_func(destroy_row);
    locks->conditions = g_ptr_array_new_with_free_func(destroy_row);
    lock_waits_init(&locks->waits, trace, query);
    for (guint first = 0, count; first < locks->waits.waits->len; first += count) {
        count = lock_waits_count_alike(locks->waits.waits, first);
        add_waits(&builder, &g_array_index(locks->waits.waits, struct lock_wait, first), count);
    }
    sort_rows(locks->rows, trace);
    sort_rows(locks->conditions, trace);
    lock_sites_destroy(builder.sites);
    return locks;
}

void locks_destroy(struct locks *locks)
{
    g_ptr_array_unref(locks->rows);
    g_ptr_array_unref(locks->conditions);
    lock_waits_deinit(&locks->waits);
    g_free(locks);
}

int64_t lock_row_percentile_ns(const struct lock_row *row, double fraction)
{
    return g_array_index(row->durations, int64_t,
                         MAX(percentile_rank(row->durations->len, fraction), 1) - 1);
}
