/* Made-up traces of a patched program, in which most calls of a leaf are only counted. */
#include "analysis/paths/call_graph.h"
#include "analysis/paths/call_tree_shape.h"
#include "common/launch/settings.h"
#include "synthetic.h"
#include "trace/open.h"

#include <string.h>

enum { MAIN = 0x100000, LOOP = 0x100010, LEAF = 0x100020, FRAME_BYTES = 64 };
enum { HOOK_NS = 20, LEAF_NS = 30, LOOP_NS = 10, BATCH_CALLS = 1000, BATCHES = 200 };
#define STACK_TOP UINT64_C(0x7ffd00000000)

static char *directory;

/* The program works for `work_ns`, and then runs a hook. */
static void step(struct synthetic *thread, uint64_t work_ns, enum dwell_slot_kind kind,
                 uint64_t function)
{
    uint64_t depth = (function - MAIN) / (LOOP - MAIN) + 1;

    synthetic_pass(thread, work_ns + HOOK_NS, 0);
    synthetic_event(thread, dwell_call_what(kind, function, depth),
                    STACK_TOP - depth * FRAME_BYTES);
}

/* The loop makes a batch of calls, with a spot check that seems to take `check_ns`. */
static void run_batch(struct synthetic *thread, uint64_t check_ns)
{
    synthetic_pass(thread, (uint64_t)BATCH_CALLS * (LEAF_NS + LOOP_NS), 0);
    synthetic_batch(thread, LEAF, (struct dwell_batch){BATCH_CALLS, DWELL_SHARE_WHOLE, true});
    step(thread, 0, DWELL_SLOT_ENTER, LEAF);
    step(thread, check_ns, DWELL_SLOT_EXIT, LEAF);
}

static struct synthetic *run_loop(uint64_t check_ns)
{
    struct synthetic *thread = synthetic_create(HOOK_NS * 1000);

    step(thread, 0, DWELL_SLOT_ENTER, MAIN);
    step(thread, 0, DWELL_SLOT_ENTER, LOOP);
    for (int i = 1; i <= BATCHES; i++) {
        run_batch(thread, check_ns);
        if (i % 30 == 0)
            synthetic_end_block(thread);
    }
    return thread;
}

static struct trace *open_written(struct synthetic *thread, const GByteArray *rings)
{
    struct trace *trace;

    synthetic_write(directory, thread->file, rings);
    synthetic_destroy(thread);
    trace = trace_open((const char *[]){directory, NULL}, NULL);
    g_assert_nonnull(trace);
    return trace;
}

static struct trace *finish(struct synthetic *thread)
{
    step(thread, 0, DWELL_SLOT_EXIT, LOOP);
    step(thread, 0, DWELL_SLOT_EXIT, MAIN);
    synthetic_finish(thread);
    return open_written(thread, NULL);
}

/* All zero if the function has no row. */
static struct profile_sums sums_of(struct trace *trace, struct query query, uint64_t function)
{
    g_autoptr(Profile) profile = profile_create(trace, NULL, &query, ROWS_BY_FUNCTION);

    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_row *row = &g_array_index(profile->rows, struct profile_row, i);

        if (g_ascii_strtoull(row->function->symbol, NULL, 16) == function)
            return row->sums;
    }
    return (struct profile_sums){0};
}

static void counts_are_exact(void)
{
    g_autoptr(Trace) trace = finish(run_loop(LEAF_NS));
    struct profile_sums leaf = sums_of(trace, (struct query){0}, LEAF);

    g_assert_true(trace_is_complete(trace));
    g_assert_cmpuint(leaf.calls, ==, BATCHES * (BATCH_CALLS + 1));
    g_assert_cmpuint(leaf.estimated_calls, ==, BATCHES * BATCH_CALLS);
    g_assert_cmpuint(trace->calls, ==, leaf.calls + 2);
    g_assert_cmpuint(trace->counted_calls, ==, leaf.estimated_calls);
}

