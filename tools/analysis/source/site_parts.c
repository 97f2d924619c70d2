/* Each thread is walked in order, since own time runs from one call site to the next. Sums are
 * held by site during the walk, and by line after it. */
#include "analysis/source/site_parts.h"

#include "analysis/choice.h"
#include "analysis/walking.h"
#include "trace/pair_map.h"

/* A checkpoint is a place where a function's own time is cut: its entry, its return, or a call from
 * one site. A segment is the own time between two consecutive checkpoints. */
enum { CHECKPOINT_UNKNOWN, CHECKPOINT_ENTRY, CHECKPOINT_RETURN, FIRST_CALL_CHECKPOINT };

/* The lines of the parts, and whether a callee is inlined, are found after the walk. */
struct checkpoint {
    uint32_t site;
    struct annotation_part part;
};

struct segment {
    uint32_t from, to;
    struct annotation_part part;
};

/* A function that is being annotated. */
struct subject {
    struct annotation *annotation;
    GArray *checkpoints, *segments;
    struct pair_map checkpoint_numbers; /* By site and callee. */
    struct pair_map segment_numbers;    /* By their checkpoints; the index plus 1. */
    guint innermost;                    /* Its latest open frame, plus 1. */
};

/* An open call of a subject. */
struct frame {
    struct subject *subject;
    guint outer; /* What the subject's `innermost` was before. */
    uint32_t depth, checkpoint;
    struct duration since;     /* The walk's clocks at that checkpoint. */
    struct duration recursion; /* Time in recursive calls within the current callee. */
};

/* A call's tag is the index, plus 1, of the frame that its callees belong to. That is the call's
 * own frame or, for a region, the frame of the function around it. Other calls have the tag 0. */
struct annotator {
    struct annotations *annotations;
    struct choice regions;
    GHashTable *subjects; /* By function id. */
    GArray *frames;
};

static struct frame *frame_at(const struct annotator *annotator, guint tag)
{
    return &g_array_index(annotator->frames, struct frame, tag - 1);
}

static void free_subject(void *data)
{
    struct subject *subject = data;

    g_array_unref(subject->checkpoints);
    g_array_unref(subject->segments);
    pair_map_deinit(&subject->checkpoint_numbers);
    pair_map_deinit(&subject->segment_numbers);
    g_free(subject);
}

static struct subject *find_subject(struct annotator *annotator, uint32_t function)
{
    struct subject *subject = g_hash_table_lookup(annotator->subjects, GUINT_TO_POINTER(function));

    if (subject)
        return subject;
    subject = g_new0(struct subject, 1);
    subject->annotation = annotations_find(annotator->annotations, function);
    subject->checkpoints = g_array_set_size(g_array_new(false, true, sizeof(struct checkpoint)),
                                            FIRST_CALL_CHECKPOINT);
    subject->segments = g_array_new(false, false, sizeof(struct segment));
    pair_map_init(&subject->checkpoint_numbers);
    pair_map_init(&subject->segment_numbers);
    g_hash_table_insert(annotator->subjects, GUINT_TO_POINTER(function), subject);
    return subject;
}

static void add_own_time(struct frame *frame, uint32_t to, struct duration now)
{
    struct subject *subject = frame->subject;
    uint64_t *number = pair_map_at(&subject->segment_numbers, frame->checkpoint, to);

    if (*number == 0) {
        struct segment segment = {.from = frame->checkpoint, .to = to, .part.kind = PART_OWN};

        *number = g_array_append_val(subject->segments, segment)->len;
    }

    struct annotation_part *own =
        &g_array_index(subject->segments, struct segment, *number - 1).part;
    own->count++;
    duration_add(&own->time, duration_between(frame->since, now));
    frame->checkpoint = to;
}

static void begin_callee(struct annotator *annotator, struct frame *frame, const struct walk *walk,
                         const struct call *call)
{
    struct subject *subject = frame->subject;
    const struct call *made = &walk->stack[frame->depth + 1];

    /* The site is that of the first real call above the frame, even if the query hides that
     * call. */
    while (choice_has(&annotator->regions, made->function))
        made++;

    uint64_t *number = pair_map_at(&subject->checkpoint_numbers, made->site, call->function);
    if (*number == 0) {
        struct checkpoint checkpoint = {
            made->site, {.kind = PART_CALL, .callee = trace_function(walk->trace, call->function)}};

        *number = g_array_append_val(subject->checkpoints, checkpoint)->len - 1;
    }
    if (call->flags & CALL_NEW || walk->clock.wall_ns > frame->since.wall_ns)
        add_own_time(frame, (uint32_t)*number, walk->clock);
    frame->checkpoint = (uint32_t)*number;
    frame->recursion = (struct duration){0};
}

static void end_callee(struct frame *frame, const struct walk *walk, const struct call *call)
{
    struct annotation_part *calls =
        &g_array_index(frame->subject->checkpoints, struct checkpoint, frame->checkpoint).part;

    calls->count += (call->flags & CALL_NEW) != 0;
    duration_add(&calls->time, duration_between(frame->recursion, call_total(walk, call)));
    frame->since = walk->clock;
}

