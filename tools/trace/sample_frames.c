#include "trace/sample_frames.h"

#include "trace/resolve.h"
#include "trace/walk_state.h"

void sample_frames_init(struct sample_frames *frames)
{
    frames->functions = g_array_new(false, false, sizeof(uint32_t));
    frames->groups = g_array_new(false, false, sizeof(struct frame_group));
}

void sample_frames_deinit(struct sample_frames *frames)
{
    g_array_unref(frames->functions);
    g_array_unref(frames->groups);
}

/* Not by id, since a frame that a child has inherited may have its own. */
static bool is_call_of(const struct walk *walk, const struct call *call,
                       const struct function *function)
{
    const struct function *called = trace_function(walk->trace, call->function);

    return g_str_equal(called->symbol, function->symbol) &&
           g_str_equal(called->module_name, function->module_name);
}

/* Whether a frame that holds `calls` timed calls, from `innermost` outwards, is theirs. If not, a
 * patched function has left its frame to another by a tail call. */
static bool is_own_frame(const struct walk *walk, const struct call *innermost, uint32_t calls,
                         const struct function *function)
{
    const struct call *last = innermost + 1 - MAX(calls, 1);
    const struct function *outermost = trace_function(walk->trace, last->function);

    for (const struct call *call = innermost; call >= last; call--) {
        if (is_call_of(walk, call, function))
            return true;
    }
    return calls > 0 && !(outermost->kind == FUNCTION_INSTRUMENTED && outermost->module &&
                          outermost->module->is_patched);
}

/* The frames from `first` up to `end` lie below the timed call at `depth`. The last of them holds
 * `calls` timed calls. */
struct stretch {
    const struct dwell_sample_frame *first, *end;
    uint32_t depth, calls;
};

static void add_group(struct sample_frames *frames, const struct walk *walk, uint32_t epoch,
                      struct stretch stretch)
{
    const struct process *process = walk->thread->process;
    struct frame_group group = {stretch.depth, frames->functions->len, 0};
    struct code_address last = {0};

    for (const struct dwell_sample_frame *frame = stretch.end; frame-- > stretch.first;) {
        struct code_address code = resolve_address(process, frame->address, epoch);
        const struct function *function;

        if (frame->address == 0)
            continue;
        function = trace_function(
            walk->trace,
            resolve_sampled(walk->trace, walk->cold->reader->known_functions, process, code));
        /* Code without a name is part of a caller in the same module, as a PLT is. */
        if (function->kind == FUNCTION_UNKNOWN && frame + 1 < stretch.end &&
            code.module == last.module)
            continue;
        last = code;
        if (frame + 1 < stretch.end ||
            !is_own_frame(walk, walk->stack + stretch.depth, stretch.calls, function))
            g_array_append_val(frames->functions, function->id);
    }
    group.count = frames->functions->len - group.first;
    if (frames->groups->len == 0)
        frames->code = last;
    /* Two timed calls can seem to share a frame, and the outer one's own then comes after them. */
    else if (group.count > 0 && sample_frames_functions(frames, &group)[group.count - 1] ==
                                    walk->stack[stretch.depth + 1].function)
        group.count--;
    g_array_append_val(frames->groups, group);
}

void sample_frames_resolve(struct sample_frames *frames, const struct walk *walk,
                           const struct dwell_sample *sample)
{
    const struct dwell_sample_frame *end = sample->frames + sample->frame_count;
    struct stretch stretch = {sample->frames, sample->frames, (uint32_t)(walk->top - walk->stack),
                              0};

    g_array_set_size(frames->functions, 0);
    g_array_set_size(frames->groups, 0);
    while (stretch.end < end && stretch.depth > 0) {
        stretch.calls = MIN(stretch.end->calls, stretch.depth);
        stretch.end++;
        if (stretch.calls == 0)
            continue;
        add_group(frames, walk, sample->epoch, stretch);
        stretch.first = stretch.end;
        stretch.depth -= stretch.calls;
    }
    /* If the stack could not be followed up to a timed call, what was found hangs below that. */
    if (frames->groups->len == 0)
        add_group(frames, walk, sample->epoch, stretch);
}
