/* Seeded simulations of the verdicts and the gate, on machines that drift, stall and preempt. */
#include "analysis/diff/gate.h"
#include "analysis/diff/verdicts.h"

enum { FUNCTIONS_MAX = 10, CALLS = 100, TRIALS = 200 };

static const double PROGRAM_NS = 50e6, TIME_SLICE_NS = 3e6, LIMIT = 0.1;

/* Everything is a fraction, and 0 is a steady machine. */
struct machine {
    double noise;    /* The standard deviation of a run's speed. */
    double stalls;   /* The chance that a run takes up to twice as long. */
    double drift;    /* How much slower it becomes from the first run to the last. */
    double load;     /* Waiting for a core, for each unit of CPU time, on average. */
    bool hides_load; /* Its traces do not tell waiting for a core from other waiting. */
    double slowness; /* Throughout. */
};

/* One version of a program of equal functions. */
struct program {
    double first_slower, all_slower, more_calls, first_sleeps, all_sleep;
    double variation;       /* Of its work and its sleep from run to run, either way. */
    double sleep_variation; /* Of its sleep alone. */
    double callees;         /* The time of each function's callees. */
    double elapsed;         /* The time of a run, as a part of PROGRAM_NS. */
};

struct experiment {
    guint functions, runs;
    guint samples; /* In a run of PROGRAM_NS. If not 0, they give the functions their times. */
    guint first_samples; /* If not 0, the first run has this many instead. */
    bool is_in_batches, is_said_to_be_steady;
    int metric;
    double error_ns;
    struct machine machines[SIDES];
    struct program programs[SIDES];
};

struct outcome {
    bool is_tested;
    guint runs_needed;
    int changed;
    enum gate_result result;
    struct diff_row rows[FUNCTIONS_MAX + 1]; /* The sum of the functions comes after them. */
};

static const struct machine IDLE = {.noise = 0.015, .stalls = 0.03};
static const struct machine LOADED = {.noise = 0.025, .stalls = 0.03, .load = 1};

static double normal(GRand *random)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));

    return radius * cos(2 * G_PI * g_rand_double(random));
}

static double preemption_ns(GRand *random, double cpu_ns, double load)
{
    double wait_ns = 0;
    int slices = (int)(cpu_ns / TIME_SLICE_NS + g_rand_double(random));

    while (slices-- > 0)
        wait_ns += TIME_SLICE_NS * floor(load + g_rand_double(random));
    return wait_ns;
}

/* `place` counts the runs of both sides. */
static void add_run(struct run_table *table, const struct experiment *experiment, enum side side,
                    guint place, GRand *random)
{
    struct machine machine = experiment->machines[side];
    struct program program = experiment->programs[side];
    double speed = (1 + machine.slowness + machine.drift * place / (2 * experiment->runs)) *
                   exp(machine.noise * normal(random));
    double stall = g_rand_double(random) < machine.stalls ? g_rand_double_range(random, 1, 2) : 1;
    double load = machine.load * g_rand_double_range(random, 0.3, 1.7);
    double size_ns = PROGRAM_NS / experiment->functions *
                     (1 + program.variation * g_rand_double_range(random, -1, 1));
    double sleep_ns = size_ns * (1 + program.sleep_variation * g_rand_double_range(random, -1, 1));
    struct run_figures *run =
        run_table_add_run(table, side, (struct walk_summary){.cost_ps = llround(9000 * speed)});

    run->summary.share_base_ns = llround(PROGRAM_NS * program.elapsed * speed);
    run->realtime = (struct span){place * 1000, place * 1000 + 900};
    for (uint32_t i = 0; i < experiment->functions; i++) {
        double cpu_ns = size_ns * (1 + program.all_slower + (i == 0) * program.first_slower) *
                        (1 + program.more_calls) * speed * stall * exp(0.01 * normal(random));
        double runnable_ns = preemption_ns(random, cpu_ns, load);
        double wait_ns =
            sleep_ns * (program.all_sleep + (i == 0) * program.first_sleeps) + runnable_ns;
        struct duration time = {.wall_ns = llround(cpu_ns + wait_ns), .wait_ns = llround(wait_ns)};
        struct figures figures = {
            .calls = llround(CALLS * (1 + program.more_calls)), .self = time, .total = time};

        figures.total.wall_ns += llround(size_ns * program.callees * speed);
        run->summary.cpu_ns += llround(cpu_ns);
        run->summary.runnable_ns += machine.hides_load ? 0 : llround(runnable_ns);
        run_figures_add(run, i, figures);
        figures.total = figures.self;
        run_figures_add(run, experiment->functions, figures);
    }
}

