#include "analysis/calls/histograms.h"

/* How many calls a histogram has in the bucket of `time_ns`, and in `all`. */
static uint64_t count_calls(const struct histograms *histograms, uint32_t histogram,
                            int64_t time_ns, uint64_t *all)
{
    g_autoptr(GArray) buckets = g_array_new(false, false, sizeof(struct duration_bucket));
    uint64_t calls = 0;
    int64_t low_ns = 0;

    *all = 0;
    histograms_list(histograms, histogram, buckets);
    for (guint i = 0; i < buckets->len; i++) {
        const struct duration_bucket *bucket = &g_array_index(buckets, struct duration_bucket, i);

        g_assert_cmpint(bucket->low_ns, >=, low_ns);
        low_ns = bucket->low_ns;
        calls += bucket->low_ns <= time_ns && time_ns <= bucket->high_ns ? bucket->calls : 0;
        *all += bucket->calls;
    }
    return calls;
}

static void test_many_small_and_one_large_keep_their_counts(void)
{
    enum { SMALL = 50000, ROUNDS = 4, LARGE_EACH = 12 };
    struct histograms histograms;
    uint64_t all;

    histograms_init(&histograms);
    for (int round = 0; round < ROUNDS; round++) {
        for (uint32_t id = 0; id < SMALL; id++) {
            histograms_count(&histograms, id, round == 1 ? INT64_MAX : id);
            for (int i = 0; i < LARGE_EACH; i++)
                histograms_count(&histograms, UINT32_MAX, 1000);
        }
    }
    histograms_finish(&histograms);
    for (uint32_t id = 0; id < SMALL; id++) {
        g_assert_cmpuint(count_calls(&histograms, id, id, &all), ==, ROUNDS - 1);
        g_assert_cmpuint(all, ==, ROUNDS);
    }
    g_assert_cmpuint(count_calls(&histograms, UINT32_MAX, 1000, &all), ==,
                     (uint64_t)SMALL * ROUNDS * LARGE_EACH);
    count_calls(&histograms, SMALL, 0, &all);
    g_assert_cmpuint(all, ==, 0);
    histograms_deinit(&histograms);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/histograms/many_small_and_one_large_keep_their_counts",
                    test_many_small_and_one_large_keep_their_counts);
    return g_test_run();
}