static void batches_take_no_time(void)
{
    g_autoptr(Trace) trace = finish(run_loop(LEAF_NS));

    g_assert_cmpint(sums_of(trace, (struct query){0}, LEAF).self.wall_ns, ==, BATCHES * LEAF_NS);
    g_assert_cmpint(sums_of(trace, (struct query){0}, LOOP).self.wall_ns, ==,
                    BATCHES * BATCH_CALLS * (LEAF_NS + LOOP_NS));
}

static void filters_apply_to_batches(void)
{
    char *leaf[] = {"*100020", NULL}, *loop[] = {"*100010", NULL};
    g_autoptr(Trace) trace = finish(run_loop(LEAF_NS));
    int64_t middle_ns = trace->span.end_ns / 2;
    uint64_t early = sums_of(trace, (struct query){.range.end_ns = middle_ns}, LEAF).calls;
    uint64_t late = sums_of(trace, (struct query){.range.start_ns = middle_ns}, LEAF).calls;

    g_assert_cmpuint(early + late, ==, BATCHES * (BATCH_CALLS + 1));
    g_assert_cmpfloat_with_epsilon((double)early, (double)late, 3 * BATCH_CALLS);
    g_assert_cmpuint(sums_of(trace, (struct query){.hidden = leaf}, LEAF).calls, ==, 0);
    g_assert_cmpuint(sums_of(trace, (struct query){.functions = loop}, LEAF).calls, ==, 0);
    g_assert_cmpuint(sums_of(trace, (struct query){.threads = loop}, LEAF).calls, ==, 0);
}

static const int64_t TRUE_LEAF_NS = (int64_t)BATCHES * (BATCH_CALLS + 1) * LEAF_NS;

static void assert_covers(struct duration time, int64_t true_ns)
{
    g_assert_cmpint(ABS(time.wall_ns - true_ns), <=, duration_error_ns(time));
}

static void a_total_is_estimated_from_checks(void)
{
    g_autoptr(Trace) trace = finish(run_loop(LEAF_NS));
    struct profile_sums leaf = sums_of(trace, (struct query){0}, LEAF);

    g_assert_cmpint(leaf.total.wall_ns, ==, TRUE_LEAF_NS);
    g_assert_cmpint(duration_error_ns(leaf.total), <, TRUE_LEAF_NS);
    g_assert_cmpint(sums_of(trace, (struct query){0}, LOOP).counted.held_ns, ==,
                    BATCHES * BATCH_CALLS * LEAF_NS);
    g_assert_cmpint(sums_of(trace, (struct query){0}, MAIN).counted.held_ns, ==, 0);
}

static void errors_cover_biased_checks(void)
{
    char *only_loop[] = {"*100010", NULL};

    for (uint64_t check_ns = LEAF_NS - 20; check_ns <= LEAF_NS + 20; check_ns += 10) {
        g_autoptr(Trace) trace = finish(run_loop(check_ns));
        struct profile_sums leaf = sums_of(trace, (struct query){0}, LEAF);
        struct profile_sums loop = sums_of(trace, (struct query){0}, LOOP);

        assert_covers(leaf.total, TRUE_LEAF_NS);
        assert_covers(leaf.self, TRUE_LEAF_NS);
        assert_covers(loop.self, BATCHES * BATCH_CALLS * LOOP_NS);
        assert_covers(sums_of(trace, (struct query){.functions = only_loop}, LOOP).self,
                      BATCHES * BATCH_CALLS * LOOP_NS);
        g_assert_cmpint(duration_error_ns(loop.total), >=, BATCHES * BATCH_CALLS);
    }
}

static void an_estimate_fits_in_its_caller(void)
{
    g_autoptr(Trace) trace = finish(run_loop(10 * LEAF_NS));
    struct profile_sums leaf = sums_of(trace, (struct query){0}, LEAF);

    g_assert_cmpint(leaf.total.wall_ns, ==, sums_of(trace, (struct query){0}, LOOP).total.wall_ns);
    assert_covers(leaf.total, TRUE_LEAF_NS);
}

