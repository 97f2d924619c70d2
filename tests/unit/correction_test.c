/* A made-up program whose true times are known goes through hooks of a known cost. The readers must
 * give back the true times, and errors that count every hook. */
#include "analysis/paths/call_tree.h"
#include "analysis/profile.h"
#include "synthetic.h"
#include "trace/open.h"

enum { MAIN = 0x100000, LOOP = 0x100010, LEAF = 0x100020, FRAME_BYTES = 64 };
enum { HOOK_NS = 20, LEAF_NS = 30, LOOP_NS = 10, SLEEP_NS = 5000000 };
/* Enough for several workers. */
enum { LEAF_CALLS = 400000, CALLS_PER_BLOCK = 9000 };
#define STACK_TOP UINT64_C(0x7ffd00000000)

static struct trace *trace;

/* The program works for `work_ns`, and then runs a hook. */
static void step(struct synthetic *thread, uint64_t work_ns, enum dwell_slot_kind kind,
                 uint64_t function)
{
    uint64_t depth = (function - MAIN) / (LOOP - MAIN) + 1;

    synthetic_pass(thread, work_ns + HOOK_NS, 0);
    synthetic_event(thread, dwell_call_what(kind, function, depth),
                    STACK_TOP - depth * FRAME_BYTES);
}

static void write_trace(const char *directory)
{
    struct synthetic *thread = synthetic_create(HOOK_NS * 1000);

    step(thread, 0, DWELL_SLOT_ENTER, MAIN);
    step(thread, 0, DWELL_SLOT_ENTER, LOOP);
    for (int i = 1; i <= LEAF_CALLS; i++) {
        step(thread, LOOP_NS, DWELL_SLOT_ENTER, LEAF);
        step(thread, LEAF_NS, DWELL_SLOT_EXIT, LEAF);
        if (i % CALLS_PER_BLOCK == 0)
            synthetic_end_block(thread);
    }
    step(thread, 0, DWELL_SLOT_EXIT, LOOP);
    synthetic_pass(thread, SLEEP_NS, SLEEP_NS);
    step(thread, 0, DWELL_SLOT_EXIT, MAIN);
    synthetic_finish(thread);
    synthetic_write(directory, thread->file, NULL);
    synthetic_destroy(thread);
}

static struct profile_sums sums_of(const struct query *query, uint64_t function)
{
    g_autoptr(Profile) profile = profile_create(trace, NULL, query, ROWS_BY_FUNCTION);

    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_row *row = &g_array_index(profile->rows, struct profile_row, i);

        if (g_ascii_strtoull(row->function->symbol, NULL, 16) == function)
            return row->sums;
    }
    g_assert_not_reached();
}

static void times_are_the_true_ones(void)
{
    const struct query query = {0};

    g_assert_cmpint(sums_of(&query, LEAF).total.wall_ns, ==, (int64_t)LEAF_CALLS * LEAF_NS);
    g_assert_cmpint(sums_of(&query, LOOP).self.wall_ns, ==, (int64_t)LEAF_CALLS * LOOP_NS);
    g_assert_cmpint(sums_of(&query, MAIN).self.wall_ns, ==, SLEEP_NS);
    g_assert_cmpint(duration_cpu_ns(sums_of(&query, MAIN).total), ==,
                    (int64_t)LEAF_CALLS * (LEAF_NS + LOOP_NS));
    g_assert_cmpint(sums_of(&(struct query){.raw = true}, LEAF).total.wall_ns, ==,
                    (int64_t)LEAF_CALLS * (LEAF_NS + HOOK_NS));
}

/* A call of the leaf has one hook of its own: its exit. */
static int64_t hook_error_ps(void)
{
    int64_t error_ps = sums_of(&(struct query){0}, LEAF).total.cpu_error_ps / LEAF_CALLS;

    g_assert_cmpint(error_ps, >, 0);
    return error_ps;
}

static void errors_count_every_hook_beneath(void)
{
    struct profile_sums outermost = sums_of(&(struct query){0}, MAIN);
    g_autoptr(CallTree) tree = call_tree_create(trace, NULL, &(struct query){0}, RECURSION_FOLDED);

    g_assert_cmpint(outermost.self.cpu_error_ps, ==, 2 * hook_error_ps());
    g_assert_cmpint(outermost.total.cpu_error_ps, ==, (2 * LEAF_CALLS + 3) * hook_error_ps());
    g_assert_cmpint(outermost.total.wait_error_ns, ==, 0);
    g_assert_cmpint(call_tree_node(tree, 1).total.cpu_error_ps, ==, outermost.total.cpu_error_ps);
}

static void filters_lose_no_hook(void)
{
    char *leaf[] = {"*100020", NULL}, *loop[] = {"*100010", NULL};
    int64_t expected_ps = (2 * LEAF_CALLS + 1) * hook_error_ps();

    g_assert_cmpint(sums_of(&(struct query){.hidden = leaf}, LOOP).self.cpu_error_ps, ==,
                    expected_ps);
    g_assert_cmpint(sums_of(&(struct query){.functions = loop}, LOOP).total.cpu_error_ps, ==,
                    expected_ps);
}

int main(int argc, char **argv)
{
    g_autofree char *directory = g_dir_make_tmp("dwell-correction-XXXXXX", NULL);
    int status;

    g_test_init(&argc, &argv, NULL);
    write_trace(directory);
    trace = trace_open((const char *[]){directory, NULL}, NULL);
    g_test_add_func("/correction/times-are-the-true-ones", times_are_the_true_ones);
    g_test_add_func("/correction/errors-count-every-hook-beneath", errors_count_every_hook_beneath);
    g_test_add_func("/correction/filters-lose-no-hook", filters_lose_no_hook);
    status = g_test_run();
    trace_close(trace);
    synthetic_remove(directory);
    return status;
}
