#include "trace/walk_origin.h"

#include "trace/resolve.h"
#include "trace/walk_cost.h"
#include "trace/walk_state.h"

#include <string.h>

static void *grow_cleared(void *array, size_t old_count, size_t count, size_t item_bytes)
{
    array = g_realloc_n(array, count, item_bytes);
    memset((char *)array + old_count * item_bytes, 0, (count - old_count) * item_bytes);
    return array;
}

void walk_reserve_functions(struct walk *walk, uint32_t needed)
{
    struct walk_cold *cold = walk->cold;
    uint32_t old = cold->function_count;
    uint32_t count = MAX(needed + 63, old + old / 2);

    if (needed <= old)
        return;
    walk->accounts = grow_cleared(walk->accounts, old, count, sizeof *walk->accounts);
    walk->open_calls = grow_cleared(walk->open_calls, old, count, sizeof *walk->open_calls);
    cold->by_function = grow_cleared(cold->by_function, old, count, sizeof *cold->by_function);
    cold->function_count = count;
}

static struct walk_origin describe_function(struct walk *walk, uint32_t id)
{
    const struct function *function = trace_function(walk->trace, id);
    const struct query *query = walk->query;
    struct walk_origin described = {id, id, query_visibility(query, walk->trace, function), 0};

    if (query->grouping == GROUP_BY_NOTHING)
        described.group = 0;
    else if (query->grouping != GROUP_BY_FUNCTION)
        described.group =
            group_intern(walk->trace, query_group_name(query, walk->trace, function), id);
    if (function->kind == FUNCTION_LIBCALL || (function->module && function->module->is_patched))
        described.flags |= CALL_SURCHARGED;
    if (query->under)
        described.flags |=
            CALL_FILTERED | (query_matches_under(query, walk->trace, function) ? CALL_MATCHES : 0);
    return described;
}

struct walk_origin walk_describe(struct walk *walk, uint32_t id)
{
    struct walk_cold *cold = walk->cold;

    walk_reserve_functions(walk, id + 1);
    if (cold->by_function[id].function == 0) {
        struct walk_origin described = describe_function(walk, id);

        walk_reserve_functions(walk, described.group + 1);
        cold->by_function[id] = described;
    }
    return cold->by_function[id];
}

struct walk_origin walk_resolve(struct walk *walk, const struct dwell_origin *origin)
{
    struct walk_cold *cold = walk->cold;
    const struct process *process = walk->thread->process;
    struct walk_origin resolved = walk_describe(
        walk, resolve_function(walk->trace, cold->reader->known_functions, process, origin));

    if (origin->caller)
        resolved.site = resolve_site(walk->trace, process, origin, resolved.function);
    if (cold->phase == WALK_HIDDEN)
        resolved.flags = VISIBILITY_OMITTED;
    return resolved;
}

struct walk_origin walk_rename_inherited(struct walk *walk, struct walk_origin origin)
{
    uint32_t id = function_intern_inherited(walk->trace, origin.function);
    uint32_t flags = walk->cold->by_function[origin.function].flags;

    walk_reserve_functions(walk, id + 1);
    walk->cold->by_function[id] = (struct walk_origin){id, id, flags, 0};
    origin.function = origin.group = id;
    return origin;
}
