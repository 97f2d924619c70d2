#include "cli/function_argument.h"

#include "cli/messages.h"
#include "cli/reading.h"
#include "cli/suggestions.h"
#include "trace/directory.h"

int function_argument_fail(struct trace *trace, const struct query *query, const char *pattern,
                           GError **error)
{
    g_autofree char *inlined = suggest_inlined(trace, query, pattern);

    reading_warn(trace);
    if (inlined)
        return cli_fail(error, "%s", inlined);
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

    g_autofree char *advice = suggest_functions(trace, pattern);
    return cli_fail(error, "found no call of '%s'%s", pattern,
                    *advice ? advice : "; 'dwell report' lists the functions");
}
