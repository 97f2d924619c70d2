/* Compares made-up traces, from their runs to the words that a user reads. */
#include "output/diff_table.h"
#include "synthetic.h"
#include "trace/open.h"

enum { MAIN = 0x100000, LEAF = 0x100010, HOLDER = 0x101000, CALLEE = 0x200000 };
enum { MS = 1000000, FRAME_BYTES = 64 };
#define STACK_TOP UINT64_C(0x7ffd00000000)

static char *directories[SIDES];

/* Makes the calls of main in one run. */
typedef void program(struct synthetic *thread, enum side side, guint run);

static uintptr_t stack_at(unsigned depth)
{
    return STACK_TOP - depth * (uint64_t)FRAME_BYTES;
}

static void event(struct synthetic *thread, enum dwell_slot_kind kind, uint64_t function,
                  unsigned depth)
{
    synthetic_event(thread, dwell_call_what(kind, function, depth), stack_at(depth));
}

static void call(struct synthetic *thread, uint64_t function, unsigned depth, uint64_t ns)
{
    event(thread, DWELL_SLOT_ENTER, function, depth);
    synthetic_pass(thread, ns, 0);
    event(thread, DWELL_SLOT_EXIT, function, depth);
}

/* A call of 100 ms, with `in_callee` of its samples in "(generated code)". */
static void sampled_call(struct synthetic *thread, uint64_t holder, guint samples, guint in_callee)
{
    event(thread, DWELL_SLOT_ENTER, holder, 2);
    for (guint i = 0; i < samples; i++) {
        synthetic_note(thread, DWELL_NOTE_SAMPLE, 1 << DWELL_SAMPLE_KIND_BITS | DWELL_SAMPLE_USER,
                       100 * MS / samples);
        synthetic_note(thread, DWELL_NOTE_FRAME, i < in_callee ? CALLEE : holder,
                       i < in_callee ? 0 : stack_at(2));
    }
    synthetic_pass(thread, 100 * (uint64_t)MS, 0);
    event(thread, DWELL_SLOT_EXIT, holder, 2);
}

static void remove_trace(enum side side)
{
    if (directories[side])
        synthetic_remove(directories[side]);
    g_clear_pointer(&directories[side], g_free);
}

/* The runs of the two sides take turns. */
static struct trace *record(program *run_program, enum side side, guint runs)
{
    struct trace *trace;

    remove_trace(side);
    directories[side] = g_dir_make_tmp("dwell-diff-XXXXXX", NULL);
    for (guint run = 0; run < runs; run++) {
        uint32_t number = 1 + SIDES * run + side;
        struct synthetic *thread = synthetic_create_run(0, number);

        event(thread, DWELL_SLOT_ENTER, MAIN, 1);
        run_program(thread, side, run);
        event(thread, DWELL_SLOT_EXIT, MAIN, 1);
        synthetic_finish(thread);
        if (run == 0)
            synthetic_write(directories[side], thread->file, NULL);
        else
            synthetic_append(directories[side], thread->file, number);
        synthetic_destroy(thread);
    }
    trace = trace_open((const char *[]){directories[side], NULL}, NULL);
    g_assert_nonnull(trace);
    g_assert_cmpuint(trace->runs->len, ==, runs);
    return trace;
}

struct comparison {
    program *program;
    guint runs;
    int metric;
    bool has_tree;
};

/* The table under a gate of 10%, with each stretch of white space as one space. */
static char *compare(struct comparison comparison)
{
    g_autoptr(Trace) before = record(comparison.program, SIDE_BEFORE, comparison.runs);
    g_autoptr(Trace) after = record(comparison.program, SIDE_AFTER, comparison.runs);
    struct diff_options options = DIFF_OPTIONS_DEFAULT;
    struct query query = {0};
    g_autofree char *text = NULL;
    size_t bytes;

    options.metric = comparison.metric;

    g_autoptr(Diff) diff = diff_create(before, after, &query, &options);
    g_autoptr(DiffTree) tree = comparison.has_tree ? diff_tree_create(diff) : NULL;
    g_autoptr(Gate) gate = gate_create(diff, tree, 0.1);
    g_autoptr(GRegex) spaces = g_regex_new("\\s+", 0, 0, NULL);
    FILE *stream = open_memstream(&text, &bytes);
    g_autoptr(Table) table = table_create(stream, FORMAT_TABLE);

    diff_write(table, FORMAT_TABLE, diff, tree, gate, 20);
    table_finish(table);
    fclose(stream);
    return g_regex_replace_literal(spaces, text, -1, 0, " ", 0, NULL);
}

static void assert_says(struct comparison comparison, const char *words, bool is_said)
{
    g_autofree char *text = compare(comparison);

    if ((strstr(text, words) != NULL) != is_said)
        g_error("'%s' is %s: %s", words, is_said ? "missing" : "said", text);
}

static guint usual_samples, odd_samples;

/* The third run after has another number of samples. Half of them are in the callee. */
static void half_in_callee(struct synthetic *thread, enum side side, guint run)
{
    guint samples = side == SIDE_AFTER && run == 2 ? odd_samples : usual_samples;

    sampled_call(thread, HOLDER, samples, samples / 2);
}

static void assert_uses_samples(guint runs, guint usual, guint odd, bool uses)
{
    usual_samples = usual;
    odd_samples = odd;
    assert_says((struct comparison){.program = half_in_callee, .runs = runs}, "(generated code)",
                uses);
}

