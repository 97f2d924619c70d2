/* The set of functions that an analysis is about. Each function is tested once and the answer is
 * cached, so a choice is cheap enough to consult at every call. It is not thread-safe: each worker
 * copies a choice that has not been used yet. */
#pragma once

#include "trace/query.h"

typedef bool function_test(struct trace *trace, const struct function *function,
                           const void *context);

enum choice_answer { CHOICE_UNKNOWN, CHOICE_YES, CHOICE_NO };

struct choice {
    struct trace *trace;
    function_test *test;
    const void *context;
    uint8_t *answers; /* enum choice_answer, by function id */
    uint32_t count;
};

/* A pattern of NULL chooses every function. */
struct choice choice_by_pattern(struct trace *trace, const char *pattern);
/* The functions that `query` shows and that match `pattern`, which may be NULL. */
struct shown_matches {
    const struct query *query;
    const char *pattern;
};
struct choice choice_of_shown(struct trace *trace, const struct shown_matches *which);
void choice_deinit(struct choice *choice);
enum choice_answer choice_test(struct choice *choice, uint32_t function);

static inline bool choice_has(struct choice *choice, uint32_t function)
{
    enum choice_answer answer =
        function < choice->count ? choice->answers[function] : CHOICE_UNKNOWN;

    if (G_UNLIKELY(answer == CHOICE_UNKNOWN))
        answer = choice_test(choice, function);
    return answer == CHOICE_YES;
}
