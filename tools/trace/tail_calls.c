#include "trace/tail_calls.h"

#include "trace/block.h"
#include "trace/resolve.h"
#include "trace/walk_parallel.h"

/* These bound the search, since functions can tail-call each other in circles. */
enum { CHAIN_MAX = 3, LIST_MAX = 64 };

struct tail_calls {
    struct trace *trace;
    GHashTable *callees; /* From a struct code_address to a list of the functions it has called. */
    GHashTable *targets; /* From a function to a list of those that it has tail-called. */
    GHashTable *counted, *jumping_out; /* Sets of functions. */
};

struct chain {
    uint32_t count, functions[CHAIN_MAX];
};

static guint hash_place(const void *place)
{
    return (guint)((const struct code_address *)place)->address;
}

static gboolean equal_places(const void *first, const void *second)
{
    const struct code_address *a = first, *b = second;

    return a->module == b->module && a->address == b->address;
}

static bool is_among(uint32_t function, const uint32_t *functions, guint count)
{
    while (count > 0 && functions[count - 1] != function)
        count--;
    return count > 0;
}

static bool is_listed(uint32_t function, const GArray *list)
{
    return list && is_among(function, (const void *)list->data, list->len);
}

/* The table takes `key`. A list that has become too long to search stays at LIST_MAX. */
static void add_to_list(GHashTable *lists, void *key, uint32_t function)
{
    GArray *list = g_hash_table_lookup(lists, key);

    list = list ? g_array_ref(list) : g_array_new(false, false, sizeof function);
    g_hash_table_insert(lists, key, list);
    if (list->len < LIST_MAX && !is_listed(function, list))
        g_array_append_val(list, function);
}

static void add_origin(struct tail_calls *tails, struct block_reader *reader,
                       const struct process *process, struct dwell_origin origin)
{
    uint32_t callee = resolve_function(tails->trace, reader->known_functions, process, &origin);
    struct code_address place = resolve_address(process, origin.caller, origin.epoch);

    if (origin.hook & DWELL_HOOK_JUMPS_OUT)
        g_hash_table_add(tails->jumping_out, GUINT_TO_POINTER(callee));
    if (origin.hook & DWELL_HOOK_TAIL_CALLED) {
        origin.address = origin.hook & DWELL_HOOK_ADDRESS_MASK;
        add_to_list(tails->targets,
                    GUINT_TO_POINTER(
                        resolve_function(tails->trace, reader->known_functions, process, &origin)),
                    callee);
    } else if (place.module) {
        add_to_list(tails->callees, g_memdup2(&place, sizeof place), callee);
    } else if (origin.caller == 0 && reader->block.header.flags & DWELL_BLOCK_BATCHES) {
        g_hash_table_add(tails->counted, GUINT_TO_POINTER(callee));
    }
}

/* The walk that follows reports any damage. */
static void add_thread(struct tail_calls *tails, struct block_reader *reader,
                       const struct thread *thread)
{
    for (guint i = 0; i < thread->blocks->len; i++) {
        if (!block_read(reader, &g_array_index(thread->blocks, struct block_entry, i),
                        DWELL_DECODE_TABLE) ||
            !(reader->block.header.flags & DWELL_BLOCK_SITES))
            continue;
        for (uint32_t j = 0; j < reader->block.header.origins; j++)
            add_origin(tails, reader, thread->process,
                       ((const struct dwell_origin *)reader->block.origins.data)[j]);
    }
}

struct tail_calls *tail_calls_create(const GArray *tasks, struct trace *trace)
{
    struct tail_calls *tails = g_new(struct tail_calls, 1);
    struct block_reader *reader = block_reader_take(trace);

    *tails = (struct tail_calls){
        trace,
        g_hash_table_new_full(hash_place, equal_places, g_free, (GDestroyNotify)g_array_unref),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    for (guint i = 0; i < tasks->len && trace->counted_calls > 0; i++)
        add_thread(tails, reader, g_array_index(tasks, struct task, i).thread);
    block_reader_return(trace, reader);
    return tails;
}

void tail_calls_destroy(struct tail_calls *tails)
{
    g_hash_table_unref(tails->callees);
    g_hash_table_unref(tails->targets);
    g_hash_table_unref(tails->counted);
    g_hash_table_unref(tails->jumping_out);
    g_free(tails);
}

bool tail_calls_is_counted(const struct tail_calls *tails, uint32_t function)
{
    return g_hash_table_contains(tails->counted, GUINT_TO_POINTER(function));
}

/* Continues `chain` with `from`, and on until a function that tail-calls `to`. Returns an empty
 * chain if there is none. */
static struct chain extend(const struct tail_calls *tails, struct chain chain, uint32_t from,
                           uint32_t to)
{
    const GArray *targets = g_hash_table_lookup(tails->targets, GUINT_TO_POINTER(from));
    struct chain found = {0};

    if (from == to || chain.count == CHAIN_MAX || !tail_calls_is_counted(tails, from) ||
        is_among(from, chain.functions, chain.count))
        return found;
    chain.functions[chain.count++] = from;
    if (is_listed(to, targets) ||
        (g_hash_table_contains(tails->jumping_out, GUINT_TO_POINTER(from)) &&
         !g_str_equal(trace_function(tails->trace, from)->module_name,
                      trace_function(tails->trace, to)->module_name)))
        return chain;
    for (guint i = 0; targets && i < targets->len && found.count == 0; i++)
        found = extend(tails, chain, g_array_index(targets, uint32_t, i), to);
    return found;
}

static bool leads_to(const struct tail_calls *tails, uint32_t from, uint32_t to)
{
    return extend(tails, (struct chain){0}, from, to).count > 0;
}

/* A place also seems to call the timed functions that its counted callee has tail-called. So of the
 * functions that lead to `callee`, the first is the one that leads to the others. */
void tail_calls_append(const struct tail_calls *tails, struct code_address place, uint32_t callee,
                       GArray *functions)
{
    const GArray *called = g_hash_table_lookup(tails->callees, &place);
    struct chain best = {0};

    for (guint i = 0; called && called->len < LIST_MAX && i < called->len; i++) {
        uint32_t first = g_array_index(called, uint32_t, i);
        struct chain chain = extend(tails, (struct chain){0}, first, callee);

        if (chain.count == 0 || (is_listed(callee, called) && leads_to(tails, callee, first)) ||
            (best.count > 0 && leads_to(tails, best.functions[0], first)))
            continue;
        if (best.count > 0 && !leads_to(tails, first, best.functions[0]))
            return;
        best = chain;
    }
    g_array_append_vals(functions, best.functions, best.count);
}