static void samples_are_used_if_the_runs_together_have_enough(void)
{
    assert_uses_samples(8, 200, 2, true);
    assert_uses_samples(25, 20, 20, true);
    assert_uses_samples(1, 50, 0, true);
    assert_uses_samples(8, 20, 2000, false);
    assert_uses_samples(10, 48, 48, false);
}

static void a_run_without_samples_is_named(void)
{
    assert_uses_samples(8, 200, 0, false);
    assert_says((struct comparison){.program = half_in_callee, .runs = 8},
                "Run 3 after has no samples", true);
}

static void rare_callee(struct synthetic *thread, enum side side, guint run)
{
    (void)run;
    sampled_call(thread, HOLDER, 100, side == SIDE_BEFORE ? 2 : 30);
}

static void a_time_within_its_error_is_marked(void)
{
    struct comparison comparison = {.program = rare_callee, .runs = 1};

    assert_says(comparison, "2.00 ms~ 30.0 ms*", true);
    assert_says(comparison, DIFF_NOTE_DOUBTFUL_TIME, true);
    /* A median of many runs has a smaller error than one run. */
    comparison.runs = 10;
    assert_says(comparison, "2.00 ms* 30.0 ms*", true);
}

/* The leaf has a fiftieth of the time, and is called twice as often after. */
static void more_leaves(struct synthetic *thread, enum side side, guint run)
{
    (void)run;
    call(thread, HOLDER, 2, 98 * (uint64_t)MS);
    for (guint i = 0; i < (side == SIDE_BEFORE ? 2 : 4); i++)
        call(thread, LEAF, 2, MS);
}

static void the_change_of_the_whole_is_always_stated(void)
{
    assert_says((struct comparison){.program = more_leaves, .runs = 10},
                "The sum of all rows measures 2.0% slower", true);
    assert_says((struct comparison){.program = more_leaves, .runs = 1},
                "The sum of all rows went from 100 ms to 102 ms.", true);
}

static void counts_are_not_worded_as_speed(void)
{
    struct comparison comparison = {.program = more_leaves, .runs = 10, .metric = METRIC_CALLS};

    assert_says(comparison, "0x100010 has 100.0% more calls", true);
    assert_says(comparison, "The sum of all rows has 50.0% more calls", true);
    assert_says(comparison, "slower", false);
}

/* The leaf takes twice as long after. Each of its paths is too small to test. */
static void scattered_leaf(struct synthetic *thread, enum side side, guint run)
{
    (void)run;
    call(thread, HOLDER - 16, 2, 100 * (uint64_t)MS);
    for (uint64_t i = 0; i < 10; i++) {
        event(thread, DWELL_SLOT_ENTER, HOLDER + 16 * i, 2);
        call(thread, LEAF, 3, side == SIDE_BEFORE ? MS / 5 : 2 * MS / 5);
        event(thread, DWELL_SLOT_EXIT, HOLDER + 16 * i, 2);
    }
}

static void a_tree_names_a_change_that_no_path_proves(void)
{
    struct comparison comparison = {.program = scattered_leaf, .runs = 10, .has_tree = true};

    assert_says(comparison, "0x100010, over all its paths, is 100.0% slower", true);
    assert_says(comparison, "No change was proven", false);
    comparison.program = more_leaves;
    assert_says(comparison, "0x100010 is 100.0% slower", true);
    assert_says(comparison, "over all its paths", false);
}

/* The callee's samples fall under another holder in each run. */
static void wandering_callee(struct synthetic *thread, enum side side, guint run)
{
    (void)side;
    for (guint i = 0; i < 3; i++)
        sampled_call(thread, HOLDER + 16 * i, 100, i == run ? 50 : 0);
    call(thread, LEAF + 16 * run, 2, 30 * (uint64_t)MS);
}

static void branches_hold_the_paths_that_most_runs_lack(void)
{
    g_autoptr(Trace) before = record(wandering_callee, SIDE_BEFORE, 3);
    g_autoptr(Trace) after = record(wandering_callee, SIDE_AFTER, 3);
    struct query query = {0};
    g_autoptr(Diff) diff =
        diff_create(before, after, &query, &(struct diff_options)DIFF_OPTIONS_DEFAULT);
    g_autoptr(DiffTree) tree = diff_tree_create(diff);

    g_assert_cmpfloat(diff->whole.sides[SIDE_AFTER].value, ==, 330 * MS);
    g_assert_cmpint(tree->nodes[0].branch[SIDE_AFTER].wall_ns, ==, 330 * (int64_t)MS);
}

static void an_estimate_from_cpu_time_says_so(void)
{
    struct diff diff = {0};
    struct diff_row row = {.effect = 0.066, .low = -0.07, .high = 0.22, .is_by_cpu = true};
    g_autofree char *text = diff_describe_change(&diff, &row, "It");

    g_assert_true(g_str_has_prefix(text, "It measures 6.6% slower by CPU time ("));
}

#define ADD(test) g_test_add_func("/diff/" #test, test)

int main(int argc, char **argv)
{
    int status;

    g_test_init(&argc, &argv, NULL);
    ADD(samples_are_used_if_the_runs_together_have_enough);
    ADD(a_run_without_samples_is_named);
    ADD(a_time_within_its_error_is_marked);
    ADD(the_change_of_the_whole_is_always_stated);
    ADD(counts_are_not_worded_as_speed);
    ADD(a_tree_names_a_change_that_no_path_proves);
    ADD(branches_hold_the_paths_that_most_runs_lack);
    ADD(an_estimate_from_cpu_time_says_so);
    status = g_test_run();
    remove_trace(SIDE_BEFORE);
    remove_trace(SIDE_AFTER);
    return status;
}