static void one_interrupted_check_does_little_harm(void)
{
    struct synthetic *thread = run_loop(LEAF_NS);

    run_batch(thread, LEAF_NS);
    run_batch(thread, 50000);

    g_autoptr(Trace) trace = finish(thread);

    g_assert_cmpint(sums_of(trace, (struct query){0}, LEAF).total.wall_ns, <,
                    TRUE_LEAF_NS * 12 / 10);
}

/* The loop has room for what the spot checks claim, but calls that were timed in a row were short.
 */
static void errors_cover_cold_checks(void)
{
    struct synthetic *thread = run_loop(LEAF_NS + 100);

    for (int i = 0; i < 100; i++) {
        step(thread, LOOP_NS, DWELL_SLOT_ENTER, LEAF);
        step(thread, LEAF_NS, DWELL_SLOT_EXIT, LEAF);
    }
    synthetic_pass(thread, (uint64_t)TRUE_LEAF_NS * 5, 0);

    g_autoptr(Trace) trace = finish(thread);
    struct profile_sums leaf = sums_of(trace, (struct query){0}, LEAF);

    assert_covers(leaf.total, TRUE_LEAF_NS);
    g_assert_cmpint(duration_error_ns(leaf.total), <, leaf.total.wall_ns);
}

enum { SIBLINGS = 3 };

/* The row of the last of some counted functions, of which one call each takes `round_ns`. */
static struct profile_sums sums_of_last(uint64_t round_ns, const uint64_t check_ns[SIBLINGS])
{
    struct synthetic *thread = synthetic_create(HOOK_NS * 1000);

    step(thread, 0, DWELL_SLOT_ENTER, MAIN);
    step(thread, 0, DWELL_SLOT_ENTER, LOOP);
    for (int i = 0; i < BATCHES; i++) {
        synthetic_pass(thread, BATCH_CALLS * round_ns, 0);
        for (uint64_t k = 0; k < SIBLINGS; k++) {
            synthetic_batch(thread, LEAF + k,
                            (struct dwell_batch){BATCH_CALLS, DWELL_SHARE_WHOLE, true});
            step(thread, 0, DWELL_SLOT_ENTER, LEAF + k);
            step(thread, check_ns[k], DWELL_SLOT_EXIT, LEAF + k);
        }
    }

    g_autoptr(Trace) trace = finish(thread);

    return sums_of(trace, (struct query){0}, LEAF + SIBLINGS - 1);
}

/* Each takes 4 ns, but the spot checks of most seem to take 30. */
static void the_bias_of_most_checks_is_taken_out(void)
{
    const int64_t true_ns = (int64_t)BATCHES * BATCH_CALLS * 4;
    struct duration total = sums_of_last(12, (const uint64_t[]){4, 30, 30}).total;

    g_assert_cmpfloat_with_epsilon((double)total.wall_ns, (double)true_ns, (double)true_ns / 10);
    assert_covers(total, true_ns);
}

/* Each calls the next, so all take the same 300 ns. */
static void nested_calls_are_not_taken_for_bias(void)
{
    const int64_t true_ns = (int64_t)BATCHES * BATCH_CALLS * 300;
    struct duration total = sums_of_last(300, (const uint64_t[]){300, 300, 300}).total;

    g_assert_cmpint(total.wall_ns, >=, true_ns * 9 / 10);
    assert_covers(total, true_ns);
}

/* Too short to be told from nothing, or too long for the caller. */
static void an_estimate_without_a_lower_bound_is_doubtful(void)
{
    g_autoptr(Trace) trace = NULL;

    g_assert_true(duration_is_doubtful(sums_of_last(10, (const uint64_t[]){10, 10, 15}).total));
    trace = finish(run_loop(10 * LEAF_NS));
    g_assert_true(duration_is_doubtful(sums_of(trace, (struct query){0}, LEAF).total));
}

/* The leaf's row, after `timed_calls` and then a batch without a spot check. */
static struct profile_sums sums_without_check(int timed_calls, uint32_t outermost_share)
{
    struct synthetic *thread = synthetic_create(HOOK_NS * 1000);