/* Divides the run's CPU time by samples. All waiting goes to the last function, as to a timed
 * caller. */
static void divide_run(struct run_figures *run, const struct experiment *experiment, guint samples,
                       GRand *random)
{
    struct figures *rows = (struct figures *)run->rows->data;
    struct walk_summary *summary = &run->summary;
    guint counts[FUNCTIONS_MAX] = {0}, last = experiment->functions - 1;

    summary->samples = llround(samples * (double)summary->cpu_ns / PROGRAM_NS);
    summary->sampled_ns = summary->cpu_ns;
    for (guint i = 0; i < summary->samples; i++) {
        double place_ns = g_rand_double(random) * (double)summary->cpu_ns;
        guint function = 0;

        while (function < last && (place_ns -= (double)duration_cpu_ns(rows[function].self)) > 0)
            function++;
        counts[function]++;
    }
    for (guint i = 0; i <= last; i++) {
        double each_ns = (double)summary->cpu_ns / (double)summary->samples;
        int64_t wait_ns = i == last ? rows[last + 1].self.wait_ns : 0;

        rows[i].self = rows[i].total =
            (struct duration){.wall_ns = llround(counts[i] * each_ns) + wait_ns,
                              .wait_ns = wait_ns,
                              .variance_us2 = llround(counts[i] * each_ns * each_ns / 1e6)};
    }
}

/* Applies the rules for samples to rows that were tested. Returns whether the gate suspects one. */
static bool settle_samples(struct outcome *outcome, const struct run_table *table,
                           const struct experiment *experiment)
{
    const struct diff_row *whole = &outcome->rows[experiment->functions];
    struct diff_trace sides[SIDES] = {0};
    struct undersampled undersampled = {0};

    for (enum side side = 0; side < SIDES; side++) {
        sides[side].summary.runs = experiment->runs;
        run_table_median_summary(table, side, &sides[side].summary);
    }
    for (struct diff_row *row = outcome->rows; row < whole; row++) {
        row->share = fmax(row->sides[SIDE_BEFORE].value / whole->sides[SIDE_BEFORE].value,
                          row->sides[SIDE_AFTER].value / whole->sides[SIDE_AFTER].value);
        if (sampled_row_settle(row, whole, sides, experiment->metric))
            undersampled_add(&undersampled, "function", row->share);
    }
    return gate_suspects(whole, undersampled, LIMIT);
}

