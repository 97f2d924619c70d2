#include "analysis/locks/lock_sites.h"

struct found_site {
    struct code_address code;
    int32_t release_offset;

    uint32_t outermost; /* The function that is not inlined. */
    struct code_frame frame;
    bool gives_way, is_under;
};

struct lock_sites {
    struct trace *trace;
    const struct query *query;
    GHashTable *known_functions;
    GHashTable *found; /* A set of struct found_site. */
};

static guint hash_site(const void *key)
{
    return (guint)((const struct found_site *)key)->code.address;
}

static gboolean are_equal_sites(const void *first, const void *second)
{
    const struct found_site *a = first, *b = second;

    return a->code.module == b->code.module && a->code.address == b->code.address &&
           a->release_offset == b->release_offset;
}

struct lock_sites *lock_sites_create(struct trace *trace, const struct query *query)
{
    struct lock_sites *sites = g_new(struct lock_sites, 1);

    *sites = (struct lock_sites){trace, query, g_hash_table_new(NULL, NULL),
                                 g_hash_table_new_full(hash_site, are_equal_sites, g_free, NULL)};
    return sites;
}

void lock_sites_destroy(struct lock_sites *sites)
{
    g_hash_table_unref(sites->known_functions);
    g_hash_table_unref(sites->found);
    g_free(sites);
}

static bool gives_way(const struct lock_sites *sites, uint32_t id)
{
    static const char *const prefixes[] = {"std::", "__gnu_cxx::", "__gthread_"};
    const struct function *function = trace_function(sites->trace, id);

    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(function_name(sites->trace, function), prefixes[i]))
            return true;
    }
    return query_visibility(sites->query, sites->trace, function) == VISIBILITY_FOLDED;
}

/* The code of a call lies just before its return address. */
static GArray *frames_of_call(struct lock_sites *sites, struct code_address code, int32_t offset)
{
    GArray *frames = g_array_new(false, false, sizeof(struct code_frame));

    code.address += (uint64_t)(int64_t)offset - 1;
    resolve_inlined(sites->trace, sites->known_functions, code, frames);
    return frames;
}

/* How many of the frames at the taking, from the outermost on, are still open at the release. */
static guint count_spanning(struct lock_sites *sites, const struct found_site *site,
                            const GArray *taking)
{
    if (site->release_offset == DWELL_RELEASE_UNSEEN)
        return taking->len;
    if (site->release_offset == DWELL_RELEASE_BY_TAIL_CALL)
        return 1;

    g_autoptr(GArray) releasing = frames_of_call(sites, site->code, site->release_offset);
    const struct code_frame *a = (const void *)taking->data, *b = (const void *)releasing->data;
    guint count = 1;

    /* One function may be inlined twice, so the lines of its calls must agree too. */
    while (count < MIN(taking->len, releasing->len) && a[0].function == b[0].function &&
           a[count].function == b[count].function &&
           a[count - 1].line.line == b[count - 1].line.line)
        count++;
    return count;
}

static void resolve(struct lock_sites *sites, struct found_site *site)
{
    g_autoptr(GArray) taking = frames_of_call(sites, site->code, 0);
    const struct code_frame *frames = (const void *)taking->data;
    guint count = count_spanning(sites, site, taking);

    while (count > 1 && gives_way(sites, frames[count - 1].function))
        count--;
    site->outermost = frames[0].function;
    site->frame = frames[count - 1];
    site->gives_way = gives_way(sites, site->frame.function);
    for (guint i = 0; i < taking->len; i++)
        site->is_under |= query_matches_under(sites->query, sites->trace,
                                              trace_function(sites->trace, frames[i].function));
}

static const struct found_site *find(struct lock_sites *sites, const struct process *process,
                                     struct dwell_lock_site site, uint32_t epoch)
{
    static const struct found_site unknown = {.frame.function = FUNCTION_ROOT};
    struct found_site key = {.code = resolve_address(process, site.address, epoch),
                             .release_offset = site.release_offset};
    struct found_site *found = g_hash_table_lookup(sites->found, &key);

    if (site.address == 0)
        return &unknown;
    if (!found) {
        found = g_memdup2(&key, sizeof key);
        resolve(sites, found);
        /* Code without a symbol is named by its offset, which tells one site from another. */
        if (trace_function(sites->trace, found->frame.function)->kind == FUNCTION_UNKNOWN)
            found->frame.function = resolve_function(
                sites->trace, sites->known_functions, process,
                &(struct dwell_origin){.address = site.address - 1, .epoch = epoch});
        g_hash_table_add(sites->found, found);
    }
    return found;
}

struct code_frame lock_sites_find(struct lock_sites *sites, const struct process *process,
                                  struct dwell_lock_site site, uint32_t epoch)
{
    return find(sites, process, site, epoch)->frame;
}

bool lock_sites_is_under(struct lock_sites *sites, const struct process *process,
                         const struct dwell_lock_event *event)
{
    return find(sites, process, event->site, event->epoch)->is_under;
}

uint32_t lock_sites_find_in_walk(struct lock_sites *sites, const struct walk *walk,
                                 const struct dwell_lock_event *event)
{
    const struct found_site *site = find(sites, walk->thread->process, event->site, event->epoch);
    const struct call *call = walk->top;

    if (!site->gives_way)
        return site->frame.function;
    while (call > walk->stack && call->function != site->outermost)
        call--;
    for (call = call > walk->stack ? call : walk->top; call > walk->stack; call--) {
        if (trace_function(sites->trace, call->function)->kind == FUNCTION_INSTRUMENTED &&
            !gives_way(sites, call->function))
            return call->function;
    }
    return site->frame.function;
}