    step(thread, 0, DWELL_SLOT_ENTER, MAIN);
    step(thread, 0, DWELL_SLOT_ENTER, LOOP);
    while (timed_calls-- > 0) {
        step(thread, LOOP_NS, DWELL_SLOT_ENTER, LEAF);
        step(thread, LEAF_NS, DWELL_SLOT_EXIT, LEAF);
    }
    synthetic_pass(thread, (uint64_t)BATCH_CALLS * (LEAF_NS + LOOP_NS), 0);
    synthetic_batch(thread, LEAF, (struct dwell_batch){BATCH_CALLS, outermost_share, false});

    g_autoptr(Trace) trace = finish(thread);

    return sums_of(trace, (struct query){0}, LEAF);
}

static void timed_calls_stand_in_for_checks(void)
{
    struct profile_sums timeless = sums_without_check(0, DWELL_SHARE_WHOLE);

    g_assert_cmpint(sums_without_check(5, DWELL_SHARE_WHOLE).total.wall_ns, ==,
                    (5 + BATCH_CALLS) * LEAF_NS);
    g_assert_cmpint(sums_without_check(5, DWELL_SHARE_WHOLE / 4).total.wall_ns, ==,
                    (5 + BATCH_CALLS / 4) * LEAF_NS);
    g_assert_cmpint(sums_without_check(5, 0).total.wall_ns, ==, 5 * LEAF_NS);
    g_assert_true(profile_sums_lack_time(&timeless));
    assert_covers(timeless.total, BATCH_CALLS * LEAF_NS);
}

/* The last batch comes when no call is open, as at the end of a thread. */
static void paths_have_every_call_under_the_caller_of_the_checks(void)
{
    struct synthetic *thread = run_loop(LEAF_NS);

    step(thread, 0, DWELL_SLOT_EXIT, LOOP);
    step(thread, 0, DWELL_SLOT_EXIT, MAIN);
    synthetic_batch(thread, LEAF, (struct dwell_batch){77, DWELL_SHARE_WHOLE, false});
    synthetic_finish(thread);

    g_autoptr(Trace) trace = open_written(thread, NULL);
    g_autoptr(CallTree) tree = call_tree_create(trace, NULL, &(struct query){0}, RECURSION_FOLDED);
    g_autoptr(CallGraph) graph = call_graph_create(trace, NULL, &(struct query){0});
    struct profile_sums leaf = sums_of(trace, (struct query){0}, LEAF);
    struct profile_sums edge =
        packed_sums_get(&g_array_index(graph->edges, struct call_edge, 2).packed);

    g_assert_cmpuint(leaf.calls, ==, BATCHES * (BATCH_CALLS + 1) + 77);
    g_assert_cmpuint(tree->count, ==, 4);
    g_assert_cmpuint(call_tree_node(tree, 3).depth, ==, 3);
    g_assert_cmpuint(call_tree_node(tree, 3).calls, ==, leaf.calls);
    g_assert_cmpint(call_tree_node(tree, 3).total.wall_ns, ==, leaf.total.wall_ns);

    int64_t total_ns = call_tree_node(tree, 1).total.wall_ns;

    call_tree_sum_branches(tree, false);
    g_assert_cmpint(call_tree_node(tree, 1).total.wall_ns, ==, total_ns);
    g_assert_cmpuint(graph->edges->len, ==, 3);
    g_assert_cmpuint(edge.calls, ==, leaf.calls);
    g_assert_cmpint(edge.total.wall_ns, ==, leaf.total.wall_ns);
}

static void checks_divide_only_the_calls_of_their_thread(void)
{
    enum { UNCHECKED_CALLS = 50000 };
    struct synthetic *thread = run_loop(LEAF_NS);

    step(thread, 0, DWELL_SLOT_EXIT, LOOP);
    step(thread, 0, DWELL_SLOT_EXIT, MAIN);
    synthetic_next_thread(thread);
    step(thread, 0, DWELL_SLOT_ENTER, MAIN);
    run_batch(thread, LEAF_NS);
    synthetic_batch(thread, LEAF, (struct dwell_batch){UNCHECKED_CALLS, DWELL_SHARE_WHOLE, false});
    step(thread, 0, DWELL_SLOT_ENTER, LOOP);

    g_autoptr(Trace) trace = finish(thread);
    g_autoptr(CallTree) tree = call_tree_create(trace, NULL, &(struct query){0}, RECURSION_FOLDED);

    /* The nodes are the root, main, the loop, its leaf, and the leaf of main. */
    g_assert_cmpuint(tree->count, ==, 5);
    g_assert_cmpuint(call_tree_node(tree, 3).calls, ==, BATCHES * (BATCH_CALLS + 1));
    g_assert_cmpuint(call_tree_node(tree, 4).calls, ==, BATCH_CALLS + 1 + UNCHECKED_CALLS);
}

