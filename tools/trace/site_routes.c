#include "trace/site_routes.h"

#include "common/base/compare.h"
#include "trace/resolve.h"

enum {
    /* The calls of one site are divided into this many equal parts, each with one route. */
    DRAWS = 64,
    /* A search gives up after so many steps. */
    STEPS_MAX = 256,
    /* Stands for all holders. */
    ANY_HOLDER = UINT32_MAX - 1,
};

/* Samples count time and not calls, so they decide only where no call does. */
static const double SAMPLE_WEIGHT = 1e-6;

/* A way in which a function was called. `callers` is a path: the function that has the site, then
 * any that are inlined there, and any that passed the call on by tail calls. */
struct edge {
    uint32_t callers;
    double weight;
};

/* A list for each pair of a holder and a number. */
struct lists {
    struct pair_map places; /* Each is an index in `items`, plus 1. */
    GPtrArray *items;
};

struct site_routes {
    struct trace *trace;
    const struct tail_calls *tails;
    struct paths *paths;
    bool shows_inlined;
    struct pair_map calls;
    struct lists edges;  /* Those into each function. */
    struct lists draws;  /* The routes of each site. */
    GHashTable *sampled; /* The functions that samples have found below a holder. */
    GHashTable *known;   /* For trace/resolve.h. */
};

static void lists_init(struct lists *lists)
{
    pair_map_init(&lists->places);
    lists->items = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

static void lists_deinit(struct lists *lists)
{
    pair_map_deinit(&lists->places);
    g_ptr_array_unref(lists->items);
}

static GArray *find_items(const struct lists *lists, uint32_t holder, uint32_t number)
{
    uint64_t place = pair_map_get(&lists->places, holder, number);

    return place ? lists->items->pdata[place - 1] : NULL;
}

static GArray *take_items(struct lists *lists, uint32_t holder, uint32_t number, guint item_bytes)
{
    uint64_t *place = pair_map_at(&lists->places, holder, number);

    if (*place == 0) {
        g_ptr_array_add(lists->items, g_array_new(false, false, item_bytes));
        *place = lists->items->len;
    }
    return lists->items->pdata[*place - 1];
}

struct site_routes *site_routes_create(struct trace *trace, const struct tail_calls *tails,
                                       struct paths *paths, bool shows_inlined)
{
    struct site_routes *routes = g_new(struct site_routes, 1);

    *routes = (struct site_routes){.trace = trace,
                                   .tails = tails,
                                   .paths = paths,
                                   .shows_inlined = shows_inlined,
                                   .sampled = g_hash_table_new(NULL, NULL),
                                   .known = g_hash_table_new(NULL, NULL)};
    pair_map_init(&routes->calls);
    lists_init(&routes->edges);
    lists_init(&routes->draws);
    return routes;
}

void site_routes_destroy(struct site_routes *routes)
{
    pair_map_deinit(&routes->calls);
    lists_deinit(&routes->edges);
    lists_deinit(&routes->draws);
    g_hash_table_unref(routes->sampled);
    g_hash_table_unref(routes->known);
    g_free(routes);
}

void site_routes_add_calls(struct site_routes *routes, const struct pair_map *calls)
{
    pair_map_add(&routes->calls, calls);
}

static void add_edge(struct site_routes *routes, uint32_t holder, uint32_t callee, struct edge edge)
{
    GArray *edges = take_items(&routes->edges, holder, callee, sizeof edge);
    guint i = 0;

    while (i < edges->len && g_array_index(edges, struct edge, i).callers != edge.callers)
        i++;
    if (i < edges->len)
        g_array_index(edges, struct edge, i).weight += edge.weight;
    else
        g_array_append_val(edges, edge);
    if (holder != ANY_HOLDER)
        add_edge(routes, ANY_HOLDER, callee, edge);
}

void site_routes_add_sample(struct site_routes *routes, uint32_t holder, uint32_t caller,
                            uint32_t callee)
{
    g_hash_table_add(routes->sampled, GUINT_TO_POINTER(callee));
    add_edge(routes, holder, callee,
             (struct edge){paths_add(routes->paths, 0, caller, PATH_SAMPLED), SAMPLE_WEIGHT});
}

uint32_t site_routes_key(const struct trace *trace, uint32_t site)
{
    const struct module *module = site ? trace_site(trace, site)->caller.module : NULL;

    return module && module->is_patched ? site : 0;
}

/* Whether the function can be running without a timed call. An excluded one must get no row. */
static bool may_be_untimed(const struct site_routes *routes, uint32_t function)
{
    return tail_calls_is_counted(routes->tails, function) ||
           g_hash_table_contains(routes->sampled, GUINT_TO_POINTER(function));
}

/* The callers of an edge. Returns 0 if the site does not tell. */
static uint32_t find_callers(struct site_routes *routes, uint32_t holder, uint32_t number)
{
    const struct site *site = trace_site(routes->trace, number);
    struct code_address call = {site->caller.module, site->caller.address - 1};
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct code_frame));
    g_autoptr(GArray) callers = g_array_new(false, false, sizeof(uint32_t));
    uint32_t caller;

    /* A tail call lies right within the call that made it. */
    if (site->is_tail_call)
        return paths_add(routes->paths, 0, holder, PATH_SAMPLED);
    /* A region lies within the frame of a function. */
    if (!site_routes_key(routes->trace, number) ||
        trace_function(routes->trace, holder)->kind == FUNCTION_REGION)
        return 0;
    caller = resolve_sampled(routes->trace, routes->known, call);
    if (functions_share_code(routes->trace, caller, holder))
        caller = holder;
    /* One id stands for all the unnamed code of a module, so it tells nothing about callers. */
    else if (!may_be_untimed(routes, caller) ||
             trace_function(routes->trace, caller)->kind == FUNCTION_UNKNOWN)
        return 0;
    g_array_append_val(callers, caller);
    if (routes->shows_inlined)
        resolve_inlined(routes->trace, routes->known, call, frames);
    for (guint i = 1; i < frames->len; i++)
        g_array_append_val(callers, g_array_index(frames, struct code_frame, i).function);
    tail_calls_append(routes->tails, site->caller, site->callee, callers);
    return paths_add_sampled(routes->paths, 0, (const void *)callers->data, callers->len);
}

