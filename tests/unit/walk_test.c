/* Seeded random call trees go through the encoder, a file and the walker, and must come out as a
 * naive model says. */
#include "analysis/profile.h"
#include "synthetic.h"
#include "trace/open.h"

#include <string.h>

enum { FUNCTIONS_MAX = 70000, FIRST_ADDRESS = 0x100000, FRAME_BYTES = 64 };
#define STACK_TOP UINT64_C(0x7ffd00000000)

struct shape {
    guint seed, steps, functions;
    guint depth_max, block_steps;
    double enter_chance, jump_chance;
    bool notes_jumps; /* Otherwise the encoder must find them out by itself. */
    uint32_t cost_ps;
};

/* The query --under names the first two functions. */
static char *matches[] = {"0x100000", "0x100010", NULL};

/* What a profile must have, by function. */
struct expected {
    guint open[FUNCTIONS_MAX];
    struct duration since[FUNCTIONS_MAX];
    struct profile_sums sums[FUNCTIONS_MAX];
};

struct model {
    struct synthetic *thread;
    GArray *stack; /* Function numbers. */
    struct duration now;
    struct expected all, under;
};

static bool is_under(const struct model *model)
{
    return model->all.open[0] + model->all.open[1] > 0;
}

static void expect_entry(struct expected *expected, guint function, struct duration now)
{
    expected->sums[function].calls++;
    if (expected->open[function]++ == 0)
        expected->since[function] = now;
}

static void expect_exit(struct expected *expected, guint function, struct duration now)
{
    if (--expected->open[function] == 0)
        duration_add(&expected->sums[function].total,
                     duration_between(expected->since[function], now));
}

static guint top_function(const struct model *model)
{
    return g_array_index(model->stack, guint, model->stack->len - 1);
}

static uintptr_t top_stack(const struct model *model)
{
    return STACK_TOP - (uintptr_t)model->stack->len * FRAME_BYTES;
}

static void emit(struct model *model, enum dwell_slot_kind kind)
{
    synthetic_event(
        model->thread,
        dwell_call_what(kind, FIRST_ADDRESS + top_function(model) * 16, model->stack->len),
        top_stack(model));
}

static void enter(struct model *model, guint function)
{
    g_array_append_val(model->stack, function);
    expect_entry(&model->all, function, model->now);
    if (is_under(model))
        expect_entry(&model->under, function, model->now);
    emit(model, DWELL_SLOT_ENTER);
}

static void pop(struct model *model)
{
    guint function = top_function(model);

    if (is_under(model))
        expect_exit(&model->under, function, model->now);
    expect_exit(&model->all, function, model->now);
    g_array_set_size(model->stack, model->stack->len - 1);
}

static void pass_time(struct model *model, GRand *random)
{
    static const int64_t longest_ticks[] = {3, 14, 190, 100000, 600000000};
    double luck = g_rand_double(random);
    int64_t limit = longest_ticks[(luck > 0.6) + (luck > 0.9) + (luck > 0.98) + (luck > 0.9995)];
    struct duration passed = {.wall_ns =
                                  g_rand_int_range(random, 0, (int)limit) * (int64_t)DWELL_TICK_NS};

    if (passed.wall_ns > 4000 && g_rand_boolean(random))
        passed.wait_ns = passed.wall_ns / 20 * DWELL_TICK_NS;
    synthetic_pass(model->thread, (uint64_t)passed.wall_ns, (uint64_t)passed.wait_ns);
    duration_add(&model->now, passed);
    if (model->stack->len > 0)
        duration_add(&model->all.sums[top_function(model)].self, passed);
    if (is_under(model))
        duration_add(&model->under.sums[top_function(model)].self, passed);
}

static void jump(struct model *model, GRand *random, bool is_noted)
{
    for (int frames = g_rand_int_range(random, 1, (int)model->stack->len); frames > 0; frames--)
        pop(model);
    if (is_noted) {
        synthetic_event(model->thread, dwell_note_what(DWELL_NOTE_JUMP, 0), top_stack(model));
    } else {
        emit(model, DWELL_SLOT_EXIT);
        pop(model);
    }
}

