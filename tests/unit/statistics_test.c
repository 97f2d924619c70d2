#include "analysis/diff/statistics.h"

#include <math.h>

#define SERIES(...)                                                                                \
    series_of((double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

static struct series random_series(GRand *random, guint count, int levels, double shift)
{
    g_autofree double *values = g_new(double, count);

    for (guint i = 0; i < count; i++)
        values[i] = g_rand_int_range(random, 0, levels) + shift;
    return series_of(values, count);
}

static void test_quantiles_skip_what_is_missing(void)
{
    g_auto(Series) series = SERIES(4, NAN, 1, 3, INFINITY, 2);

    g_assert_cmpuint(series.count, ==, 4);
    g_assert_cmpfloat(series_quantile(series, 0.5), ==, 2.5);
    g_assert_cmpfloat(series_quantile(series, 1), ==, 4);
    g_assert_cmpfloat(series_spread(series), ==, 1.5);
    g_assert_cmpfloat(median_of(NULL, 0), ==, 0);
}

static void test_rank_test_gives_known_values(void)
{
    g_auto(Series) low = SERIES(1, 2, 3, 4, 5);
    g_auto(Series) high = SERIES(6, 7, 8, 9, 10);
    g_auto(Series) nearly_high = SERIES(4.5, 7, 8, 9, 10);
    g_auto(Series) flat = SERIES(3, 3, 3, 3, 3);

    /* Of the 252 ways to split ten ranks, one a side has no inversion, and one more has one. */
    g_assert_cmpfloat_with_epsilon(rank_test(low, high), 2.0 / 252, 1e-12);
    g_assert_cmpfloat_with_epsilon(rank_test(nearly_high, low), 4.0 / 252, 1e-12);
    g_assert_cmpfloat(rank_test(flat, flat), ==, 1);
    g_assert_cmpfloat_with_epsilon(rank_test_floor(5, 5), 2.0 / 252, 1e-12);
    g_assert_cmpfloat_with_epsilon(rank_test_floor(10, 10), 2.0 / 184756, 1e-15);
    g_assert_cmpfloat(rank_test_floor(1, 1), ==, 1);
}

/* How many more pairs rise than fall, from the values outside `chosen` to those in it. */
static int balance(const double *values, guint count, guint chosen)
{
    int sum = 0;

    for (guint i = 0; i < count; i++) {
        for (guint j = 0; j < count; j++) {
            if (chosen >> i & 1 && !(chosen >> j & 1))
                sum += (values[i] > values[j]) - (values[i] < values[j]);
        }
    }
    return ABS(sum);
}

static void test_rank_test_with_ties_matches_enumeration(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int trial = 0; trial < 100; trial++) {
        guint first = g_rand_int_range(random, 1, 7),
              count = first + g_rand_int_range(random, 1, 7);
        double values[12] = {0}, all = 0, extreme = 0;

        for (guint i = 0; i < count; i++)
            values[i] = g_rand_int_range(random, 0, 5);
        for (guint chosen = 0; chosen < 1U << count; chosen++) {
            if ((guint)__builtin_popcount(chosen) != first)
                continue;
            all++;
            extreme += balance(values, count, chosen) >= balance(values, count, (1U << first) - 1);
        }

        g_auto(Series) before = series_of(values, first);
        g_auto(Series) after = series_of(values + first, count - first);
        g_assert_cmpfloat_with_epsilon(rank_test(before, after), extreme / all, 1e-12);
    }
}

static void test_long_series_keep_the_false_alarm_rate(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int alarms = 0;

    for (int trial = 0; trial < 4000; trial++) {
        g_auto(Series) before = random_series(random, 60, 8, 0);
        g_auto(Series) after = random_series(random, 40, 8, 0);

        alarms += rank_test(before, after) <= 0.05;
    }
    g_assert_cmpint(alarms, >, 150);
    g_assert_cmpint(alarms, <, 250);
}

static void test_intervals_cover_the_true_change(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int covered[2] = {0};

    for (int trial = 0; trial < 2000; trial++) {
        double old[10], new[10];

        for (int i = 0; i < 10; i++) {
            old[i] = g_rand_double_range(random, 1, 1.5);
            new[i] = 1.3 * g_rand_double_range(random, 1, 1.5);
        }

        g_auto(Series) before = series_of(old, 10);
        g_auto(Series) after = series_of(new, 10);
        struct change changes[] = {compare_groups(before, after), compare_pairs(old, new, 10)};

        for (int i = 0; i < 2; i++)
            covered[i] += changes[i].low <= 0.3 && 0.3 <= changes[i].high;
    }
    for (int i = 0; i < 2; i++) {
        g_assert_cmpint(covered[i], >, 1860);
        g_assert_cmpint(covered[i], <, 1950);
    }
}

static void test_changes_ignore_an_outlier(void)
{
    g_auto(Series) before = SERIES(10, 10, 10, 10, 10);
    g_auto(Series) after = SERIES(12, 12, 12, 12, 9000);

    g_assert_cmpfloat_with_epsilon(compare_groups(before, after).estimate, 0.2, 1e-12);
    g_assert_cmpfloat_with_epsilon(compare_pairs(before.values, after.values, 5).estimate, 0.2,
                                   1e-12);
}

static void test_pairs_see_through_what_they_share(void)
{
    const double before[] = {1, 10, 100, 1000, NAN, 10000},
                 after[] = {1.1, 11, 110, 1100, 5, 11000};
    const double nothing[] = {0, 0, 0, 0};
    struct change change = compare_pairs(before, after, 6);

    g_assert_cmpfloat_with_epsilon(change.low, 0.1, 1e-9);
    g_assert_cmpfloat(change.p_value, <, 1e-6);
    g_assert_cmpfloat(compare_pairs(nothing, nothing, 4).p_value, ==, 1);
    g_assert_cmpfloat(compare_pairs(after, nothing, 4).estimate, ==, -1);
    g_assert_true(isinf(compare_pairs(nothing, after, 4).estimate));
}

static void test_student_matches_the_tables(void)
{
    g_assert_cmpfloat_with_epsilon(student_tails(12.706, 1), 0.05, 1e-4);
    g_assert_cmpfloat_with_epsilon(student_tails(4.303, 2), 0.05, 1e-4);
    g_assert_cmpfloat_with_epsilon(student_tails(-4.032, 5), 0.01, 1e-5);
    g_assert_cmpfloat_with_epsilon(student_tails(4.587, 10), 0.001, 1e-6);
}

static void test_holm_steps_down(void)
{
    double p_values[] = {0.04, 0.01, 0.03, 0.005, 0.9};
    const double expected[] = {0.09, 0.04, 0.09, 0.025, 0.9};

    correct_p_values(p_values, G_N_ELEMENTS(p_values));
    for (size_t i = 0; i < G_N_ELEMENTS(p_values); i++)
        g_assert_cmpfloat_with_epsilon(p_values[i], expected[i], 1e-12);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/statistics/quantiles_skip_what_is_missing",
                    test_quantiles_skip_what_is_missing);
    g_test_add_func("/statistics/rank_test_gives_known_values", test_rank_test_gives_known_values);
    g_test_add_func("/statistics/rank_test_with_ties_matches_enumeration",
                    test_rank_test_with_ties_matches_enumeration);
    g_test_add_func("/statistics/long_series_keep_the_false_alarm_rate",
                    test_long_series_keep_the_false_alarm_rate);
    g_test_add_func("/statistics/intervals_cover_the_true_change",
                    test_intervals_cover_the_true_change);
    g_test_add_func("/statistics/changes_ignore_an_outlier", test_changes_ignore_an_outlier);
    g_test_add_func("/statistics/pairs_see_through_what_they_share",
                    test_pairs_see_through_what_they_share);
    g_test_add_func("/statistics/student_matches_the_tables", test_student_matches_the_tables);
    g_test_add_func("/statistics/holm_steps_down", test_holm_steps_down);
    return g_test_run();
}
