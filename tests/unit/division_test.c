/* Made-up traces with samples, in which the true time of a callee is known. */
#include "analysis/paths/call_tree_shape.h"
#include "synthetic.h"
#include "trace/open.h"

enum { MAIN = 0x100000, HOLDER = 0x100010, COUNTED = 0x100100, CALLEE = 0x200000 };
enum { HOLDERS = 4, FRAME_BYTES = 64, PERIOD_NS = 1000000, SEEDS = 100, BATCH_CALLS = 1000 };
#define STACK_TOP UINT64_C(0x7ffd00000000)

static char *directory;
static guint cores = 2;

/* Takes the place of GLib's, so that a test can choose the number of workers. */
guint g_get_num_processors(void)
{
    return cores;
}

static uint64_t stack_of(uint64_t function)
{
    return STACK_TOP - (function == MAIN ? 1 : 2) * (uint64_t)FRAME_BYTES;
}

static void event(struct synthetic *thread, enum dwell_slot_kind kind, uint64_t function)
{
    synthetic_event(thread, dwell_call_what(kind, function, function == MAIN ? 1 : 2),
                    stack_of(function));
}

/* A frame outside all modules is "(generated code)", unless it is that of a timed call. */
static void sample(struct synthetic *thread, enum dwell_sample_kind kind, uint64_t holder,
                   bool is_in_callee)
{
    synthetic_note(thread, DWELL_NOTE_SAMPLE, 1 << DWELL_SAMPLE_KIND_BITS | kind, PERIOD_NS);
    synthetic_note(thread, DWELL_NOTE_FRAME, is_in_callee ? CALLEE : holder,
                   is_in_callee ? 0 : stack_of(holder));
}

static struct trace *finish(struct synthetic *thread)
{
    struct trace *trace;

    event(thread, DWELL_SLOT_EXIT, MAIN);
    synthetic_finish(thread);
    synthetic_write(directory, thread->file, NULL);
    synthetic_destroy(thread);
    trace = trace_open((const char *[]){directory, NULL}, NULL);
    g_assert_nonnull(trace);
    return trace;
}

struct truth {
    int64_t whole_ns, callee_ns;
    uint64_t samples;
};

/* Each holder spends another part of its calls in the callee. Most calls have no sample. */
static struct trace *make_trace(guint32 seed, struct truth *truth)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct synthetic *thread = synthetic_create(0);

    event(thread, DWELL_SLOT_ENTER, MAIN);
    for (int call = 1; call <= 2000; call++) {
        int64_t number = g_rand_int_range(random, 0, HOLDERS);
        uint64_t holder = HOLDER + 16 * (uint64_t)number;
        int64_t length_ns = (int64_t)g_rand_int_range(random, 1, 4000) * 100;
        int64_t callee_ns = length_ns * number / HOLDERS;
        int64_t tick_ns = g_rand_int_range(random, 0, PERIOD_NS);

        event(thread, DWELL_SLOT_ENTER, holder);
        if (tick_ns < length_ns)
            sample(thread, DWELL_SAMPLE_USER, holder, tick_ns < callee_ns);
        synthetic_pass(thread, (uint64_t)length_ns, 0);
        event(thread, DWELL_SLOT_EXIT, holder);
        if (call % 300 == 0)
            synthetic_end_block(thread);
        truth->whole_ns += length_ns;
        truth->callee_ns += callee_ns;
        truth->samples += tick_ns < length_ns;
    }
    return finish(thread);
}

static struct profile_sums sums_of(const struct profile *profile, const char *name)
{
    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_row *row = &g_array_index(profile->rows, struct profile_row, i);

        if (g_str_equal(row->function->symbol, name))
            return row->sums;
    }
    g_assert_not_reached();
}

static void sums_add_up_and_errors_cover_the_truth(void)
{
    int misses = 0;

    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        struct truth truth = {0};
        g_autoptr(Trace) trace = make_trace(seed, &truth);
        g_autoptr(Profile) profile =
            profile_create(trace, NULL, &(struct query){0}, ROWS_BY_FUNCTION);
        g_autoptr(CallTree) tree =
            call_tree_create(trace, NULL, &(struct query){0}, RECURSION_FOLDED);
        struct profile_sums callee = sums_of(profile, "(generated code)");

        g_assert_cmpuint(profile->summary.samples, ==, truth.samples);
        g_assert_cmpuint(trace->samples, ==, truth.samples);
        g_assert_cmpint(profile->all.self.wall_ns, ==, truth.whole_ns);

        int64_t total_ns = call_tree_node(tree, 1).total.wall_ns;

        call_tree_sum_branches(tree, false);
        g_assert_cmpint(call_tree_node(tree, 1).total.wall_ns, ==, total_ns);
        g_assert_false(duration_is_sampled(call_tree_node(tree, 1).total));
        g_assert_true(profile_sums_lack_calls(&callee));
        g_assert_cmpint(duration_sampling_error_ns(callee.self), <, truth.callee_ns / 3);
        misses +=
            ABS(callee.self.wall_ns - truth.callee_ns) > duration_sampling_error_ns(callee.self);
    }
    g_assert_cmpint(misses, <=, SEEDS / 20);
}