static struct model *run_model(const struct shape *shape)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(shape->seed);
    struct model *model = g_new0(struct model, 1);

    model->thread = synthetic_create(shape->cost_ps);
    model->stack = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint step = 1; step <= shape->steps; step++) {
        guint depth = model->stack->len;

        pass_time(model, random);
        if (depth > 1 && g_rand_double(random) < shape->jump_chance) {
            jump(model, random, shape->notes_jumps);
        } else if (depth == 0 ||
                   (depth < shape->depth_max && g_rand_double(random) < shape->enter_chance)) {
            enter(model, (guint)g_rand_int_range(random, 0, (int)shape->functions));
        } else {
            emit(model, DWELL_SLOT_EXIT);
            pop(model);
        }
        if (step % shape->block_steps == 0)
            synthetic_end_block(model->thread);
    }
    while (model->stack->len > 0)
        pop(model);
    synthetic_finish(model->thread);
    return model;
}

struct fixture {
    struct model *model;
    char *directory;
    struct trace *trace;
};

static void open_trace(struct fixture *fixture)
{
    g_clear_pointer(&fixture->trace, trace_close);
    synthetic_write(fixture->directory, fixture->model->thread->file, NULL);
    fixture->trace = trace_open((const char *[]){fixture->directory, NULL}, NULL);
}

static void set_up(struct fixture *fixture, const void *shape)
{
    fixture->model = run_model(shape);
    fixture->directory = g_dir_make_tmp("dwell-walk-XXXXXX", NULL);
    open_trace(fixture);
}

static void tear_down(struct fixture *fixture, const void *shape G_GNUC_UNUSED)
{
    g_clear_pointer(&fixture->trace, trace_close);
    synthetic_remove(fixture->directory);
    synthetic_destroy(fixture->model->thread);
    g_array_unref(fixture->model->stack);
    g_free(fixture->model);
    g_free(fixture->directory);
}

static const struct profile_sums *expected_sums(const struct expected *model,
                                                const struct profile_row *row)
{
    return &model->sums[(g_ascii_strtoull(row->function->symbol, NULL, 16) - FIRST_ADDRESS) / 16];
}

static void assert_rows(const struct profile *profile, const struct expected *model)
{
    guint called = 0;

    for (guint i = 0; i < FUNCTIONS_MAX; i++)
        called += model->sums[i].calls > 0;
    g_assert_cmpuint(profile->rows->len, ==, called);
    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_row *row = &g_array_index(profile->rows, struct profile_row, i);
        const struct profile_sums *expected = expected_sums(model, row);

        g_assert_cmpuint(row->sums.calls, ==, expected->calls);
        g_assert_cmpint(row->sums.self.wall_ns, ==, expected->self.wall_ns);
        g_assert_cmpint(row->sums.self.wait_ns, ==, expected->self.wait_ns);
        g_assert_cmpint(row->sums.total.wall_ns, ==, expected->total.wall_ns);
        g_assert_cmpint(row->sums.total.wait_ns, ==, expected->total.wait_ns);
    }
}

static void matches_model(struct fixture *fixture, const void *shape G_GNUC_UNUSED)
{
    struct query query = {.raw = true};
    g_autoptr(Profile) all = profile_create(fixture->trace, NULL, &query, ROWS_BY_FUNCTION);

    assert_rows(all, &fixture->model->all);
    query.under = matches;

    g_autoptr(Profile) under = profile_create(fixture->trace, NULL, &query, ROWS_BY_FUNCTION);

    assert_rows(under, &fixture->model->under);
    g_assert_cmpuint(under->all.calls, >, 0);
    g_assert_cmpint(under->summary.share_base_ns, ==, under->all.self.wall_ns);
    g_assert_cmpint(under->summary.cpu_ns, ==, duration_cpu_ns(under->all.self));
    g_assert_null(under->summary.inexact);
    g_assert_true(trace_is_complete(fixture->trace));
    g_assert_cmpuint(fixture->trace->warnings->len, ==, 0);
}

