#include "analysis/choice.h"

#include <string.h>

static bool matches(struct trace *trace, const struct function *function, const void *pattern)
{
    return !pattern || function_matches(trace, function, pattern);
}

struct choice choice_by_pattern(struct trace *trace, const char *pattern)
{
    return (struct choice){.trace = trace, .test = matches, .context = pattern};
}

static bool is_shown_match(struct trace *trace, const struct function *function,
                           const void *context)
{
    const struct shown_matches *which = context;

    return matches(trace, function, which->pattern) &&
           query_visibility(which->query, trace, function) == VISIBILITY_SHOWN;
}

struct choice choice_of_shown(struct trace *trace, const struct shown_matches *which)
{
    return (struct choice){.trace = trace, .test = is_shown_match, .context = which};
}

void choice_deinit(struct choice *choice)
{
    g_free(choice->answers);
}

enum choice_answer choice_test(struct choice *choice, uint32_t function)
{
    bool is_chosen =
        function != FUNCTION_ROOT &&
        choice->test(choice->trace, trace_function(choice->trace, function), choice->context);

    if (function >= choice->count) {
        uint32_t count = 2 * function + 1;

        choice->answers = g_realloc(choice->answers, count);
        memset(choice->answers + choice->count, CHOICE_UNKNOWN, count - choice->count);
        choice->count = count;
    }
    return choice->answers[function] = is_chosen ? CHOICE_YES : CHOICE_NO;
}
