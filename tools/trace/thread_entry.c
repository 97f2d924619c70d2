#include "trace/thread_entry.h"

#include "common/base/pattern.h"
#include "symbols/names.h"
#include "trace/pair_map.h"
#include "trace/walk_loop.h"
#include "trace/walk_thread.h"

#include <string.h>

/* std::async goes through about 25 shims when nothing is inlined. */
enum { DEPTH_MAX = 48 };

/* The tag of a call that is in no node. */
#define NO_NODE UINT32_MAX

enum role {
    ROLE_UNKNOWN,
    ROLE_ORDINARY,
    ROLE_SHIM,    /* It can still be the entry, if it has most of the time itself. */
    ROLE_LIBRARY, /* It is the entry only if there is no other. */
    ROLE_NEVER,   /* A library call or a region. */
};

/* A path of calls, from a thread's root to just below its first ordinary function. */
struct node {
    uint32_t function, first_child, next_sibling;
    uint32_t depth;
    uint32_t level; /* How many ordinary functions the path has. */
    enum role role;
    uint64_t calls;
    int64_t time_ns; /* Without waiting for a core, so that a busy machine changes nothing. */
};

struct search {
    struct trace *trace;
    GRegex *lambda;
    GArray *nodes;
    struct pair_map children; /* From a node and a function to a node. */
    uint32_t root;            /* Of the thread that is walked. */
    GArray *roles;            /* enum role, by function. */
    /* By function: the callee of its one call in every thread so far, or one of these. */
    GArray *only_callees;
};

enum { NOT_MET = 0 };
#define DIFFERENT_CALLEES (UINT32_MAX - 1)
#define NO_WRAPPER UINT32_MAX

static struct node *node_at(const struct search *search, uint32_t number)
{
    return &g_array_index(search->nodes, struct node, number);
}

static bool matches_any(const char *const *patterns, const char *name)
{
    while (*patterns && !pattern_matches(*patterns, name))
        patterns++;
    return *patterns != NULL;
}

static enum role judge(struct trace *trace, const struct function *function)
{
    static const char *const libraries[] = {"libc.so*", "libstdc++.so*", "libc++.so*", NULL};
    static const char *const library_names[] = {
        "std::*", "__gnu_cxx::*", "__gthread_*", "boost::*", "execute_native_thread_routine*",
        NULL};
    static const char *const shim_names[] = {"*{lambda*",     "*$_*::operator()", "*thread*wrapper",
                                             "*thread_proxy", "*trampoline",      NULL};

    if (function->kind != FUNCTION_INSTRUMENTED && function->kind != FUNCTION_UNWOUND)
        return ROLE_NEVER;

    const char *name = function_name(trace, function);
    g_autofree char *lower = g_ascii_strdown(name, -1);

    if (matches_any(libraries, function->module_name) || matches_any(library_names, name))
        return ROLE_LIBRARY;
    return matches_any(shim_names, lower) ? ROLE_SHIM : ROLE_ORDINARY;
}

static enum role role_of(struct search *search, const struct call *call)
{
    enum role *role = &g_array_index(search->roles, enum role, call->function);

    if (*role == ROLE_UNKNOWN)
        *role = judge(search->trace, trace_function(search->trace, call->function));
    return *role == ROLE_ORDINARY && call->flags & CALL_INHERITED ? ROLE_SHIM : *role;
}

static uint32_t find_node(struct search *search, uint32_t parent, const struct call *call)
{
    uint64_t *number = pair_map_at(&search->children, parent, call->function);
    struct node *above = node_at(search, parent);

    if (*number == 0) {
        struct node node = {.function = call->function,
                            .next_sibling = above->first_child,
                            .depth = above->depth + 1,
                            .role = role_of(search, call)};

        node.level = above->level + (node.role == ROLE_ORDINARY);
        *number = above->first_child = search->nodes->len;
        g_array_append_val(search->nodes, node);
    }
    return (uint32_t)*number;
}

WALK_INLINE void on_enter(struct walk *walk, struct call *call)
{
    struct search *search = walk->state;
    uint32_t parent = call - 1 == walk->stack ? search->root : call[-1].tag;

    call->tag = parent == NO_NODE || node_at(search, parent)->level > 1 ||
                        node_at(search, parent)->depth >= DEPTH_MAX
                    ? NO_NODE
                    : find_node(search, parent, call);
}

WALK_INLINE void on_leave(struct walk *walk, struct call *call)
{
    if (call->tag != NO_NODE) {
        struct node *node = node_at(walk->state, call->tag);
        struct duration total = call_total(walk, call);

        node->calls += (call->flags & CALL_NEW) != 0;
        node->time_ns += total.wall_ns - duration_runnable_ns(total);
    }
}

WALK_DEFINE_LOOP(entry_loop, on_enter, on_leave)

static void reserve(struct walk *walk, uint32_t count)
{
    struct search *search = walk->state;

    g_array_set_size(search->roles, MAX(search->roles->len, count));
    g_array_set_size(search->only_callees, search->roles->len);
}

/* The callee of the only call that the node made, or NO_WRAPPER. The frames up to `open_depth`
 * stayed open in all blocks between the first and the last. */
static uint32_t find_only_callee(const struct search *search, const struct node *node,
                                 uint32_t open_depth)
{
    uint32_t callee = NO_WRAPPER;

    if (node->calls > 1 || node->depth >= open_depth)
        return NO_WRAPPER;
    for (uint32_t i = node->first_child; i != 0; i = node_at(search, i)->next_sibling) {
        const struct node *child = node_at(search, i);

        if (child->role >= ROLE_LIBRARY)
            continue;
        if (callee != NO_WRAPPER || child->calls > 1)
            return NO_WRAPPER;
        callee = child->function;
    }
    return callee;
}

