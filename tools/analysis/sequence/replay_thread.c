/* Lines are numbered from the thread's first, and pass through three states:
 *
 *   held    in `lines`; when a call ends, its lines may be dropped as too short, or folded
 *   final   still in `lines`, but before `fixed` of the deepest settled frame
 *   queued  moved to `ready` by read_block(), until thread_replay_next() takes them
 *
 * An open call is settled once it is too long to be dropped and cannot be folded. */
#include "analysis/sequence/replay_thread.h"

#include "trace/walk_values.h"

#include <string.h>

#define NO_LINE UINT64_MAX

enum {
    FOLDED_CALLS_MAX = 2000,
    FIRST_CAPACITY = 16,
    SHOWN_FLAGS = CALL_NEW | CALL_RESUMED | CALL_ENDED | CALL_ABANDONED | CALL_UNFINISHED |
                  CALL_SUSPENDED | CALL_ESTIMATED,
};

struct frame {
    uint64_t entry;        /* Its first line. */
    uint64_t last_callee;  /* The first line of its latest callee, if another may fold into that. */
    uint64_t fixed;        /* Once the frame is settled, the lines before this cannot change. */
    uint64_t calls_before; /* The thread's count of calls when this call began. */
    ptrdiff_t place;       /* On the walk's stack. */
};

struct thread_replay {
    const struct replay_options *options;
    struct walk *walk; /* NULL once it is done. */
    uint64_t calls;

    struct replay_line *lines; /* From line number `first` on. */
    size_t line_capacity;
    uint64_t first, end;
    struct line_queue ready; /* The lines before `first` that have not been taken yet. */

    struct frame *frames; /* By depth, from the root. There are none beyond the depth limit. */
    size_t frame_capacity;
    uint32_t depth, depth_limit;
    uint32_t settled; /* Frames up to this depth will be neither folded nor dropped. */
};

static struct replay_line *line_at(const struct thread_replay *replay, uint64_t number)
{
    return &replay->lines[number - replay->first];
}

static void resize_lines(struct thread_replay *replay, size_t capacity)
{
    replay->line_capacity = capacity;
    replay->lines = g_renew(struct replay_line, replay->lines, capacity);
}

static struct replay_line *add_line(struct thread_replay *replay)
{
    if (replay->end - replay->first == replay->line_capacity)
        resize_lines(replay, 2 * replay->line_capacity);
    return line_at(replay, replay->end++);
}

/* A line owns its values. */
static void add_values(struct replay_line *line, struct values more)
{
    if (more.bytes == 0)
        return;

    char *data = g_realloc((void *)line->values.data, line->values.bytes + more.bytes);

    memcpy(data + line->values.bytes, more.data, more.bytes);
    line->values = (struct values){data, line->values.bytes + more.bytes};
}

WALK_INLINE void on_enter(struct walk *walk, struct call *call)
{
    struct thread_replay *replay = walk->state;
    uint32_t depth = ++replay->depth;

    replay->calls++;
    if (depth > replay->depth_limit)
        return;
    if (depth == replay->frame_capacity) {
        replay->frame_capacity *= 2;
        replay->frames = g_renew(struct frame, replay->frames, replay->frame_capacity);
    }
    replay->frames[depth] =
        (struct frame){replay->end, NO_LINE, replay->end, replay->calls, call - walk->stack};
    *add_line(replay) = (struct replay_line){.time_ns = call->start_ns,
                                             .calls = 1,
                                             .function = call->function,
                                             .depth = depth - 1,
                                             .kind = LINE_ENTRY,
                                             .flags = call->flags & SHOWN_FLAGS};
    if (walk->trace->has_values)
        add_values(line_at(replay, replay->end - 1), walk_arguments(walk, call));
}

static void free_lines(const struct thread_replay *replay, uint64_t first, uint64_t end)
{
    for (uint64_t i = first; i < end; i++) {
        const struct replay_line *line = line_at(replay, i);

        if (line->kind == LINE_MARK || line->values.data)
            g_free(line->kind == LINE_MARK ? line->text : (void *)line->values.data);
    }
}

/* `earlier` may already be several calls folded together. Its first line says how many. */
static bool has_same_shape(const struct replay_line *earlier, const struct replay_line *later,
                           size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (earlier[i].function != later[i].function || earlier[i].kind != later[i].kind ||
            earlier[i].flags != later[i].flags || later[i].kind == LINE_MARK ||
            earlier[i].calls != later[i].calls * earlier->calls ||
            !values_equal(earlier[i].values, later[i].values))
            return false;
    }
    return true;
}

