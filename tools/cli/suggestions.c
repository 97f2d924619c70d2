#include "cli/suggestions.h"

#include "analysis/compare.h"
#include "analysis/profile.h"
#include "output/text.h"
#include "trace/shown_name.h"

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

char *suggest_functions(struct trace *trace, const char *pattern)
{
    g_autofree char *typed = g_ascii_strdown(pattern, (gssize)shown_name_length(pattern));
    g_autoptr(GArray) suggestions = g_array_new(false, false, sizeof(struct suggestion));
    GString *list = g_string_new(NULL);
    const char *last = "";

    for (uint32_t id = 1; id < trace_function_count(trace); id++) {
        const char *name = function_name(trace, trace_function(trace, id));
        struct suggestion suggestion = {name, distance_to(typed, name)};

        if (suggestion.distance < UNLIKE && strcmp(name, pattern) != 0)
            g_array_append_val(suggestions, suggestion);
    }
    g_array_sort(suggestions, compare_suggestions);
    for (guint i = 0, listed = 0; i < suggestions->len && listed < SUGGESTIONS_MAX; i++) {
        const char *name = g_array_index(suggestions, struct suggestion, i).name;

        if (strcmp(name, last) != 0)
            g_string_append_printf(list, "%s'%s'", listed++ ? ", " : "; did you mean ", name);
        last = name;
    }
    if (list->len > 0)
        g_string_append_c(list, '?');
    return g_string_free(list, false);
}

static bool has_row(struct trace *trace, const struct query *query, const char *pattern)
{
    g_autoptr(Profile) profile = profile_create(trace, NULL, query, ROWS_BY_FUNCTION);

    for (guint i = 0; i < profile->rows->len; i++) {
        if (function_matches(trace, g_array_index(profile->rows, struct profile_row, i).function,
                             pattern))
            return true;
    }
    return false;
}

/* Only a walk with inlined functions tells whether the name is one of theirs. */
char *suggest_inlined(struct trace *trace, const struct query *query, const char *pattern)
{
    struct query with_inlined = *query;

    with_inlined.shows_inlined = true;
    if (!trace->has_samples || query->shows_inlined || !has_row(trace, &with_inlined, pattern) ||
        has_row(trace, query, pattern))
        return NULL;
    return g_strdup_printf("'%s' ran only inlined in other functions; add --inlined to report or "
                           "tree",
                           pattern);
}
