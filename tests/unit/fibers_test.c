/* Seeded random fibers go through the encoder, a file and the walker, and must get the times of a
 * naive model, which knows every switch. */
#include "analysis/profile.h"
#include "synthetic.h"
#include "trace/open.h"

enum {
    FIRST_ADDRESS = 0x100000,
    FUNCTION_BYTES = 0x340,
    /* The functions: the scheduler, the two that switch, those that begin a fiber, and the rest. */
    MAIN = 0,
    RESUME,
    YIELD,
    FIRST_ROOT,
    FIRST_PLAIN = FIRST_ROOT + 3,
    FUNCTIONS = FIRST_PLAIN + 12,
    LARGE = FUNCTIONS - 1,
    DEPTH_MAX = 10,
    LIBRARY_RETURN = 0x1abc,
    LIBRARY_BYTES = 256,
};
#define THREAD_STACK UINT64_C(0x7f0000800000)
#define HEAP UINT64_C(0x550000000000)

enum switching {
    UNSEEN,  /* As by assembly code, which resume() and yield() call. */
    NOTED,   /* By swapcontext(), which any function calls. */
    JUMPING, /* By longjmp(), which any function calls. */
};

struct shape {
    const char *name;
    enum switching switching;
    guint fibers;
    uint64_t first_stack;
    int64_t stack_step; /* From one fiber's stack to the next. With 0, stacks are copied. */
    guint large_bytes;  /* The frame of one function. */
    bool is_symmetric;  /* Fibers switch straight to each other. */
    bool has_jumps;     /* Within a fiber. */
    bool abandons;      /* Some never finish, and their stacks are used again. */
};

struct frame {
    guint function, host; /* They differ if it is inlined. */
    uint64_t stack, return_address;
};

struct fiber {
    struct frame frames[DEPTH_MAX + 2];
    guint depth;
    uint64_t base;
};

struct model {
    const struct shape *shape;
    GRand *random;
    struct synthetic *thread;
    struct fiber *fibers; /* The first is the thread's own. */
    struct fiber *running;
    bool has_tail_calls;
    guint turn; /* Fibers on a shared stack run in order. */
    struct profile_sums sums[FUNCTIONS];
};

static guint pick(struct model *model, guint from, guint to)
{
    return (guint)g_rand_int_range(model->random, (int)from, (int)to);
}

static uint64_t address_of(guint function)
{
    return FIRST_ADDRESS + function * FUNCTION_BYTES;
}

static struct frame *top(const struct fiber *fiber)
{
    return (struct frame *)&fiber->frames[fiber->depth - 1];
}

static void enter(struct model *model, guint function)
{
    struct fiber *fiber = model->running;
    guint bytes = function == LARGE ? model->shape->large_bytes : 16 + function % 5 * 16;
    struct frame frame = {function, function, fiber->base - bytes, LIBRARY_RETURN};

    if (fiber->depth > 0 && function % 4 == 3 && function != LARGE) {
        frame = *top(fiber);
        frame.function = function;
    } else if (fiber->depth > 0) {
        frame.stack = top(fiber)->stack - bytes;
        frame.return_address = address_of(top(fiber)->host) + 16 + function * 8;
    }
    fiber->frames[fiber->depth++] = frame;
    model->sums[function].calls++;
    synthetic_event(model->thread,
                    dwell_call_what(DWELL_SLOT_ENTER, address_of(function), frame.return_address),
                    frame.stack);
}

static void leave(struct model *model)
{
    struct fiber *fiber = model->running;
    struct frame frame = fiber->frames[--fiber->depth];

    if (model->has_tail_calls)
        frame.stack = fiber->depth > 0 ? top(fiber)->stack : fiber->base;
    synthetic_event(
        model->thread,
        dwell_call_what(DWELL_SLOT_EXIT, address_of(frame.function), frame.return_address),
        frame.stack);
}

static void note(struct model *model, enum dwell_note kind, uint64_t stack)
{
    synthetic_event(model->thread, dwell_note_what(kind, 0), stack);
}