static struct outcome compare(GRand *random, struct experiment experiment)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    struct outcome outcome = {0};
    struct drift drift;
    g_auto(RunTable) table;

    experiment.runs = experiment.runs ? experiment.runs : 10;
    experiment.functions = experiment.functions ? experiment.functions : FUNCTIONS_MAX;
    run_table_init(&table);
    for (guint i = 0; i < 2 * experiment.runs; i++)
        add_run(&table, &experiment, experiment.is_in_batches ? i / experiment.runs : i % 2, i,
                random);
    for (guint i = 0; i < 2 * experiment.runs && experiment.samples > 0; i++)
        divide_run(run_table_run(&table, i % 2, i / 2), &experiment,
                   i == 0 && experiment.first_samples ? experiment.first_samples
                                                      : experiment.samples,
                   random);
    drift_init(&drift, &table, experiment.is_said_to_be_steady ? 0 : NAN);
    g_assert_true(drift_took_turns(&drift) != experiment.is_in_batches);

    struct test_context context = {&table, &drift, 0.05, true};
    for (uint32_t i = 0; i <= experiment.functions; i++) {
        struct candidate candidate = {&outcome.rows[i], i, experiment.metric, experiment.error_ns};

        run_table_summarise(&table, i, experiment.metric, candidate.row->sides);
        candidate.row->share = i < experiment.functions ? 1.0 / experiment.functions : 1;
        candidate.row->matters = true;
        g_assert_true(verdict_presume(candidate.row));
        g_array_append_val(candidates, candidate);
    }
    outcome.is_tested = verdicts_reach(&context, candidates, &outcome.runs_needed);
    if (experiment.samples > 0 && settle_samples(&outcome, &table, &experiment))
        outcome.result = GATE_UNDECIDED;
    for (guint i = 0; i <= experiment.functions; i++) {
        outcome.changed += i < experiment.functions && diff_is_finding(&outcome.rows[i]);
        outcome.result = MAX(outcome.result, gate_check_row(&outcome.rows[i], LIMIT));
    }
    drift_clear(&drift);
    return outcome;
}

/* How many of the TRIALS ended in each way. */
struct tally {
    int passed, undecided, failed;
};

static struct tally repeat(struct experiment experiment)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int counts[GATE_FAILED + 1] = {0};

    for (int trial = 0; trial < TRIALS; trial++)
        counts[compare(random, experiment).result]++;
    g_test_message("%d passed, %d undecided, %d failed", counts[GATE_PASSED],
                   counts[GATE_UNDECIDED], counts[GATE_FAILED]);
    return (struct tally){counts[GATE_PASSED], counts[GATE_UNDECIDED], counts[GATE_FAILED]};
}

static void assert_nearly_always_fails(struct experiment experiment)
{
    struct tally tally = repeat(experiment);

    g_assert_cmpint(tally.passed, ==, 0);
    g_assert_cmpint(tally.failed, >=, TRIALS * 19 / 20);
}

static void assert_mostly_passes(struct experiment experiment)
{
    struct tally tally = repeat(experiment);

    g_assert_cmpint(tally.passed, >=, TRIALS * 18 / 20);
    g_assert_cmpint(tally.failed, <=, TRIALS / 20);
}

/* One hot function, one of ten, and all ten, by wall and by CPU time. */
static void assert_targets(struct machine machine)
{
    for (int metric = 0; metric <= METRIC_CPU; metric += METRIC_CPU) {
        struct experiment experiment = {.metric = metric, .machines = {machine, machine}};

        for (experiment.functions = 1; experiment.functions <= 10; experiment.functions += 9) {
            experiment.programs[SIDE_AFTER] = (struct program){0};
            assert_mostly_passes(experiment);
            experiment.programs[SIDE_AFTER] = (struct program){.first_slower = 0.14};
            assert_nearly_always_fails(experiment);
        }
        experiment.functions = 10;
        experiment.programs[SIDE_AFTER] = (struct program){.all_slower = 0.14};
        assert_nearly_always_fails(experiment);
    }
}

static void targets_hold_on_an_idle_machine(void)
{
    assert_targets(IDLE);
}

static void targets_hold_on_a_loaded_machine(void)
{
    assert_targets(LOADED);
    assert_targets((struct machine){.noise = 0.015, .load = 0.1});
    assert_targets((struct machine){.noise = 0.015, .load = 0.015});
}

static void targets_hold_on_a_drifting_machine(void)
{
    assert_targets((struct machine){.noise = 0.015, .drift = 0.4});
    assert_targets((struct machine){.noise = 0.015, .drift = -0.2, .load = 1});
}

static void change_below_the_limit_passes(void)
{
    assert_mostly_passes(
        (struct experiment){.machines = {IDLE, IDLE}, .programs[SIDE_AFTER].all_slower = 0.05});
}

