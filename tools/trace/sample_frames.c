#include "trace/sample_frames.h"

#include "trace/resolve.h"
#include "trace/walk_state.h"

void sample_frames_init(struct sample_frames *frames, const struct tail_calls *tails)
{
    frames->tails = tails;
    frames->functions = g_array_new(false, false, sizeof(uint32_t));
    frames->groups = g_array_new(false, false, sizeof(struct frame_group));
    frames->inlined = g_array_new(false, false, sizeof(struct code_frame));
    frames->visibilities = g_array_new(false, true, sizeof(uint8_t));
}

void sample_frames_deinit(struct sample_frames *frames)
{
    g_array_unref(frames->functions);
    g_array_unref(frames->groups);
    g_array_unref(frames->inlined);
    g_array_unref(frames->visibilities);
}

/* Whether a frame that holds `calls` timed calls, from `innermost` outwards, is theirs. If not, a
 * patched function has left its frame to another by a tail call. */
static bool is_own_frame(const struct walk *walk, const struct call *innermost, uint32_t calls,
                         const struct function *function)
{
    const struct call *last = innermost + 1 - MAX(calls, 1);
    const struct function *outermost = trace_function(walk->trace, last->function);

    for (const struct call *call = innermost; call >= last; call--) {
        if (functions_share_code(walk->trace, call->function, function->id))
            return true;
    }
    return calls > 0 && !(outermost->kind == FUNCTION_INSTRUMENTED && outermost->module &&
                          outermost->module->is_patched);
}

/* The frames from `first` up to `end` lie below the timed call at `depth`. The last of them holds
 * `calls` timed calls. */
struct frame_range {
    const struct dwell_sample_frame *first, *end;
    uint32_t depth, calls;
};

/* Adds the functions that are inlined at `code`. An inlined function with hooks is a timed call
 * already, so if the frame holds `calls` of those, only what lies within them is added. */
static void add_inlined(struct sample_frames *frames, const struct walk *walk,
                        struct code_address code, const struct call *innermost, uint32_t calls)
{
    guint first = frames->functions->len;

    resolve_inlined(walk->trace, walk->cold->reader->known_functions, code, frames->inlined);
    for (guint i = 1; i < frames->inlined->len; i++) {
        uint32_t function = g_array_index(frames->inlined, struct code_frame, i).function;

        g_array_append_val(frames->functions, function);
        for (uint32_t j = 0; j < calls && code.module->is_instrumented; j++) {
            if (functions_are_namesakes(walk->trace, (innermost - j)->function, function))
                g_array_set_size(frames->functions, first);
        }
    }
}

/* Adds the counted functions that the call at `code` has passed through on its way to `callee`. */
static void add_tail_callers(struct sample_frames *frames, struct code_address code,
                             uint32_t callee)
{
    code.address++;
    if (frames->tails)
        tail_calls_append(frames->tails, code, callee, frames->functions);
}

static void add_group(struct sample_frames *frames, const struct walk *walk, uint32_t epoch,
                      struct frame_range range)
{
    const struct process *process = walk->thread->process;
    struct frame_group group = {range.depth, frames->functions->len, 0};
    struct code_address last = {0};
    guint last_start = group.first; /* Where the functions of the innermost frame begin. */

    for (const struct dwell_sample_frame *frame = range.end; frame-- > range.first;) {
        struct code_address code = resolve_address(process, frame->address, epoch);
        const struct function *function;

        if (frame->address == 0)
            continue;
        function = trace_function(
            walk->trace, resolve_sampled(walk->trace, walk->cold->reader->known_functions, code));
        /* Code without a name is part of a caller in the same module, as a PLT is. */
        if (function->kind == FUNCTION_UNKNOWN && frame + 1 < range.end &&
            code.module == last.module)
            continue;
        if (frame + 1 < range.end && frame[1].address != 0)
            add_tail_callers(frames, last, function->id);
        last = code;
        last_start = frames->functions->len;
        if (frame + 1 < range.end ||
            !is_own_frame(walk, walk->stack + range.depth, range.calls, function))
            g_array_append_val(frames->functions, function->id);
        if (walk->query->shows_inlined)
            add_inlined(frames, walk, code, walk->stack + range.depth,
                        frame + 1 < range.end ? 0 : range.calls);
    }
    if (frames->groups->len == 0)
        frames->code = last;
    /* If the last frame is that of the next timed call, it is no function between the two. */
    else if (last_start < frames->functions->len &&
             g_array_index(frames->functions, uint32_t, last_start) ==
                 walk->stack[range.depth + 1].function)
        g_array_set_size(frames->functions, last_start);
    else
        add_tail_callers(frames, last, walk->stack[range.depth + 1].function);
    group.count = frames->functions->len - group.first;
    g_array_append_val(frames->groups, group);
}

void sample_frames_resolve(struct sample_frames *frames, const struct walk *walk,
                           const struct dwell_sample *sample)
{
    const struct dwell_sample_frame *end = sample->frames + sample->frame_count;
    struct frame_range range = {sample->frames, sample->frames, (uint32_t)(walk->top - walk->stack),
                                0};

    g_array_set_size(frames->functions, 0);
    g_array_set_size(frames->groups, 0);
    while (range.end < end && range.depth > 0) {
        range.calls = MIN(range.end->calls, range.depth);
        range.end++;
        if (range.calls == 0)
            continue;
        add_group(frames, walk, sample->epoch, range);
        range.first = range.end;
        range.depth -= range.calls;
    }
    /* If the stack could not be followed up to a timed call, what was found hangs below that. */
    if (frames->groups->len == 0)
        add_group(frames, walk, sample->epoch, range);
}

static bool is_hidden(struct sample_frames *frames, struct trace *trace, const struct query *query,
                      uint32_t function)
{
    uint8_t *known;

    g_array_set_size(frames->visibilities, MAX(frames->visibilities->len, function + 1));
    known = &g_array_index(frames->visibilities, uint8_t, function);
    if (*known == 0)
        *known = (uint8_t)(query_visibility(query, trace, trace_function(trace, function)) + 1);
    return *known == VISIBILITY_FOLDED + 1;
}

/* A hidden function can have others inlined in it that keep their time. */
static bool is_hidden_code(struct sample_frames *frames, const struct walk *walk,
                           const struct query *query, struct code_address code)
{
    GHashTable *known = walk->cold->reader->known_functions;

    if (!is_hidden(frames, walk->trace, query, resolve_sampled(walk->trace, known, code)))
        return false;
    if (!query->shows_inlined && !(code.module && code.module->is_instrumented))
        return true;
    resolve_inlined(walk->trace, known, code, frames->inlined);
    for (guint i = 1; i < frames->inlined->len; i++) {
        if (!is_hidden(frames, walk->trace, query,
                       g_array_index(frames->inlined, struct code_frame, i).function))
            return false;
    }
    return true;
}

void sample_frames_leave_hidden(struct sample_frames *frames, const struct walk *walk,
                                const struct dwell_sample *sample, const struct query *query)
{
    bool is_outside = false; /* The frames within that of `code` have been passed. */

    if (!query->hidden && !query->hidden_ids)
        return;
    for (uint32_t i = 0; i < sample->frame_count; i++) {
        struct code_address code =
            resolve_address(walk->thread->process, sample->frames[i].address, sample->epoch);

        is_outside |= code.module == frames->code.module && code.address == frames->code.address;
        if (is_outside && sample->frames[i].address != 0 &&
            !is_hidden_code(frames, walk, query, code)) {
            frames->code = code;
            return;
        }
    }
}