static void note_only_callees(struct search *search, uint32_t open_depth)
{
    for (uint32_t i = search->root + 1; i < search->nodes->len; i++) {
        const struct node *node = node_at(search, i);
        uint32_t *known = &g_array_index(search->only_callees, uint32_t, node->function);
        uint32_t callee;

        if (node->role != ROLE_ORDINARY || node->level != 1)
            continue;
        callee = find_only_callee(search, node, open_depth);
        if (*known == NOT_MET || callee == NO_WRAPPER)
            *known = callee;
        else if (*known != callee && *known != NO_WRAPPER)
            *known = DIFFERENT_CALLEES;
    }
}

/* The first and the last block show how a thread begins and ends. The middle one shows main() even
 * if constructors and destructors fill those. */
static void read_thread(struct search *search, struct walk *walk, const struct thread *thread)
{
    uint32_t open_depth = UINT32_MAX;
    guint first, end;

    search->root = search->nodes->len;
    g_array_append_vals(search->nodes, &(struct node){.role = ROLE_NEVER}, 1);
    walk_find_blocks(walk->query, thread, &first, &end);
    for (guint i = first; i < end; i++) {
        if (i > first && i + 1 < end)
            open_depth =
                MIN(open_depth, g_array_index(thread->blocks, struct block_entry, i).min_depth);
        if (i != first && i != (first + end) / 2 && i + 1 != end)
            continue;
        walk_start_blocks(walk, thread, i, i + 1);
        while (walk_advance(walk))
            continue;
    }
    note_only_callees(search, open_depth);
}

static bool is_main(const struct search *search, const struct node *node)
{
    return node->role == ROLE_ORDINARY &&
           strcmp(trace_function(search->trace, node->function)->symbol, "main") == 0;
}

static bool is_better(const struct search *search, const struct node *a, const struct node *b)
{
    if (is_main(search, a) != is_main(search, b))
        return is_main(search, a);
    if ((a->role == ROLE_LIBRARY) != (b->role == ROLE_LIBRARY))
        return b->role == ROLE_LIBRARY;
    return a->time_ns > b->time_ns;
}

/* An optimised build inlines a lambda into std::thread's shim, whose full name still has it. */
static char *find_lambda(const struct search *search, const struct node *node)
{
    const struct function *function = trace_function(search->trace, node->function);
    g_autoptr(GMatchInfo) match = NULL;

    if (node->role != ROLE_LIBRARY || !function->has_symbol)
        return NULL;

    g_autofree char *full = name_full(function->symbol);

    return g_regex_match(search->lambda, full, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static bool gives_way(const struct search *search, const struct node *shim,
                      const struct node *below)
{
    if (shim->role == ROLE_NEVER || below->time_ns >= shim->time_ns / 2 || is_main(search, below))
        return true;

    g_autofree char *lambda = find_lambda(search, shim);

    return shim->role == ROLE_LIBRARY && below->role != ROLE_LIBRARY && !lambda;
}

/* Returns NULL if no function at or below the node can be an entry. */
static const struct node *choose(const struct search *search, const struct node *node)
{
    const struct node *best = NULL;

    if (node->role == ROLE_ORDINARY &&
        (node->level > 1 || is_main(search, node) ||
         g_array_index(search->only_callees, uint32_t, node->function) != DIFFERENT_CALLEES))
        return node;
    for (uint32_t i = node->first_child; i != 0; i = node_at(search, i)->next_sibling) {
        const struct node *found = choose(search, node_at(search, i));

        if (found && (!best || is_better(search, found, best)))
            best = found;
    }
    if (best && gives_way(search, node, best))
        return best;
    return node->role == ROLE_NEVER ? NULL : node;
}

static const char *name_entry(const struct search *search, const struct node *node)
{
    struct trace *trace = search->trace;
    g_autofree char *lambda = find_lambda(search, node);

    return lambda ? g_string_chunk_insert_const(trace->strings, lambda)
                  : function_name(trace, trace_function(trace, node->function));
}

void trace_find_thread_entries(struct trace *trace)
{
    static const struct visitor visitor = {WALK_VISIT(entry_loop, on_enter, on_leave),
                                           .reserve = reserve};
    static const struct query everything;

    if (trace->has_thread_entries)
        return;
    trace->has_thread_entries = true;

    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(struct node));
    g_autoptr(GArray) roles = g_array_new(FALSE, TRUE, sizeof(enum role));
    g_autoptr(GArray) only_callees = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    g_autofree uint32_t *roots = g_new(uint32_t, trace->threads->len);
    g_autoptr(GRegex) lambda =
        g_regex_new("tuple<([^<>]*?(\\{lambda[^#]*#\\d+\\}|\\$_\\d+))", G_REGEX_RAW, 0, NULL);
    struct search search = {.lambda = lambda,
                            .trace = trace,
                            .nodes = nodes,
                            .roles = roles,
                            .only_callees = only_callees};
    struct walk *walk = walk_create(trace, &everything, &visitor, &search);

    pair_map_init(&search.children);
    for (guint i = 0; i < trace->threads->len; i++) {
        read_thread(&search, walk, trace->threads->pdata[i]);
        roots[i] = search.root;
    }
    walk_destroy(walk);
    for (guint i = 0; i < trace->threads->len; i++) {
        const struct node *entry = choose(&search, node_at(&search, roots[i]));

        ((struct thread *)trace->threads->pdata[i])->entry =
            entry ? name_entry(&search, entry) : NULL;
    }
    pair_map_deinit(&search.children);
}

const char *thread_entry(const struct thread *thread)
{
    trace_find_thread_entries(thread->trace);
    return thread->entry;
}