static void large_change_in_noisy_runs_never_passes(void)
{
    const struct program works = {.variation = 0.3},
                         sleeps = {.variation = 0.3, .all_slower = -0.99, .all_sleep = 1};

    for (int in_batches = 0; in_batches < 2; in_batches++) {
        struct experiment experiment = {
            .functions = 1, .is_in_batches = in_batches, .programs = {works, works}};

        g_assert_cmpint(repeat(experiment).failed, <=, TRIALS / 20);
        experiment.programs[SIDE_AFTER].all_slower = 0.4;
        g_assert_cmpint(repeat(experiment).passed, ==, 0);
        experiment.programs[SIDE_BEFORE] = experiment.programs[SIDE_AFTER] = sleeps;
        experiment.programs[SIDE_AFTER].all_sleep = 1.4;
        g_assert_cmpint(repeat(experiment).passed, ==, 0);
    }
}

static void erratic_sleep_that_grows_beside_steady_work_seldom_passes(void)
{
    struct program before = {.all_sleep = 1, .sleep_variation = 0.3}, after = before;
    struct experiment experiment = {
        .functions = 1, .machines = {IDLE, IDLE}, .programs = {before, after}};

    assert_mostly_passes(experiment);
    experiment.programs[SIDE_AFTER].all_sleep = 1.4;
    g_assert_cmpint(repeat(experiment).passed, <=, TRIALS / 100);
}

static void load_that_is_not_recorded_seldom_hides_a_slowdown(void)
{
    const struct machine machine = {.noise = 0.025, .load = 1, .hides_load = true};
    struct experiment experiment = {
        .functions = 1, .machines = {machine, machine}, .programs[SIDE_AFTER].all_slower = 0.14};

    g_assert_cmpint(repeat(experiment).passed, <=, TRIALS / 50);
}

static void batches_on_a_busy_machine_are_judged_by_cpu_time(void)
{
    for (int is_steady = 0; is_steady < 2; is_steady++) {
        struct experiment experiment = {
            .is_in_batches = true, .is_said_to_be_steady = is_steady, .machines = {LOADED, LOADED}};

        assert_mostly_passes(experiment);
        experiment.programs[SIDE_AFTER].first_slower = 0.16;
        assert_nearly_always_fails(experiment);
    }
}

static void drift_between_batches_neither_fails_nor_hides(void)
{
    struct experiment experiment = {.is_in_batches = true, .machines = {IDLE, IDLE}};

    experiment.machines[SIDE_AFTER].slowness = 0.2;
    g_assert_cmpint(repeat(experiment).failed, <=, TRIALS / 20);
    experiment.programs[SIDE_AFTER].all_slower = 0.14;
    g_assert_cmpint(repeat(experiment).passed, ==, 0);
    experiment.machines[SIDE_AFTER].slowness = -0.2;
    g_assert_cmpint(repeat(experiment).passed, ==, 0);
    experiment.machines[SIDE_BEFORE] = LOADED;
    experiment.machines[SIDE_AFTER] = IDLE;
    g_assert_cmpint(repeat(experiment).passed, ==, 0);
}

static struct outcome compare_once(int metric, double error_ns, struct program before,
                                   struct program after)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    return compare(random, (struct experiment){.metric = metric,
                                               .error_ns = error_ns,
                                               .machines = {IDLE, IDLE},
                                               .programs = {before, after}});
}

static struct outcome compare_with_plain(int metric, double error_ns, struct program after)
{
    return compare_once(metric, error_ns, (struct program){0}, after);
}

static void slower_functions_are_found_with_their_size(void)
{
    struct outcome all = compare_with_plain(0, 0, (struct program){.all_slower = 0.15});
    struct outcome one = compare_with_plain(0, 0, (struct program){.first_slower = 0.1});

    g_assert_cmpint(all.changed, ==, FUNCTIONS_MAX);
    g_assert_cmpfloat_with_epsilon(all.rows[0].effect, 0.15, 0.03);
    g_assert_cmpint(one.changed, ==, 1);
    g_assert_cmpint(one.rows[0].verdict, ==, VERDICT_SLOWER);
}

