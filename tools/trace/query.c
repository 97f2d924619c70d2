#include "trace/query.h"

#include "common/base/pattern.h"
#include "symbols/name_pattern.h"
#include "symbols/names.h"
#include "trace/shown_name.h"

#include <string.h>

bool function_matches(struct trace *trace, const struct function *function, const char *pattern)
{
    g_autofree char *whole =
        function_is_part(function) || function->is_inherited ? name_short(function->symbol) : NULL;

    if (pattern_matches(pattern, function->symbol) || (whole && pattern_matches(pattern, whole)) ||
        pattern_matches(pattern, function_name(trace, function)) ||
        shown_name_matches(trace, function, pattern))
        return true;
    return function->has_symbol && (strchr(pattern, '<') || strchr(pattern, '(')) &&
           name_pattern_matches(name_pattern_intern(trace, pattern), function->symbol);
}

bool function_matches_any(struct trace *trace, const struct function *function, char **patterns)
{
    while (patterns && *patterns && !function_matches(trace, function, *patterns))
        patterns++;
    return patterns && *patterns;
}

/* Without patterns, everything is selected. */
static bool selects(char **patterns, const char *name, const char *other_name)
{
    for (char **pattern = patterns; pattern && *pattern; pattern++) {
        if (pattern_matches(*pattern, name) || pattern_matches(*pattern, other_name))
            return true;
    }
    return !patterns;
}

static bool selects_numbered(char **patterns, const char *name, uint32_t number)
{
    char digits[16] = "";

    if (patterns)
        g_snprintf(digits, sizeof digits, "%u", number);
    return selects(patterns, name, digits);
}

static bool selects_module(char **patterns, const struct function *function)
{
    const struct module *module = function->module;

    return selects(patterns, function->module_name, "") ||
           (module && selects(patterns, module->file_name, module->path));
}

enum visibility query_visibility(const struct query *query, struct trace *trace,
                                 const struct function *function)
{
    if (function_matches_any(trace, function, query->hidden) ||
        (query->hidden_ids &&
         g_hash_table_contains(query->hidden_ids, GUINT_TO_POINTER(function->id))))
        return VISIBILITY_FOLDED;
    if (!selects_module(query->modules, function) ||
        (query->functions && !function_matches_any(trace, function, query->functions)))
        return VISIBILITY_OMITTED;
    return VISIBILITY_SHOWN;
}

bool query_matches_under(const struct query *query, struct trace *trace,
                         const struct function *function)
{
    return function_matches_any(trace, function, query->under);
}

struct query query_without_filters(const struct query *query)
{
    struct query all = *query;

    all.functions = all.modules = all.hidden = NULL;
    all.hidden_ids = NULL;
    all.shows_outside = true;
    return all;
}

struct query query_with_callers(const struct query *query)
{
    struct query all = *query;

    all.functions = all.modules = NULL;
    return all;
}

/* The last part of a C++ name will do. */
static bool selects_entry(char **patterns, const char *entry)
{
    const char *scope_end = entry && patterns ? g_strrstr(entry, "::") : NULL;

    return entry && selects(patterns, entry, scope_end ? scope_end + 2 : entry);
}

bool query_selects_thread(const struct query *query, const struct thread *thread)
{
    return (!query->has_rank || thread->process->facts.rank == query->rank) &&
           (selects_numbered(query->threads, thread->name, thread->tid) ||
            selects_entry(query->threads, thread->entry)) &&
           selects_numbered(query->processes, thread->process->name, thread->process->facts.pid);
}

struct span query_range(const struct query *query, const struct trace *trace)
{
    int64_t end_ns = query->range.end_ns ? query->range.end_ns : INT64_MAX;

    end_ns = MIN(end_ns, trace->span.end_ns);
    return (struct span){CLAMP(query->range.start_ns, 0, end_ns), end_ns};
}

const char *query_group_name(const struct query *query, struct trace *trace,
                             const struct function *function)
{
    const char *file;

    if (function->kind == FUNCTION_REGION)
        return "(regions)";
    if (query->grouping != GROUP_BY_FILE)
        return *function->module_name ? function->module_name : "(no module)";
    file = function_source(trace, function).file;
    return file ? file : "(no file)";
}