static void correction_adds_up(struct fixture *fixture, const void *data)
{
    const struct shape *shape = data;
    const struct query query = {0};
    g_autoptr(Profile) functions = profile_create(fixture->trace, NULL, &query, ROWS_BY_FUNCTION);
    g_autoptr(Profile) threads = profile_create(fixture->trace, NULL, &query, ROWS_BY_THREAD);
    double whole_cost_ns = (double)shape->steps * shape->cost_ps / 1000;

    for (guint i = 0; i < functions->rows->len; i++) {
        const struct profile_row *row = &g_array_index(functions->rows, struct profile_row, i);

        g_assert_cmpint(duration_cpu_ns(row->sums.self), >=, 0);
        g_assert_cmpint(row->sums.self.wall_ns, <=, row->sums.total.wall_ns);
        g_assert_cmpint(row->sums.self.wall_ns, <=,
                        expected_sums(&fixture->model->all, row)->self.wall_ns);
        g_assert_cmpint(row->sums.self.wait_ns, ==,
                        expected_sums(&fixture->model->all, row)->self.wait_ns);
    }
    g_assert_cmpint(functions->all.self.wall_ns, ==, threads->all.total.wall_ns);
    g_assert_cmpfloat_with_epsilon((double)functions->summary.overhead_ns, whole_cost_ns,
                                   whole_cost_ns / 20);
}

static void assert_ranges_add_up(struct fixture *fixture, char **under)
{
    enum { PIECES = 7 };
    int64_t end_ns = fixture->trace->span.end_ns;
    g_autoptr(Profile) whole = profile_create(
        fixture->trace, NULL, &(struct query){.raw = true, .under = under}, ROWS_BY_THREAD);
    struct profile_sums pieces = {0};

    for (int64_t i = 0; i < PIECES; i++) {
        struct query query = {
            .raw = true,
            .under = under,
            .range = {end_ns * i / PIECES, i + 1 < PIECES ? end_ns * (i + 1) / PIECES : 0}};
        g_autoptr(Profile) piece = profile_create(fixture->trace, NULL, &query, ROWS_BY_THREAD);

        profile_sums_add(&pieces, &piece->all);
    }
    g_assert_cmpuint(pieces.calls, ==, whole->all.calls);
    g_assert_cmpint(pieces.self.wall_ns, ==, whole->all.self.wall_ns);
    g_assert_cmpint(pieces.total.wall_ns, ==, whole->all.total.wall_ns);
}

static void ranges_add_up(struct fixture *fixture, const void *shape G_GNUC_UNUSED)
{
    assert_ranges_add_up(fixture, NULL);
    assert_ranges_add_up(fixture, matches);
}

static void no_altered_byte_passes(struct fixture *fixture, const void *shape G_GNUC_UNUSED)
{
    GByteArray *file = fixture->model->thread->file;

    for (guint i = 0; i < file->len; i++) {
        file->data[i] ^= 1U << i % 8;
        open_trace(fixture);
        if (fixture->trace) {
            profile_destroy(
                profile_create(fixture->trace, NULL, &(struct query){0}, ROWS_BY_FUNCTION));
            g_assert_false(trace_is_complete(fixture->trace));
        }
        file->data[i] ^= 1U << i % 8;
    }
}

static void no_truncation_passes(struct fixture *fixture, const void *shape G_GNUC_UNUSED)
{
    GByteArray *file = fixture->model->thread->file;

    while (file->len > 0) {
        g_byte_array_set_size(file, file->len - 1);
        open_trace(fixture);
        g_assert_false(trace_is_complete(fixture->trace));
    }
}

static void add(const char *name, const struct shape *shape,
                void (*test)(struct fixture *, const void *))
{
    g_autofree char *path = g_strdup_printf("/walk/%s/%u", name, shape->seed);

    g_test_add(path, struct fixture, shape, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    static const struct shape shapes[] = {
        {1, 20000, 3, 12, 997, 0.5, 0, false, 0},
        {2, 20000, 200, 40, 50, 0.52, 0.01, true, 0},
        {3, 20000, 4, 40, 3001, 0.52, 0.01, false, 0},
        /* Deep, so that most blocks have no checkpoint, and long enough for two workers. */
        {4, 700000, 50, 1000000, 5000, 0.7, 0, false, 0},
        /* More functions in one block than an op can number. */
        {5, 900000, FUNCTIONS_MAX, 6, 900000, 0.5, 0, false, 0},
    };
    static const struct shape costly = {6, 600000, 8, 30, 20000, 0.5, 0.001, true, 8500};
    static const struct shape small = {7, 90, 4, 8, 30, 0.55, 0.05, true, 0};

    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        add("matches-model", &shapes[i], matches_model);
        add("ranges-add-up", &shapes[i], ranges_add_up);
    }
    add("correction-adds-up", &costly, correction_adds_up);
    add("no-altered-byte-passes", &small, no_altered_byte_passes);
    add("no-truncation-passes", &small, no_truncation_passes);
    return g_test_run();
}