/* The callee has `found` of the holder's 100 samples. */
static double share_error_with(int found)
{
    struct synthetic *thread = synthetic_create(0);

    event(thread, DWELL_SLOT_ENTER, MAIN);
    event(thread, DWELL_SLOT_ENTER, HOLDER);
    for (int i = 0; i < 100; i++)
        sample(thread, DWELL_SAMPLE_USER, HOLDER, i < found);
    synthetic_pass(thread, 100 * (uint64_t)PERIOD_NS, 0);
    event(thread, DWELL_SLOT_EXIT, HOLDER);

    g_autoptr(Trace) trace = finish(thread);
    g_autoptr(Profile) profile = profile_create(trace, NULL, &(struct query){0}, ROWS_BY_FUNCTION);

    return walk_share_error(&profile->summary, sums_of(profile, "(generated code)").self,
                            profile->summary.cpu_ns);
}

static void the_error_of_a_share_is_binomial(void)
{
    g_assert_cmpfloat_with_epsilon(share_error_with(10), DURATION_DEVIATIONS * 0.03, 1e-3);
    g_assert_cmpfloat_with_epsilon(share_error_with(90), DURATION_DEVIATIONS * 0.03, 1e-3);
    g_assert_cmpfloat_with_epsilon(share_error_with(100), DURATION_DEVIATIONS * 0.01, 1e-3);
}

/* One holder is called from two paths that have few samples each, and from only one of them does it
 * spend its time in the callee. */
static void no_time_moves_across_the_edge_of_under(void)
{
    enum { MATCH = HOLDER + 16 };
    struct synthetic *thread = synthetic_create(0);
    const uintptr_t inner_stack = stack_of(HOLDER) - FRAME_BYTES;

    event(thread, DWELL_SLOT_ENTER, MAIN);
    event(thread, DWELL_SLOT_ENTER, HOLDER);
    sample(thread, DWELL_SAMPLE_USER, HOLDER, false);
    synthetic_pass(thread, 3 * (uint64_t)PERIOD_NS, 0);
    event(thread, DWELL_SLOT_EXIT, HOLDER);
    event(thread, DWELL_SLOT_ENTER, MATCH);
    synthetic_event(thread, dwell_call_what(DWELL_SLOT_ENTER, HOLDER, 3), inner_stack);
    sample(thread, DWELL_SAMPLE_USER, HOLDER, true);
    synthetic_pass(thread, PERIOD_NS, 0);
    synthetic_event(thread, dwell_call_what(DWELL_SLOT_EXIT, HOLDER, 3), inner_stack);
    event(thread, DWELL_SLOT_EXIT, MATCH);

    g_autoptr(Trace) trace = finish(thread);
    g_autoptr(Profile) profile = profile_create(
        trace, NULL, &(struct query){.under = (char *[]){"0x100020", NULL}}, ROWS_BY_FUNCTION);

    g_assert_cmpint(sums_of(profile, "(generated code)").self.wall_ns, ==, PERIOD_NS);
    g_assert_cmpint(profile->all.self.wall_ns, ==, PERIOD_NS);
    g_assert_cmpint(profile->summary.share_base_ns, ==, PERIOD_NS);
    g_assert_cmpuint(profile->summary.samples, ==, 1);
}

/* A holder that runs for 10 ms and waits for 20, in which a function is counted. */
static struct trace *make_counted_trace(int cpu_samples)
{
    struct synthetic *thread = synthetic_create(0);

    event(thread, DWELL_SLOT_ENTER, MAIN);
    event(thread, DWELL_SLOT_ENTER, HOLDER);
    synthetic_batch(thread, COUNTED, (struct dwell_batch){BATCH_CALLS, DWELL_SHARE_WHOLE, false});
    for (int i = 0; i < cpu_samples; i++)
        sample(thread, DWELL_SAMPLE_USER, HOLDER, false);
    sample(thread, DWELL_SAMPLE_BLOCKED, HOLDER, true);
    synthetic_pass(thread, 30 * (uint64_t)PERIOD_NS, 20 * (uint64_t)PERIOD_NS);
    event(thread, DWELL_SLOT_EXIT, HOLDER);
    return finish(thread);
}