static void more_calls_are_slower_but_not_per_call(void)
{
    struct program busier = {.more_calls = 0.12};

    g_assert_cmpint(compare_with_plain(0, 0, busier).changed, ==, FUNCTIONS_MAX);
    g_assert_cmpint(compare_with_plain(METRIC_PER_CALL, 0, busier).changed, ==, 0);
}

static void sleep_is_not_taken_for_preemption(void)
{
    struct outcome one = compare_with_plain(0, 0, (struct program){.first_sleeps = 0.2});
    struct program sleepy = {.all_sleep = 0.2};

    g_assert_cmpint(one.changed, ==, 1);
    g_assert_false(one.rows[0].is_by_cpu);
    g_assert_cmpint(compare_with_plain(0, 0, sleepy).changed, ==, FUNCTIONS_MAX);
    g_assert_cmpint(compare_with_plain(METRIC_CPU, 0, sleepy).changed, ==, 0);
}

static void steady_sleep_counts_in_wall_time(void)
{
    struct outcome outcome = compare_once(0, 0, (struct program){.all_sleep = 1},
                                          (struct program){.all_sleep = 1, .all_slower = 0.14});

    g_assert_cmpfloat_with_epsilon(outcome.rows[0].effect, 0.07, 0.015);
    g_assert_cmpint(outcome.result, ==, GATE_PASSED);
}

static void work_turned_into_sleep_is_the_same_wall_time(void)
{
    struct program swapped = {.first_slower = -0.5, .first_sleeps = 0.5};

    g_assert_cmpint(compare_with_plain(0, 0, swapped).changed, ==, 0);
    g_assert_cmpint(compare_with_plain(METRIC_CPU, 0, swapped).rows[0].verdict, ==, VERDICT_FASTER);
}

static void change_within_the_hooks_error_needs_more_calls(void)
{
    struct outcome outcome = compare_with_plain(0, PROGRAM_NS, (struct program){.first_slower = 3});

    g_assert_cmpint(outcome.changed, ==, 0);
    g_assert_cmpint(outcome.rows[0].doubt, ==, DOUBT_HOOKS);
    outcome.rows[0].share = 0.01;
    g_assert_cmpint(gate_check_row(&outcome.rows[0], LIMIT), ==, GATE_UNDECIDED);
    g_assert_cmpint(compare_with_plain(0, PROGRAM_NS, (struct program){.more_calls = 0.5}).changed,
                    ==, FUNCTIONS_MAX);
}

static void advised_number_of_runs_is_enough(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);

    for (int in_batches = 0; in_batches < 2; in_batches++) {
        struct experiment experiment = {.runs = 3,
                                        .is_in_batches = in_batches,
                                        .machines = {IDLE, IDLE},
                                        .programs[SIDE_AFTER].first_sleeps = 3};
        struct outcome few = compare(random, experiment);

        g_assert_false(few.is_tested);
        g_assert_cmpint(few.rows[0].verdict, ==, VERDICT_UNTESTED);
        experiment.runs = few.runs_needed - 1;
        g_assert_false(compare(random, experiment).is_tested);
        experiment.runs = few.runs_needed;
        g_assert_cmpint(compare(random, experiment).rows[0].verdict, ==, VERDICT_SLOWER);
    }
}

/* `order` has a letter for each run: b before, a after, and x for two that run at once. */
static guint count_turns(const char *order)
{
    struct drift drift;
    g_auto(RunTable) table;

    run_table_init(&table);
    for (int i = 0; order[i]; i++) {
        for (enum side side = 0; side < SIDES; side++) {
            if (order[i] == "ba"[side] || order[i] == 'x')
                run_table_add_run(&table, side, (struct walk_summary){0})->realtime =
                    (struct span){(int64_t)i * 10 + side, (int64_t)i * 10 + 9};
        }
    }
    drift_init(&drift, &table, NAN);

    guint count = drift.turns->len;
    drift_clear(&drift);
    return count;
}

