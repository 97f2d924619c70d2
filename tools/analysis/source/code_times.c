#include "analysis/source/code_times.h"

/* Takes `time` out of `rest`. `sampled_ns` is what the function's addresses have yet to take. It
 * can be more than is left, since samples stand for calls in which they did not fall. */
static void take_time(struct duration *time, struct duration *rest, int64_t sampled_ns)
{
    double share = (double)time->wall_ns / (double)MAX(MAX(sampled_ns, rest->wall_ns), 1);

    if (sampled_ns > rest->wall_ns)
        time->wall_ns = llround((double)rest->wall_ns * share);
    time->cpu_error_ps = llround((double)rest->cpu_error_ps * share);
    rest->wall_ns -= time->wall_ns;
    rest->cpu_error_ps -= time->cpu_error_ps;
}

struct code_times *code_times_create(const struct profile *profile)
{
    uint32_t count = trace_function_count(profile->trace);
    struct code_times *times = g_new(struct code_times, 1);
    g_autofree int64_t *sampled_ns = g_new0(int64_t, count);

    *times = (struct code_times){g_array_copy(profile->codes), g_new0(struct duration, count)};
    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_row *row = &g_array_index(profile->rows, struct profile_row, i);

        times->unsampled[row->function->id] =
            (struct duration){.wall_ns = duration_cpu_ns(row->sums.self),
                              .cpu_error_ps = row->sums.self.cpu_error_ps};
    }

    struct code_time *codes = (struct code_time *)times->codes->data;
    for (guint i = 0; i < times->codes->len; i++)
        sampled_ns[codes[i].function] += codes[i].time.wall_ns;
    for (guint i = 0; i < times->codes->len; i++) {
        uint32_t function = codes[i].function;
        int64_t asked_ns = codes[i].time.wall_ns;

        take_time(&codes[i].time, &times->unsampled[function], sampled_ns[function]);
        sampled_ns[function] -= asked_ns;
    }
    return times;
}

void code_times_destroy(struct code_times *times)
{
    g_array_unref(times->codes);
    g_free(times->unsampled);
    g_free(times);
}