/* By name, since ids differ from one reading to the next. */
static int compare_edges(const void *first, const void *second, void *data)
{
    const struct site_routes *routes = data;
    const struct edge *a = first, *b = second;
    const struct path_node *left = paths_node(routes->paths, a->callers);
    const struct path_node *right = paths_node(routes->paths, b->callers);
    int order = COMPARE(left->depth, right->depth);

    for (; order == 0 && left->depth > 0; left = paths_node(routes->paths, left->parent),
                                          right = paths_node(routes->paths, right->parent))
        order = function_compare(routes->trace, trace_function(routes->trace, left->function),
                                 trace_function(routes->trace, right->function));
    return order;
}

struct search {
    struct site_routes *routes;
    uint32_t holder;
    GArray *found; /* The functions so far, innermost first. */
    int steps;
};

static bool is_found(const struct search *search, uint32_t function)
{
    for (guint i = 0; i < search->found->len; i++) {
        if (g_array_index(search->found, uint32_t, i) == function)
            return true;
    }
    return false;
}

/* Takes the edge that holds the fraction `point` of the weight, and scales `point` to that edge. */
static guint pick_edge(const GArray *edges, double *point)
{
    const struct edge *items = (const void *)edges->data;
    double weight = 0;
    guint i = 0;

    for (guint j = 0; j < edges->len; j++)
        weight += items[j].weight;
    for (weight *= *point; i + 1 < edges->len && weight >= items[i].weight; i++)
        weight -= items[i].weight;
    *point = MIN(weight / items[i].weight, 1);
    return i;
}

/* Adds `callers`, and then theirs, until it meets the holder. Returns false, and adds none, if it
 * does not. */