/* A batch without a spot check is noted in whatever call happens to be open. */
static void timed_calls_tell_what_is_under_a_function(void)
{
    enum { BYSTANDER = LOOP + 1 };
    struct synthetic *thread = synthetic_create(HOOK_NS * 1000);
    const struct query loop = {.under = (char *[]){"0x100010", NULL}};
    const struct query bystander = {.under = (char *[]){"0x100011", NULL}};

    step(thread, 0, DWELL_SLOT_ENTER, MAIN);
    step(thread, 0, DWELL_SLOT_ENTER, LOOP);
    step(thread, 0, DWELL_SLOT_ENTER, LEAF);
    step(thread, LEAF_NS, DWELL_SLOT_EXIT, LEAF);
    step(thread, BATCH_CALLS * LEAF_NS, DWELL_SLOT_EXIT, LOOP);
    step(thread, 0, DWELL_SLOT_ENTER, BYSTANDER);
    synthetic_batch(thread, LEAF, (struct dwell_batch){BATCH_CALLS, DWELL_SHARE_WHOLE, false});
    step(thread, 0, DWELL_SLOT_EXIT, BYSTANDER);
    step(thread, 0, DWELL_SLOT_ENTER, LOOP);

    g_autoptr(Trace) trace = finish(thread);

    g_assert_cmpuint(sums_of(trace, loop, LEAF).calls, ==, BATCH_CALLS + 1);
    g_assert_cmpuint(sums_of(trace, bystander, BYSTANDER).calls, ==, 1);
    g_assert_cmpuint(sums_of(trace, bystander, LEAF).calls, ==, 0);
}

/* A wait belongs to the gap that was open before the batch. */
static void a_batch_leaves_a_wait_where_it_was(void)
{
    enum { SLEEP_NS = 5000000 };
    struct synthetic *thread = run_loop(LEAF_NS);

    thread->now_ns += SLEEP_NS;
    synthetic_note(thread, DWELL_NOTE_TIME, 0, thread->now_ns);
    synthetic_batch(thread, LEAF, (struct dwell_batch){1, DWELL_SHARE_WHOLE, false});
    synthetic_pass(thread, 2000, SLEEP_NS);

    g_autoptr(Trace) trace = finish(thread);

    g_assert_cmpint(sums_of(trace, (struct query){0}, LOOP).self.wait_ns, ==, SLEEP_NS);
}

/* The leaf's calls beyond those of the loop, after a kill that left `counter`. The thread's open
 * chunk ends with a note of `noted_calls`, and it has none if that is 0. */
static uint64_t calls_left(struct dwell_counter counter, uint32_t noted_calls)
{
    struct synthetic *thread = run_loop(LEAF_NS);
    g_autofree struct dwell_chunk *chunks = g_new0(struct dwell_chunk, 2);
    g_autoptr(Trace) trace = NULL;

    synthetic_finish(thread);
    counter.address = LEAF;
    chunks[0].header.thread = DWELL_COUNTER_CHUNK;
    memcpy(&chunks[0].slots[10], &counter, sizeof counter);
    if (noted_calls > 0) {
        struct dwell_counter_note note = dwell_counter_note(
            &counter, (struct dwell_batch){noted_calls, DWELL_SHARE_WHOLE, true}, counter.claimed);

        synthetic_batch(thread, LEAF, (struct dwell_batch){noted_calls, DWELL_SHARE_WHOLE, true});
        g_array_append_val(thread->slots, note.from);
        chunks[1].header = thread->chunk;
        memcpy(chunks[1].slots, thread->slots->data, thread->slots->len * sizeof *chunks->slots);
    }
    trace = open_written(thread, &(GByteArray){(void *)chunks, 2 * sizeof *chunks});
    return sums_of(trace, (struct query){0}, LEAF).calls - BATCHES * (BATCH_CALLS + 1);
}

