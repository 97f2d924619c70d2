/* Seeded simulations of ten equal functions on a machine that drifts and preempts. */
#include "analysis/diff/verdicts.h"

#include <math.h>

enum { FUNCTIONS = 10, CALLS = 100, TRIALS = 200 };

static const double FUNCTION_NS = 5e6, TIME_SLICE_NS = 4e6;

/* One side. Everything is a fraction, and 0 is a steady machine and an unchanged program. */
struct batch {
    double slowness;    /* Of the machine, throughout. The hooks show it too. */
    double preemptions; /* For each function and run, on average. */
    double first_slower, all_slower, more_calls, first_sleeps, all_sleep;
};

struct outcome {
    bool is_tested;
    guint runs_needed;
    int changed;
    struct diff_row rows[FUNCTIONS];
};

static double jitter(GRand *random, double size)
{
    return 1 + size * (g_rand_double(random) + g_rand_double(random) - 1);
}

static void add_run(struct samples *samples, enum side side, struct batch batch, GRand *random)
{
    double pace = (1 + batch.slowness) * jitter(random, 0.03);
    struct sampled_run *run =
        samples_add_run(samples, side, (struct walk_summary){.cost_ps = llround(9000 * pace)});

    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        double work =
            (1 + batch.all_slower + (i == 0) * batch.first_slower) * (1 + batch.more_calls);
        double wait_ns =
            FUNCTION_NS * (batch.all_sleep + (i == 0) * batch.first_sleeps) * jitter(random, 0.01);

        while (g_rand_double(random) < batch.preemptions / (1 + batch.preemptions))
            wait_ns += TIME_SLICE_NS;

        struct duration time = {llround(FUNCTION_NS * work * pace * jitter(random, 0.03) + wait_ns),
                                llround(wait_ns)};
        sampled_run_add(run, i,
                        (struct sample){llround(CALLS * (1 + batch.more_calls)), time, time});
    }
}

static struct outcome compare(GRand *random, guint runs, int metric, double error_ns,
                              struct batch before, struct batch after)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    const struct diff_options options = DIFF_OPTIONS_DEFAULT;
    struct outcome outcome = {0};
    g_auto(Samples) samples;

    samples_init(&samples);
    for (guint i = 0; i < runs; i++) {
        add_run(&samples, SIDE_BEFORE, before, random);
        add_run(&samples, SIDE_AFTER, after, random);
    }

    struct court court = {&samples, drift_estimate(&samples, FUNCTIONS, &options),
                          options.min_effect};
    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        struct candidate candidate = {&outcome.rows[i], i, metric, error_ns};

        samples_summarise(&samples, i, metric, candidate.row->sides);
        g_array_append_val(candidates, candidate);
    }
    outcome.is_tested = verdicts_reach(&court, candidates, &outcome.runs_needed);
    for (int i = 0; i < FUNCTIONS; i++)
        outcome.changed += diff_is_finding(&outcome.rows[i]);
    return outcome;
}

static struct outcome compare_with_steady(int metric, double error_ns, struct batch after)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    return compare(random, 10, metric, error_ns, (struct batch){0}, after);
}

static struct batch unsteady(GRand *random, double first_slower)
{
    return (struct batch){.slowness = g_rand_double_range(random, 0, 0.3),
                          .preemptions =
                              g_rand_boolean(random) ? 0.05 : g_rand_double_range(random, 0, 3),
                          .first_slower = first_slower};
}

static void test_drift_and_preemption_raise_few_alarms(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int alarms = 0;

    for (int trial = 0; trial < TRIALS; trial++) {
        struct batch before = unsteady(random, 0), after = unsteady(random, 0);

        alarms += compare(random, 10, 0, 0, before, after).changed > 0;
    }
    g_assert_cmpint(alarms, <=, TRIALS / 20);
}

static void test_one_slower_function_is_found_alone(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int found = 0;

    for (int trial = 0; trial < TRIALS; trial++) {
        struct batch before = unsteady(random, 0), after = unsteady(random, 0.1);
        struct outcome outcome = compare(random, 10, 0, 0, before, after);

        found += outcome.changed == 1 && outcome.rows[0].verdict == VERDICT_SLOWER &&
                 !outcome.rows[0].is_waiting;
    }
    g_assert_cmpint(found, >=, TRIALS * 19 / 20);
}