static void assert_counted_error(int cpu_samples, int64_t error_ns)
{
    g_autoptr(Trace) trace = make_counted_trace(cpu_samples);
    g_autoptr(Profile) profile = profile_create(trace, NULL, &(struct query){0}, ROWS_BY_FUNCTION);
    struct profile_sums counted = sums_of(profile, "0x100100");

    g_assert_true(profile->summary.is_divided);
    g_assert_cmpint(profile->all.self.wall_ns, ==, 30 * (int64_t)PERIOD_NS);
    g_assert_cmpint(sums_of(profile, "(generated code)").self.wait_ns, ==, 20 * (int64_t)PERIOD_NS);
    g_assert_true(duration_is_sampled(sums_of(profile, "0x100010").self));
    g_assert_cmpuint(counted.calls, ==, BATCH_CALLS);
    g_assert_cmpint(counted.total.wall_ns, ==, 0);
    g_assert_cmpint(duration_sampling_error_ns(counted.self), ==, error_ns);
    g_assert_cmpint(duration_sampling_error_ns(counted.total), ==, error_ns);
}

static void a_counted_function_without_a_sample_is_no_exact_zero(void)
{
    assert_counted_error(10, (int64_t)(DURATION_DEVIATIONS * PERIOD_NS));
}

static void with_only_samples_of_waits_it_may_have_all_cpu_time(void)
{
    assert_counted_error(0, 10 * (int64_t)PERIOD_NS);
}

static void a_range_that_begins_in_a_sampled_wait_keeps_its_function(void)
{
    g_autoptr(Trace) trace = make_counted_trace(0);
    g_autoptr(Profile) profile = profile_create(
        trace, NULL, &(struct query){.range.start_ns = 15 * (int64_t)PERIOD_NS}, ROWS_BY_FUNCTION);

    g_assert_cmpint(sums_of(profile, "(generated code)").self.wait_ns, ==, 10 * (int64_t)PERIOD_NS);
}

/* CALLEE is then "(libother.so)". */
static void add_library(struct synthetic *thread)
{
    const struct {
        struct dwell_module facts;
        char path[16];
    } module = {{.start = CALLEE, .end = CALLEE + 0x1000}, "/libother.so"};

    synthetic_record(thread, DWELL_RECORD_MODULE, &module, sizeof module);
}

/* A call through untraced code, with enough callees to be cut into pieces. It has one sample. */
static struct trace *make_long_trace(void)
{
    enum { BLOCKS = 8, BLOCK_CALLS = 40000 };
    const uint64_t brief = dwell_call_what(DWELL_SLOT_ENTER, COUNTED, 3);
    struct synthetic *thread = synthetic_create(0);

    add_library(thread);
    event(thread, DWELL_SLOT_ENTER, MAIN);
    event(thread, DWELL_SLOT_ENTER, HOLDER);
    synthetic_note(thread, DWELL_NOTE_SAMPLE, 3 << DWELL_SAMPLE_KIND_BITS | DWELL_SAMPLE_USER,
                   PERIOD_NS);
    synthetic_note(thread, DWELL_NOTE_FRAME, HOLDER, stack_of(HOLDER));
    synthetic_note(thread, DWELL_NOTE_FRAME, CALLEE, 0);
    synthetic_note(thread, DWELL_NOTE_FRAME, MAIN, stack_of(MAIN));
    for (int call = 1; call <= BLOCKS * BLOCK_CALLS; call++) {
        synthetic_event(thread, brief, stack_of(HOLDER) - FRAME_BYTES);
        synthetic_pass(thread, 200, 0);
        synthetic_event(thread, dwell_call_what(DWELL_SLOT_EXIT, COUNTED, 3),
                        stack_of(HOLDER) - FRAME_BYTES);
        if (call % BLOCK_CALLS == 0)
            synthetic_end_block(thread);
    }
    event(thread, DWELL_SLOT_EXIT, HOLDER);
    return finish(thread);
}

static void a_long_call_keeps_its_route_on_any_number_of_cores(void)
{
    g_autoptr(Trace) trace = make_long_trace();

    for (cores = 1; cores <= 2; cores++) {
        g_autoptr(CallTree) tree =
            call_tree_create(trace, NULL, &(struct query){0}, RECURSION_FOLDED);

        g_assert_cmpuint(tree->count, ==, 5);
        g_assert_cmpint(call_tree_node(tree, 2).total.wall_ns, ==,
                        call_tree_node(tree, 1).total.wall_ns);
    }
}

int main(int argc, char **argv)
{
    int status;

    g_test_init(&argc, &argv, NULL);
    directory = g_dir_make_tmp("dwell-division-XXXXXX", NULL);
    g_test_add_func("/division/random", sums_add_up_and_errors_cover_the_truth);
    g_test_add_func("/division/share-error", the_error_of_a_share_is_binomial);
    g_test_add_func("/division/no-sample", a_counted_function_without_a_sample_is_no_exact_zero);
    g_test_add_func("/division/only-waits", with_only_samples_of_waits_it_may_have_all_cpu_time);
    g_test_add_func("/division/range", a_range_that_begins_in_a_sampled_wait_keeps_its_function);
    g_test_add_func("/division/cores", a_long_call_keeps_its_route_on_any_number_of_cores);
    g_test_add_func("/division/under", no_time_moves_across_the_edge_of_under);
    status = g_test_run();
    synthetic_remove(directory);
    g_free(directory);
    return status;
}