static void turns_are_found_by_their_times(void)
{
    g_assert_cmpuint(count_turns("babababa"), ==, 4);
    g_assert_cmpuint(count_turns("abababab"), ==, 4);
    g_assert_cmpuint(count_turns("baabbaab"), ==, 4);
    g_assert_cmpuint(count_turns("bbbababa"), ==, 3);
    g_assert_cmpuint(count_turns("bbaabbaabbaa"), ==, 5);
    g_assert_cmpuint(count_turns("bbbbaaaa"), ==, 0);
    g_assert_cmpuint(count_turns("bbbbbaaaaabbbbbaaaaa"), ==, 0);
    g_assert_cmpuint(count_turns("xxxx"), ==, 0);
}

static void sleep_that_is_added_on_a_crowded_machine_never_passes(void)
{
    const struct machine crowded = {.noise = 0.025, .load = 3};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int i = 0; i < TRIALS; i++) {
        struct outcome outcome =
            compare(random, (struct experiment){.functions = 1,
                                                .machines = {crowded, crowded},
                                                .programs[SIDE_AFTER].all_sleep = 0.14});

        g_assert_cmpint(outcome.result, !=, GATE_PASSED);
    }
}

/* The result for a worker whose sleep goes from 4 to 6, while its callees took 6 before. */
static enum gate_result check_worker(double callees, double elapsed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct outcome outcome = compare(
        random, (struct experiment){
                    .machines = {{.noise = 0.01}, {.noise = 0.01}},
                    .programs = {{.first_sleeps = 4, .callees = 6, .elapsed = 1},
                                 {.first_sleeps = 6, .callees = callees, .elapsed = elapsed}}});

    return gate_check_row(&outcome.rows[0], LIMIT);
}

static void more_waiting_fails_only_if_the_total_or_the_run_takes_longer(void)
{
    g_assert_cmpint(check_worker(2, 0.8), ==, GATE_PASSED);
    g_assert_cmpint(check_worker(4, 1), ==, GATE_PASSED);
    g_assert_cmpint(check_worker(6, 1), ==, GATE_FAILED);
    g_assert_cmpint(check_worker(4, 1.2), ==, GATE_FAILED);
}

/* The first function has `share` of the program, and five others have the rest. */
static struct experiment sampled(struct machine machine, guint samples, double share, double slower)
{
    double all = 6 * (1 - share) / 5, first = 6 * share;

    return (struct experiment){
        .functions = 6,
        .samples = samples,
        .machines = {machine, machine},
        .programs = {{.all_slower = all - 1, .first_slower = first - all},
                     {.all_slower = all - 1, .first_slower = first * (1 + slower) - all}}};
}

static int count_findings(struct experiment experiment)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int found = 0;

    for (int trial = 0; trial < TRIALS; trial++)
        found += compare(random, experiment).rows[0].verdict == VERDICT_SLOWER;
    return found;
}

static void sampled_tenth_that_takes_a_fifth_longer_is_found(void)
{
    struct experiment experiment = sampled(IDLE, 1000, 0.1, 0.2);

    g_assert_cmpint(count_findings(experiment), >=, TRIALS * 18 / 20);
    g_assert_cmpint(count_findings(sampled(LOADED, 1000, 0.1, 0.2)), >=, TRIALS * 18 / 20);
    /* The noise of sampling is no sign of drift. */
    experiment.is_in_batches = true;
    g_assert_cmpint(count_findings(experiment), >=, TRIALS * 18 / 20);
}

static void unchanged_program_passes_with_few_samples_and_with_many(void)
{
    assert_mostly_passes(sampled(IDLE, 50, 0.1, 0));
    assert_mostly_passes(sampled(IDLE, 1000, 0.1, 0));
    assert_mostly_passes(sampled(LOADED, 3000, 0.1, 0));
}

static void waiting_for_a_core_does_not_make_a_caller_large(void)
{
    assert_mostly_passes(sampled(LOADED, 1000, 0.7, 0));
}

