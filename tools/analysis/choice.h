/* Which functions an analysis is about. Each is judged once, when it is first asked for, so a
 * choice can be consulted at every call. A worker needs one of its own. */
#pragma once

#include "trace/query.h"

typedef bool function_test(struct trace *trace, const struct function *function,
                           const void *context);

enum judgement { JUDGEMENT_NONE, JUDGEMENT_CHOSEN, JUDGEMENT_REJECTED };

struct choice {
    struct trace *trace;
    function_test *test;
    const void *context;
    uint8_t *judgements; /* By id. */
    uint32_t count;
};

/* A pattern of NULL chooses every function. */
struct choice choice_by_pattern(struct trace *trace, const char *pattern);
void choice_deinit(struct choice *choice);
enum judgement choice_judge(struct choice *choice, uint32_t function);

static inline bool choice_has(struct choice *choice, uint32_t function)
{
    enum judgement judgement =
        function < choice->count ? choice->judgements[function] : JUDGEMENT_NONE;

    if (G_UNLIKELY(judgement == JUDGEMENT_NONE))
        judgement = choice_judge(choice, function);
    return judgement == JUDGEMENT_CHOSEN;
}