static void work(struct model *model)
{
    const struct fiber *fiber = model->running;
    int64_t ns = pick(model, 1, pick(model, 0, 8) ? 12 : 9000) * (int64_t)DWELL_TICK_NS;
    guint counted = 0;

    synthetic_pass(model->thread, (uint64_t)ns, 0);
    model->sums[top(fiber)->function].self.wall_ns += ns;
    for (guint i = 0; i < fiber->depth; i++) {
        guint function = fiber->frames[i].function;

        model->sums[function].total.wall_ns += counted >> function & 1 ? 0 : ns;
        counted |= 1U << function;
    }
}

static void switch_to(struct model *model, struct fiber *next)
{
    enum switching switching = model->shape->switching;
    struct fiber *left = model->running;

    if (switching == UNSEEN && left->depth > 0)
        enter(model, left == model->fibers ? RESUME : YIELD);
    if (switching == NOTED)
        note(model, DWELL_NOTE_SUSPEND,
             (left->depth ? top(left)->stack : left->base) - LIBRARY_BYTES);
    model->running = next;
    if (next->depth == 0)
        enter(model, pick(model, FIRST_ROOT, FIRST_PLAIN));
    else if (switching == UNSEEN)
        leave(model);
    else
        note(model, switching == NOTED ? DWELL_NOTE_RESUME : DWELL_NOTE_JUMP,
             top(next)->stack - LIBRARY_BYTES);
}

static void switch_away(struct model *model)
{
    struct fiber *next = model->fibers;

    while (next == model->running ||
           (next == model->fibers && model->shape->is_symmetric && pick(model, 0, 9)))
        next = &model->fibers[pick(model, 0, model->shape->fibers + 1)];
    if (next != model->fibers && model->shape->stack_step == 0) {
        model->turn = model->turn < model->shape->fibers ? model->turn + 1 : 1;
        next = &model->fibers[model->turn];
    }
    if (model->shape->abandons && next != model->fibers && pick(model, 0, 10) == 0)
        next->depth = 0;
    switch_to(model, next);
}

static bool has_large_frame(const struct fiber *fiber)
{
    return fiber->base - top(fiber)->stack > 1024;
}

static void jump(struct model *model)
{
    struct fiber *fiber = model->running;

    fiber->depth = pick(model, 1, fiber->depth);
    while (fiber->depth > 1 && top(fiber)->stack == top(fiber)[-1].stack)
        fiber->depth--;
    note(model, DWELL_NOTE_JUMP, top(fiber)->stack);
}

static void take_step(struct model *model)
{
    struct fiber *fiber = model->running;
    guint luck = pick(model, 0, 100);

    work(model);
    if (luck < 20) {
        switch_away(model);
    } else if (luck < 22 && model->shape->has_jumps && fiber->depth > 1) {
        jump(model);
    } else if (luck < 62 && fiber->depth < DEPTH_MAX) {
        enter(model, pick(model, FIRST_PLAIN, has_large_frame(fiber) ? LARGE : FUNCTIONS));
    } else if (fiber->depth > 1) {
        leave(model);
    } else if (fiber != model->fibers && luck > 90) {
        leave(model);
        switch_away(model);
    }
}

static void run_model(struct model *model)
{
    const struct shape *shape = model->shape;

    model->running = model->fibers;
    model->fibers[0].base = THREAD_STACK;
    for (guint i = 1; i <= shape->fibers; i++)
        model->fibers[i].base = shape->first_stack + (uint64_t)(shape->stack_step * i);
    enter(model, MAIN);
    for (guint step = 1; step <= 20000; step++) {
        take_step(model);
        if (step % 1500 == 0)
            synthetic_end_block(model->thread);
    }
    synthetic_finish(model->thread);
}