static void on_enter(struct walk *walk, struct call *call)
{
    struct annotator *annotator = walk->state;
    uint32_t callers_tag = call_caller(walk, call)->tag;

    call->tag = 0;
    if (callers_tag != 0 && choice_has(&annotator->regions, call->function))
        call->tag = callers_tag;
    else if (callers_tag != 0)
        begin_callee(annotator, frame_at(annotator, callers_tag), walk, call);

    if (choice_has(&annotator->annotations->chosen, call->function)) {
        struct subject *subject = find_subject(annotator, call->function);
        struct frame frame = {.subject = subject,
                              .outer = subject->innermost,
                              .depth = (uint32_t)(call - walk->stack),
                              .checkpoint =
                                  call->flags & CALL_NEW ? CHECKPOINT_ENTRY : CHECKPOINT_UNKNOWN,
                              .since = walk->clock};

        call->tag = subject->innermost = g_array_append_val(annotator->frames, frame)->len;
    }
}

static void close_frame(struct annotator *annotator, const struct walk *walk,
                        const struct call *call)
{
    struct frame *frame = frame_at(annotator, call->tag);
    struct annotation *annotation = frame->subject->annotation;
    bool has_returned =
        (call->flags & (CALL_ENDED | CALL_ABANDONED | CALL_UNFINISHED)) == CALL_ENDED;

    if (has_returned || walk->clock.wall_ns > frame->since.wall_ns)
        add_own_time(frame, has_returned ? CHECKPOINT_RETURN : CHECKPOINT_UNKNOWN, walk->clock);
    annotation->calls += (call->flags & CALL_NEW) != 0;
    annotation->has_sites = true;
    if (frame->outer)
        duration_add(&frame_at(annotator, frame->outer)->recursion, call_total(walk, call));
    else
        duration_add(call->flags & CALL_INHERITED ? &annotation->forked : &annotation->total,
                     call_total(walk, call));
    frame->subject->innermost = frame->outer;
    g_array_set_size(annotator->frames, call->tag - 1);
}

static void on_leave(struct walk *walk, struct call *call)
{
    struct annotator *annotator = walk->state;
    uint32_t callers_tag = call_caller(walk, call)->tag;

    if (call->tag == callers_tag)
        return;
    if (call->tag != 0)
        close_frame(annotator, walk, call);
    if (callers_tag != 0)
        end_callee(frame_at(annotator, callers_tag), walk, call);
}

WALK_DEFINE_LOOP(annotate_loop, on_enter, on_leave)

static void on_counted(struct walk *walk, const struct batch *batch)
{
    struct annotator *annotator = walk->state;
    uint32_t callers_tag = walk->stack[walk->top->shown_depth].tag;

    if (callers_tag != 0)
        frame_at(annotator, callers_tag)->subject->annotation->counted_calls_made += batch->calls;
    if (choice_has(&annotator->annotations->chosen, batch->function)) {
        struct annotation *annotation = find_subject(annotator, batch->function)->annotation;

        annotation->calls += batch->calls;
        annotation->counted_calls += batch->calls;
    }
}

/* The address is a return address, so the call is just before it. */
static int line_before(struct trace *trace, struct code_address code,
                       const struct function_text *function, bool is_inlined_only)
{
    struct image *image = code.module ? module_image(trace, code.module) : NULL;

    return image ? image_find_call_line(image, code.address - 1, function, is_inlined_only) : 0;
}

/* Finds the line of a call. An inlined callee runs its entry hook within the annotated function's
 * code, so the hook's address gives the line. For any other callee, the return address does. */
static void locate_call(struct trace *trace, const struct function_text *text, uint32_t site_id,
                        struct annotation_part *call)
{
    const struct site *site = site_id != 0 ? trace_site(trace, site_id) : NULL;

    if (!site || !text->definition.file)
        return;
    call->line = line_before(trace, site->hook, text, true);
    call->is_inlined = call->line != 0;
    if (!call->is_inlined)
        call->line = line_before(trace, site->caller, text, false);
}

static void finish_subject(struct trace *trace, struct subject *subject)
{
    struct annotation *annotation = subject->annotation;
    struct checkpoint *checkpoints = (struct checkpoint *)subject->checkpoints->data;

    checkpoints[CHECKPOINT_ENTRY].part.line = annotation->text.definition.line;
    for (guint i = FIRST_CALL_CHECKPOINT; i < subject->checkpoints->len; i++) {
        locate_call(trace, &annotation->text, checkpoints[i].site, &checkpoints[i].part);
        annotation->text.last_line = MAX(annotation->text.last_line, checkpoints[i].part.line);
        g_array_append_val(annotation->parts, checkpoints[i].part);
    }
    checkpoints[CHECKPOINT_RETURN].part.line = annotation->text.last_line;
    for (guint i = 0; i < subject->segments->len; i++) {
        struct segment *segment = &g_array_index(subject->segments, struct segment, i);

        segment->part.line = checkpoints[segment->to].part.line;
        segment->part.from_line = checkpoints[segment->from].part.line;
        g_array_append_val(annotation->parts, segment->part);
    }
}

static bool is_region(G_GNUC_UNUSED struct trace *trace, const struct function *function,
                      G_GNUC_UNUSED const void *context)
{
    return function->kind == FUNCTION_REGION;
}

void site_parts_add(struct annotations *annotations, const struct query *query)
{
    static const struct visitor visitor = {WALK_VISIT(annotate_loop, on_enter, on_leave),
                                           .counted = on_counted};
    struct trace *trace = annotations->chosen.trace;
    g_autoptr(GHashTable) subjects = g_hash_table_new_full(NULL, NULL, NULL, free_subject);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
    struct annotator annotator = {
        annotations, {.trace = trace, .test = is_region}, subjects, frames};
    GHashTableIter iter;
    void *subject;

    walk_in_order(trace, query, &visitor, &annotator);
    choice_deinit(&annotator.regions);
    g_hash_table_iter_init(&iter, subjects);
    while (g_hash_table_iter_next(&iter, NULL, &subject))
        finish_subject(trace, subject);
}