static void large_sampled_function_that_got_slower_never_passes(void)
{
    g_assert_cmpint(repeat(sampled(IDLE, 50, 0.7, 0.14)).passed, ==, 0);
    g_assert_cmpint(repeat(sampled(IDLE, 250, 0.3, 0.14)).passed, ==, 0);
    assert_nearly_always_fails(sampled(IDLE, 3000, 0.3, 0.14));
}

static void run_with_few_samples_does_not_blur_the_others(void)
{
    struct experiment same = sampled(IDLE, 250, 0.3, 0), slower = sampled(IDLE, 250, 0.3, 0.14);

    same.first_samples = slower.first_samples = 2;
    assert_mostly_passes(same);

    struct tally tally = repeat(slower);
    g_assert_cmpint(tally.passed, <=, TRIALS / 100);
    g_assert_cmpint(tally.failed, >=, TRIALS / 2);
}

/* A row that only the side after has, with this many samples in each of ten runs. */
static struct diff_row nominate_one_sided(int samples, bool may_be_missed)
{
    static const struct function function = {.id = 1};
    struct walk_summary summary = {.runs = 10, .samples = 100, .sampled_ns = 100000000};
    struct diff_trace sides[SIDES] = {{.summary = summary}, {.summary = summary}};
    struct tester tester = {.options = DIFF_OPTIONS_DEFAULT, .sides = sides, .all = {1e8, 1e8}};
    struct duration time = {.wall_ns = samples * 1000000L, .variance_us2 = samples * 1000000L};
    struct diff_row row = {
        .sides[SIDE_AFTER] = {.function = &function, .sums = {.self = time, .total = time}},
        .may_be_missed = may_be_missed};
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));

    tester_nominate(&tester, candidates, &row, 0, 0);
    verdict_close(&row);
    g_assert_cmpuint(candidates->len, ==, 0);
    return row;
}

static void few_samples_on_one_side_are_not_a_new_function(void)
{
    g_assert_cmpint(nominate_one_sided(1, true).verdict, ==, VERDICT_SAME);
    g_assert_cmpint(nominate_one_sided(3, true).verdict, ==, VERDICT_NEW);
    g_assert_cmpint(nominate_one_sided(1, false).verdict, ==, VERDICT_NEW);
}

#define ADD(test) g_test_add_func("/verdicts/" #test, test)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(targets_hold_on_an_idle_machine);
    ADD(targets_hold_on_a_loaded_machine);
    ADD(targets_hold_on_a_drifting_machine);
    ADD(change_below_the_limit_passes);
    ADD(large_change_in_noisy_runs_never_passes);
    ADD(erratic_sleep_that_grows_beside_steady_work_seldom_passes);
    ADD(load_that_is_not_recorded_seldom_hides_a_slowdown);
    ADD(batches_on_a_busy_machine_are_judged_by_cpu_time);
    ADD(drift_between_batches_neither_fails_nor_hides);
    ADD(slower_functions_are_found_with_their_size);
    ADD(more_calls_are_slower_but_not_per_call);
    ADD(sleep_is_not_taken_for_preemption);
    ADD(sleep_that_is_added_on_a_crowded_machine_never_passes);
    ADD(steady_sleep_counts_in_wall_time);
    ADD(work_turned_into_sleep_is_the_same_wall_time);
    ADD(change_within_the_hooks_error_needs_more_calls);
    ADD(advised_number_of_runs_is_enough);
    ADD(more_waiting_fails_only_if_the_total_or_the_run_takes_longer);
    ADD(turns_are_found_by_their_times);
    ADD(sampled_tenth_that_takes_a_fifth_longer_is_found);
    ADD(unchanged_program_passes_with_few_samples_and_with_many);
    ADD(waiting_for_a_core_does_not_make_a_caller_large);
    ADD(large_sampled_function_that_got_slower_never_passes);
    ADD(run_with_few_samples_does_not_blur_the_others);
    ADD(few_samples_on_one_side_are_not_a_new_function);
    return g_test_run();
}