static struct dwell_counter counter_at(uint32_t count, uint32_t claimed, uint32_t noted)
{
    return (struct dwell_counter){.countdown = (uint64_t)(count + 500) << 32 | 500,
                                  .claimed = claimed,
                                  .noted = noted,
                                  .thread = 1};
}

static void counters_of_a_killed_process_count_once(void)
{
    struct dwell_counter unused = counter_at(170, 100, 100);

    unused.thread = 0;
    g_assert_cmpuint(calls_left(unused, 0), ==, 0);
    g_assert_cmpuint(calls_left(counter_at(170, 100, 100), 0), ==, 70);
    g_assert_cmpuint(calls_left(counter_at(20, -50U, -50U), 0), ==, 70);
    g_assert_cmpuint(calls_left(counter_at(50000000, 0, 0), 0), ==, 50000000);
    /* Killed after the claim, after the note, and after both with more calls since. */
    g_assert_cmpuint(calls_left(counter_at(170, 170, 100), 0), ==, 70);
    g_assert_cmpuint(calls_left(counter_at(170, 170, 100), 70), ==, 70);
    g_assert_cmpuint(calls_left(counter_at(175, 170, 170), 70), ==, 75);
}

static void percentages_are_parsed(void)
{
    static const char *const bad[] = {"", "%", ".", "-1", "5%%", "5 ", "1e3", "1.2.3", "five"};
    static const struct {
        const char *text;
        uint32_t hundredths;
    } good[] = {{"0", 0},   {"5", 500},        {"0.25%", 25},
                {".5", 50}, {"12.3456", 1234}, {"99999999999999999999999", UINT32_MAX}};
    uint32_t hundredths;

    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        g_assert_false(dwell_parse_percent(bad[i], &hundredths));
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        g_assert_true(dwell_parse_percent(good[i].text, &hundredths));
        g_assert_cmpuint(hundredths, ==, good[i].hundredths);
    }
}

int main(int argc, char **argv)
{
    int status;

    g_test_init(&argc, &argv, NULL);
    directory = g_dir_make_tmp("dwell-counted-XXXXXX", NULL);
    g_test_add_func("/counted/counts", counts_are_exact);
    g_test_add_func("/counted/no-time", batches_take_no_time);
    g_test_add_func("/counted/filters", filters_apply_to_batches);
    g_test_add_func("/counted/total", a_total_is_estimated_from_checks);
    g_test_add_func("/counted/errors", errors_cover_biased_checks);
    g_test_add_func("/counted/cold", errors_cover_cold_checks);
    g_test_add_func("/counted/bias", the_bias_of_most_checks_is_taken_out);
    g_test_add_func("/counted/nested", nested_calls_are_not_taken_for_bias);
    g_test_add_func("/counted/doubtful", an_estimate_without_a_lower_bound_is_doubtful);
    g_test_add_func("/counted/room", an_estimate_fits_in_its_caller);
    g_test_add_func("/counted/interrupt", one_interrupted_check_does_little_harm);
    g_test_add_func("/counted/no-check", timed_calls_stand_in_for_checks);
    g_test_add_func("/counted/paths", paths_have_every_call_under_the_caller_of_the_checks);
    g_test_add_func("/counted/threads", checks_divide_only_the_calls_of_their_thread);
    g_test_add_func("/counted/under", timed_calls_tell_what_is_under_a_function);
    g_test_add_func("/counted/wait", a_batch_leaves_a_wait_where_it_was);
    g_test_add_func("/counted/counters", counters_of_a_killed_process_count_once);
    g_test_add_func("/counted/percentages", percentages_are_parsed);
    status = g_test_run();
    synthetic_remove(directory);
    g_free(directory);
    return status;
}
