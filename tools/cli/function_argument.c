#include "cli/function_argument.h"

#include "analysis/compare.h"
#include "cli/messages.h"
#include "cli/reading.h"
#include "output/text.h"
#include "trace/directory.h"

#include <string.h>

enum { SUGGESTIONS_MAX = 5, LETTERS_PER_TYPO = 3, TYPOS_MAX = 2, UNLIKE = TYPOS_MAX + 2 };

struct suggestion {
    const char *name;
    int distance;
};

/* Counts the typos between `typed` and `name`, ignoring case and scope. A name that merely
 * contains `typed` ranks after all names that are near it. */
static int distance_to(const char *typed, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    const char *scope_end = g_strrstr(lower, "::");
    const char *bare = scope_end ? scope_end + 2 : lower;
    int allowed = MIN((int)strlen(typed) / LETTERS_PER_TYPO, TYPOS_MAX);

    for (int typos = 0; typos <= allowed; typos++)
        if (text_is_near(typed, lower, typos) || text_is_near(typed, bare, typos))
            return typos;
    return strstr(lower, typed) ? UNLIKE - 1 : UNLIKE;
}

static int compare_suggestions(const void *a, const void *b)
{
    const struct suggestion *left = a, *right = b;

    if (left->distance != right->distance)
        return COMPARE(left->distance, right->distance);
    if (strlen(left->name) != strlen(right->name))
        return COMPARE(strlen(left->name), strlen(right->name));
    return strcmp(left->name, right->name);
}

/* Returns the nearest names as a quoted list, or an empty string. */
static char *suggest_names(struct trace *trace, const char *pattern)
{
    g_autofree char *typed = g_ascii_strdown(pattern, -1);
    g_autoptr(GArray) suggestions = g_array_new(false, false, sizeof(struct suggestion));
    GString *list = g_string_new(NULL);
    const char *last = "";

    for (uint32_t id = 1; id < trace_function_count(trace); id++) {
        const char *name = function_name(trace, trace_function(trace, id));
        struct suggestion suggestion = {name, distance_to(typed, name)};

        if (suggestion.distance < UNLIKE)
            g_array_append_val(suggestions, suggestion);
    }
    g_array_sort(suggestions, compare_suggestions);
    for (guint i = 0, listed = 0; i < suggestions->len && listed < SUGGESTIONS_MAX; i++) {
        const char *name = g_array_index(suggestions, struct suggestion, i).name;

        if (strcmp(name, last) != 0)
            g_string_append_printf(list, "%s'%s'", listed++ ? ", " : "", name);
        last = name;
    }
    return g_string_free(list, false);
}

int function_argument_fail(struct trace *trace, const char *pattern, GError **error)
{
    reading_warn(trace);
    for (uint32_t id = 1; id < trace_function_count(trace); id++) {
        const struct function *function = trace_function(trace, id);

        if (!function_matches(trace, function, pattern))
            continue;
        if (function->kind == FUNCTION_UNWOUND)
            return cli_fail(error,
                            "'%s' was neither instrumented nor patched, so its calls are not timed",
                            pattern);
        return cli_fail(error, "no call of '%s' begins in what was recorded and selected", pattern);
    }

    if (directory_is_trace(pattern))
        return cli_misuse(error, "%s is a trace; name a function before it", pattern);

    g_autofree char *names = suggest_names(trace, pattern);
    if (*names)
        return cli_fail(error, "found no call of '%s'; did you mean %s?", pattern, names);
    return cli_fail(error, "found no call of '%s'; 'dwell report' lists the functions", pattern);
}
