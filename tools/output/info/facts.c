#include "output/info/facts.h"

const char *const process_ending_names[] = {"exited",  "execed",  "killed",
                                            "unknown", "running", "snapshot"};

GPtrArray *info_list_options(const struct trace *trace)
{
    static const struct {
        enum dwell_feature feature;
        const char *option;
    } known[] = {
        {DWELL_FEATURE_THROTTLE, "--throttle"}, {DWELL_FEATURE_LIBCALLS, "--libcalls"},
        {DWELL_FEATURE_USER_SYS, "--user-sys"}, {DWELL_FEATURE_CALL_SITES, "--call-sites"},
        {DWELL_FEATURE_UNWIND, "--unwind"},     {DWELL_FEATURE_KEEP_LAST, "--keep-last"},
        {DWELL_FEATURE_SAMPLE, "--sample"},     {DWELL_FEATURE_NO_SAMPLE, "--no-sample"},
        {DWELL_FEATURE_LOCKS, "--locks"},
    };
    GPtrArray *options = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (trace->features & known[i].feature)
            g_ptr_array_add(options, (char *)known[i].option);
    }
    if (trace->has_values)
        g_ptr_array_add(options, "--args");
    return options;
}

uint64_t info_count_calls(const struct process *process)
{
    uint64_t calls = 0;

    for (guint i = 0; i < process->threads->len; i++)
        calls += ((const struct thread *)process->threads->pdata[i])->calls;
    return calls;
}