static void check_seed(const struct shape *shape, guint seed, const char *directory)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree struct fiber *fibers = g_new0(struct fiber, shape->fibers + 1);
    struct model model = {shape, random, synthetic_create(0), fibers, .has_tail_calls = seed % 2};
    struct trace *trace;
    struct profile *profile;
    int64_t slack_ns;

    run_model(&model);
    synthetic_write(directory, model.thread->file, NULL);
    trace = trace_open((const char *[]){directory, NULL}, NULL);
    profile = profile_create(trace, NULL, &(struct query){.raw = true}, ROWS_BY_FUNCTION);
    /* Copied stacks can have the same top frame at the same address, and then look alike. */
    slack_ns =
        shape->stack_step == 0 ? profile->all.self.wall_ns / (shape->is_symmetric ? 9 : 100) : 0;
    g_assert_cmpuint(profile->rows->len, >=, FUNCTIONS - 2);
    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_row *row = &g_array_index(profile->rows, struct profile_row, i);
        uint64_t address = g_ascii_strtoull(row->function->symbol, NULL, 16);
        const struct profile_sums *expected =
            &model.sums[(address - FIRST_ADDRESS) / FUNCTION_BYTES];

        g_assert_cmpuint(row->sums.calls, ==, expected->calls);
        g_assert_cmpint(ABS(row->sums.self.wall_ns - expected->self.wall_ns), <=, slack_ns);
        g_assert_cmpint(ABS(row->sums.total.wall_ns - expected->total.wall_ns), <=, slack_ns);
    }
    g_assert_true((shape->stack_step == 0 && shape->is_symmetric) || trace->warnings->len == 0);
    profile_destroy(profile);
    trace_close(trace);
    synthetic_destroy(model.thread);
}

static void matches_model(const void *shape)
{
    g_autofree char *directory = g_dir_make_tmp("dwell-fibers-XXXXXX", NULL);

    for (guint seed = 1; seed <= 10; seed++)
        check_seed(shape, seed, directory);
    synthetic_remove(directory);
}

/* Each fiber has a stack of its own and a call or two, and none comes back. */
static void forgets_dead_fibers(void)
{
    enum { FIBERS = 700000, BLOCK_FIBERS = 20000 };
    struct synthetic *thread = synthetic_create(0);
    const struct dwell_contexts *suspended = &thread->track.suspended;

    for (uint64_t i = 1; i <= FIBERS; i++) {
        for (guint depth = 0; depth < 2; depth++)
            synthetic_event(thread, dwell_call_what(DWELL_SLOT_ENTER, address_of(depth), depth),
                            HEAP + i * 4096 - depth * 16);
        synthetic_event(thread, dwell_note_what(DWELL_NOTE_SUSPEND, 0), HEAP + i * 4096 - 32);
        if (i % BLOCK_FIBERS == 0) {
            synthetic_end_block(thread);
            g_byte_array_set_size(thread->file, 0);
            g_assert_cmpuint(suspended->frame_count, <=, (1 << 20) + 2 * BLOCK_FIBERS);
        }
    }
    g_assert_cmpuint(suspended->frame_count, >, 1 << 18);
    synthetic_destroy(thread);
}

/* The signal stack is a local array. With a small signal frame, a handler then runs just below the
 * caller of the array's function, and looks as if that caller had gone on. */
static void takes_no_signal_stack_for_a_fiber(void)
{
    enum { ARRAY_BYTES = 128 << 10, SIGNAL_FRAME_BYTES = 1024, OWNER = 1, INTERRUPTED, HANDLER };
    const uint64_t array = THREAD_STACK - 32 - ARRAY_BYTES;
    const uint64_t stacks[] = {THREAD_STACK, array - 16, array - 64,
                               THREAD_STACK - SIGNAL_FRAME_BYTES};
    struct synthetic *thread = synthetic_create(0);

    for (guint i = MAIN; i <= HANDLER; i++) {
        synthetic_event(thread, dwell_call_what(DWELL_SLOT_ENTER, address_of(i), i), stacks[i]);
        if (i == OWNER)
            synthetic_note(thread, DWELL_NOTE_ALTSTACK, array, ARRAY_BYTES);
    }
    for (guint i = HANDLER; i > OWNER; i--)
        synthetic_event(thread, dwell_call_what(DWELL_SLOT_EXIT, address_of(i), i), stacks[i]);
    synthetic_end_block(thread);
    g_assert_cmpuint(thread->track.depth, ==, 2);
    g_assert_false(thread->track.stacks.are_many);
    synthetic_destroy(thread);
}