static bool climb(struct search *search, uint32_t callers, double point)
{
    guint count = search->found->len;
    uint32_t outermost = 0;
    const GArray *edges;

    for (const struct path_node *node; callers != 0; callers = node->parent) {
        node = paths_node(search->routes->paths, callers);
        if (node->function == search->holder)
            return true;
        if (is_found(search, node->function))
            break;
        outermost = node->function;
        g_array_append_val(search->found, outermost);
    }
    edges = find_items(&search->routes->edges, search->holder, outermost);
    edges = edges ? edges : find_items(&search->routes->edges, ANY_HOLDER, outermost);
    if (callers == 0 && edges && may_be_untimed(search->routes, outermost)) {
        guint first = pick_edge(edges, &point);

        for (guint i = 0; i < edges->len && search->steps++ < STEPS_MAX; i++) {
            if (climb(search, g_array_index(edges, struct edge, (first + i) % edges->len).callers,
                      point))
                return true;
        }
    }
    g_array_set_size(search->found, count);
    return false;
}

/* If no way leads up to the holder, the callers that are certain hang right below it. */
static struct route_choice draw(struct search *search, uint32_t callers, double point)
{
    struct route_choice choice = {0};

    g_array_set_size(search->found, 0);
    search->steps = 0;
    if (!climb(search, callers, point))
        return (struct route_choice){callers, true};
    for (guint i = search->found->len; i-- > 0;)
        choice.route = paths_add(search->routes->paths, choice.route,
                                 g_array_index(search->found, uint32_t, i), PATH_SAMPLED);
    return choice;
}

static void add_draws(struct site_routes *routes, const struct pair_slot *slot, uint32_t callers)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint32_t));
    struct search search = {routes, pair_slot_first(slot), found, 0};
    GArray *draws = take_items(&routes->draws, search.holder, pair_slot_second(slot),
                               sizeof(struct route_choice));
    struct route_choice *items;
    guint count = (guint)MIN(slot->value, DRAWS);
    bool differs = false;

    items = (void *)g_array_set_size(draws, count)->data;
    for (guint i = 0; i < count; i++) {
        items[i] = draw(&search, callers, (i + 0.5) / count);
        differs |= items[i].route != items[0].route;
        /* The site alone has led to the holder. */
        if (search.steps == 0)
            break;
    }
    for (guint i = 0; differs && i < count; i++)
        items[i].is_estimate = true;
    if (!differs)
        g_array_set_size(draws, 1);
}

void site_routes_finish(struct site_routes *routes)
{
    g_autoptr(GArray) calls = pair_map_list(&routes->calls);
    g_autofree uint32_t *callers = g_new(uint32_t, calls->len + 1);

    for (guint i = 0; i < calls->len; i++) {
        const struct pair_slot *slot = &g_array_index(calls, struct pair_slot, i);
        uint32_t holder = pair_slot_first(slot), site = pair_slot_second(slot);
        struct edge direct = {paths_add(routes->paths, 0, holder, PATH_SAMPLED),
                              SAMPLE_WEIGHT * SAMPLE_WEIGHT};

        callers[i] = find_callers(routes, holder, site);
        add_edge(routes, holder, trace_site(routes->trace, site)->callee,
                 callers[i] ? (struct edge){callers[i], (double)slot->value} : direct);
    }
    for (guint i = 0; i < routes->edges.items->len; i++)
        g_array_sort_with_data(routes->edges.items->pdata[i], compare_edges, routes);
    for (guint i = 0; i < calls->len; i++) {
        if (callers[i])
            add_draws(routes, &g_array_index(calls, struct pair_slot, i), callers[i]);
    }
}

bool site_routes_find(const struct site_routes *routes, uint32_t holder, uint32_t site,
                      int64_t time_ns, struct route_choice *choice)
{
    const GArray *draws = site ? find_items(&routes->draws, holder, site) : NULL;
    uint64_t random = (uint64_t)time_ns * UINT64_C(0x9e3779b97f4a7c15) >> 32;

    if (draws)
        *choice = g_array_index(draws, struct route_choice, random * draws->len >> 32);
    return draws != NULL;
}