static void test_slower_program_is_not_taken_for_drift(void)
{
    struct outcome outcome = compare_with_steady(0, 0, (struct batch){.all_slower = 0.15});

    g_assert_cmpint(outcome.changed, ==, FUNCTIONS);
    g_assert_cmpfloat_with_epsilon(outcome.rows[0].effect, 0.15, 0.03);
}

static void test_more_calls_are_slower_but_not_per_call(void)
{
    struct batch busier = {.slowness = 0.3, .more_calls = 0.12};

    g_assert_cmpint(compare_with_steady(0, 0, busier).changed, ==, FUNCTIONS);
    g_assert_cmpint(compare_with_steady(METRIC_PER_CALL, 0, busier).changed, ==, 0);
}

static void test_sleep_is_not_taken_for_preemption(void)
{
    struct outcome one = compare_with_steady(0, 0, (struct batch){.first_sleeps = 0.2});

    g_assert_cmpint(one.changed, ==, 1);
    g_assert_true(one.rows[0].is_waiting);
    g_assert_cmpint(compare_with_steady(0, 0, (struct batch){.all_sleep = 0.2}).changed, ==,
                    FUNCTIONS);
    g_assert_cmpint(compare_with_steady(METRIC_CPU, 0, (struct batch){.all_sleep = 0.2}).changed,
                    ==, 0);
}

static void test_work_turned_into_sleep_is_the_same_wall_time(void)
{
    struct batch swapped = {.first_slower = -0.5, .first_sleeps = 0.5};

    g_assert_cmpint(compare_with_steady(0, 0, swapped).changed, ==, 0);
    g_assert_cmpint(compare_with_steady(METRIC_CPU, 0, swapped).rows[0].verdict, ==,
                    VERDICT_FASTER);
}

static void test_change_within_the_hooks_error_needs_more_calls(void)
{
    struct outcome outcome =
        compare_with_steady(0, FUNCTION_NS, (struct batch){.first_slower = 0.5});

    g_assert_cmpint(outcome.changed, ==, 0);
    g_assert_true(outcome.rows[0].is_unsure);
    g_assert_cmpint(compare_with_steady(0, FUNCTION_NS, (struct batch){.more_calls = 0.5}).changed,
                    ==, FUNCTIONS);
}

static void test_advised_number_of_runs_is_enough(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    struct batch before = {.all_sleep = 1}, after = {.all_sleep = 1, .first_slower = 1};
    struct outcome few = compare(random, 3, 0, 0, before, after);

    g_assert_false(few.is_tested);
    g_assert_cmpint(few.rows[0].verdict, ==, VERDICT_UNTESTED);
    g_assert_false(compare(random, few.runs_needed - 1, 0, 0, before, after).is_tested);
    g_assert_cmpint(compare(random, few.runs_needed, 0, 0, before, after).rows[0].verdict, ==,
                    VERDICT_SLOWER);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/verdicts/drift_and_preemption_raise_few_alarms",
                    test_drift_and_preemption_raise_few_alarms);
    g_test_add_func("/verdicts/one_slower_function_is_found_alone",
                    test_one_slower_function_is_found_alone);
    g_test_add_func("/verdicts/slower_program_is_not_taken_for_drift",
                    test_slower_program_is_not_taken_for_drift);
    g_test_add_func("/verdicts/more_calls_are_slower_but_not_per_call",
                    test_more_calls_are_slower_but_not_per_call);
    g_test_add_func("/verdicts/sleep_is_not_taken_for_preemption",
                    test_sleep_is_not_taken_for_preemption);
    g_test_add_func("/verdicts/work_turned_into_sleep_is_the_same_wall_time",
                    test_work_turned_into_sleep_is_the_same_wall_time);
    g_test_add_func("/verdicts/change_within_the_hooks_error_needs_more_calls",
                    test_change_within_the_hooks_error_needs_more_calls);
    g_test_add_func("/verdicts/advised_number_of_runs_is_enough",
                    test_advised_number_of_runs_is_enough);
    return g_test_run();
}