static bool fold(struct thread_replay *replay, uint64_t earlier_entry, uint64_t entry)
{
    size_t count = replay->end - entry;

    if (earlier_entry == NO_LINE || entry - earlier_entry != count)
        return false;

    struct replay_line *earlier = line_at(replay, earlier_entry), *later = earlier + count;
    if (!has_same_shape(earlier, later, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        earlier[i].calls += later[i].calls;
        duration_add(&earlier[i].total, later[i].total);
    }
    if (count > 1)
        earlier[count - 1].time_ns = later[count - 1].time_ns;
    free_lines(replay, entry, replay->end);
    replay->end = entry;
    return true;
}

static bool is_foldable(const struct thread_replay *replay, const struct frame *frame)
{
    return replay->options->folds && replay->calls - frame->calls_before <= FOLDED_CALLS_MAX;
}

static void close_frame(struct thread_replay *replay, uint32_t depth, struct walk *walk,
                        const struct call *call)
{
    struct frame *frame = &replay->frames[depth], *caller = frame - 1;
    struct replay_line line = {.time_ns = walk->now_ns,
                               .total = call_total(walk, call),
                               .calls = 1,
                               .function = call->function,
                               .depth = depth - 1,
                               .kind = LINE_EXIT,
                               .flags = call->flags & SHOWN_FLAGS};
    bool was_settled = depth <= replay->settled;

    replay->settled = MIN(replay->settled, depth - 1);
    if (!was_settled && line.total.wall_ns < replay->options->min_duration_ns) {
        free_lines(replay, frame->entry, replay->end);
        replay->end = frame->entry;
        return;
    }
    if (replay->end == frame->entry + 1) {
        replay->end--;
        line.kind = LINE_CALL;
        line.time_ns = call->start_ns;
        line.values = line_at(replay, replay->end)->values;
    }
    if (walk->trace->has_values)
        add_values(&line, walk_return_value(walk, call));
    *add_line(replay) = line;

    if (!is_foldable(replay, frame)) {
        caller->last_callee = NO_LINE;
        caller->fixed = replay->end;
    } else if (!fold(replay, caller->last_callee, frame->entry)) {
        caller->last_callee = caller->fixed = frame->entry;
    }
}

WALK_INLINE void on_leave(struct walk *walk, struct call *call)
{
    struct thread_replay *replay = walk->state;
    uint32_t depth = replay->depth--;

    if (depth <= replay->depth_limit)
        close_frame(replay, depth, walk, call);
}

WALK_DEFINE_LOOP(replay_loop, on_enter, on_leave)

static void on_mark(struct walk *walk, const char *text)
{
    struct thread_replay *replay = walk->state;
    uint32_t depth = replay->depth;

    if (depth > replay->depth_limit)
        return;
    *add_line(replay) = (struct replay_line){
        .time_ns = walk->now_ns, .text = g_strdup(text), .depth = depth, .kind = LINE_MARK};
    replay->frames[depth].last_callee = NO_LINE;
    replay->frames[depth].fixed = replay->end;
}

struct thread_replay *thread_replay_create(struct trace *trace, const struct query *query,
                                           const struct replay_options *options,
                                           const struct thread *thread)
{
    static const struct visitor visitor = {WALK_VISIT(replay_loop, on_enter, on_leave),
                                           .mark = on_mark, .wants_values = true};
    struct thread_replay *replay = g_new(struct thread_replay, 1);

    *replay = (struct thread_replay){
        .options = options,
        .walk = walk_create(trace, query, &visitor, replay),
        .lines = g_new(struct replay_line, FIRST_CAPACITY),
        .line_capacity = FIRST_CAPACITY,
        .ready.bytes = g_byte_array_new(),
        .frames = g_new(struct frame, FIRST_CAPACITY),
        .frame_capacity = FIRST_CAPACITY,
        .depth_limit = options->depth > 0 ? options->depth : UINT32_MAX,
    };
    replay->frames[0] = (struct frame){.last_callee = NO_LINE};
    walk_start(replay->walk, thread);
    return replay;
}

static void drop_lines_before(struct thread_replay *replay, uint64_t number)
{
    free_lines(replay, replay->first, number);
    memmove(replay->lines, line_at(replay, number), (replay->end - number) * sizeof *replay->lines);
    replay->first = number;
}

void thread_replay_destroy(struct thread_replay *replay)
{
    drop_lines_before(replay, replay->end);
    g_clear_pointer(&replay->walk, walk_destroy);
    g_byte_array_unref(replay->ready.bytes);
    g_free(replay->lines);
    g_free(replay->frames);
    g_free(replay);
}

static bool is_settled(const struct thread_replay *replay, const struct frame *frame)
{
    struct duration so_far = call_total(replay->walk, &replay->walk->stack[frame->place]);

    return !is_foldable(replay, frame) && so_far.wall_ns >= replay->options->min_duration_ns;
}

static void queue_lines_before(struct thread_replay *replay, uint64_t number)
{
    if (number <= replay->first)
        return;
    line_queue_add(&replay->ready, replay->lines, number - replay->first);
    drop_lines_before(replay, number);
    /* When threads are merged, all of them hold their lines at once, so give back the spare
     * room. */
    if (replay->options->merges)
        resize_lines(replay, replay->end - replay->first + FIRST_CAPACITY);
}

static void read_block(struct thread_replay *replay)
{
    if (!walk_advance(replay->walk)) {
        g_clear_pointer(&replay->walk, walk_destroy);
        queue_lines_before(replay, replay->end);
        return;
    }
    while (replay->settled < MIN(replay->depth, replay->depth_limit) &&
           is_settled(replay, &replay->frames[replay->settled + 1]))
        replay->settled++;
    queue_lines_before(replay, replay->frames[replay->settled].fixed);
}

bool thread_replay_is_ready(const struct thread_replay *replay)
{
    return !line_queue_is_empty(&replay->ready) || !replay->walk;
}

const struct replay_line *thread_replay_next(struct thread_replay *replay)
{
    while (!thread_replay_is_ready(replay))
        read_block(replay);
    return line_queue_take(&replay->ready);
}