/* A reader can find anything in a damaged ring. */
static void survives_noise(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (guint round = 0; round < 300; round++) {
        struct synthetic *thread = synthetic_create(0);
        uint64_t spacing = UINT64_C(16) << round % 32;

        for (guint i = 1; i <= 3000; i++) {
            uint32_t luck = g_rand_int(random);
            uint64_t address = (luck & 15) == 0 ? luck >> 4 & 1 : address_of(luck >> 4 & 3);
            enum dwell_note notes[] = {DWELL_NOTE_JUMP,           DWELL_NOTE_CATCH,
                                       DWELL_NOTE_SUSPEND,        DWELL_NOTE_RESUME,
                                       DWELL_NOTE_UNWOUND,        DWELL_NOTE_ALTSTACK,
                                       DWELL_NOTE_CALLED_BY_BODY, DWELL_NOTE_INLINED_IN_BODY};
            uint64_t what = (luck >> 8 & 7) == 0
                                ? dwell_note_what(notes[luck >> 11 & 7], address)
                                : dwell_call_what(1 + (luck >> 11 & 1), address, luck >> 12 & 3);

            synthetic_event(thread, what,
                            HEAP + (luck >> 16 & 7) * spacing + (luck >> 20 & 3) * 16);
            if (i % 1000 == 0)
                synthetic_end_block(thread);
        }
        g_assert_cmpuint(thread->encoder.block.end_depth, ==, thread->track.depth);
        synthetic_destroy(thread);
    }
}

int main(int argc, char **argv)
{
    static const struct shape shapes[] = {
        {"rising-stacks", UNSEEN, 5, HEAP, 4112, .large_bytes = 64},
        {"falling-stacks", UNSEEN, 5, HEAP, -4112, 64, .is_symmetric = true},
        {"thousands", UNSEEN, 3000, HEAP, -16400, 64, .is_symmetric = true},
        {"beside-the-thread", UNSEEN, 20, THREAD_STACK - (8 << 20), -(256 << 10),
         .large_bytes = 64},
        {"large-frames", UNSEEN, 8, HEAP, -(256 << 10), 100000, .is_symmetric = true},
        {"jumps-within", UNSEEN, 8, HEAP, 8208, 64, .is_symmetric = true, .has_jumps = true},
        {"never-finishing", UNSEEN, 8, HEAP, -8208, 64, .is_symmetric = true, .abandons = true},
        {"shared-stack", UNSEEN, 4, HEAP, 0, .large_bytes = 64},
        {"shared-stack-symmetric", UNSEEN, 4, HEAP, 0, 64, .is_symmetric = true},
        {"noted", NOTED, 50, HEAP, -16400, 8000, true, true, true},
        {"noted-shared-stack", NOTED, 4, HEAP, 0, .large_bytes = 64},
        {"jumping", JUMPING, 50, HEAP, -16400, 64, .is_symmetric = true},
        {"jumping-large-frames", JUMPING, 8, HEAP, 256 << 10, 20000, .has_jumps = true},
    };

    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autofree char *path = g_strdup_printf("/fibers/%s", shapes[i].name);

        g_test_add_data_func(path, &shapes[i], matches_model);
    }
    g_test_add_func("/fibers/forgets-dead-fibers", forgets_dead_fibers);
    g_test_add_func("/fibers/signal-stack", takes_no_signal_stack_for_a_fiber);
    g_test_add_func("/fibers/survives-noise", survives_noise);
    return g_test_run();
}
