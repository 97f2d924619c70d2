/* Which functions an analysis is about. Each is judged once, when it is first asked for, so a
 * choice can be consulted at every call. A worker needs one of its own. */
#pragma once

#include "trace/query.h"

typedef bool function_test(struct trace *trace, const struct function *function,
                           const void *context);

enum verdict { VERDICT_NONE, VERDICT_CHOSEN, VERDICT_REJECTED };

struct choice {
    struct trace *trace;
    function_test *test;
    const void *context;
    uint8_t *verdicts; /* By id. */
    uint32_t count;
};

/* A pattern of NULL chooses every function. */
struct choice choice_by_pattern(struct trace *trace, const char *pattern);
void choice_deinit(struct choice *choice);
enum verdict choice_judge(struct choice *choice, uint32_t function);

static inline bool choice_has(struct choice *choice, uint32_t function)
{
    enum verdict verdict = function < choice->count ? choice->verdicts[function] : VERDICT_NONE;

    if (G_UNLIKELY(verdict == VERDICT_NONE))
        verdict = choice_judge(choice, function);
    return verdict == VERDICT_CHOSEN;
}
