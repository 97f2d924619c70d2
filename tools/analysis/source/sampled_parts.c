#include "analysis/source/sampled_parts.h"

#include "analysis/source/code_times.h"
#include "trace/resolve.h"

struct divider {
    struct annotations *annotations;
    struct trace *trace;
    const struct query *query;
    bool takes_copies;
    GArray *frames; /* struct code_frame, of the code at hand. */
};

static const struct code_frame *frame_at(const struct divider *divider, int index)
{
    return &g_array_index(divider->frames, struct code_frame, index);
}

/* The innermost frame of `function`, or -1. */
static int find_frame(const struct divider *divider, uint32_t function, bool takes_namesakes)
{
    int index = (int)divider->frames->len - 1;

    while (index >= 0 && frame_at(divider, index)->function != function &&
           !(takes_namesakes &&
             functions_are_namesakes(divider->trace, frame_at(divider, index)->function, function)))
        index--;
    return index;
}

static void add_part(struct annotation *annotation, enum part_kind kind, struct duration time)
{
    struct annotation_part part = {.kind = kind, .time = time};

    if (time.wall_ns > 0)
        g_array_append_val(annotation->parts, part);
}

/* Until the parts are sorted, the calls come first. */
static bool has_inlined_call(const struct annotation *annotation, const struct function *callee)
{
    for (guint i = 0; i < annotation->parts->len; i++) {
        const struct annotation_part *part =
            &g_array_index(annotation->parts, struct annotation_part, i);

        if (part->kind != PART_CALL)
            break;
        if (part->is_inlined && part->callee == callee)
            return true;
    }
    return false;
}

/* `index` is the annotated function's frame, or -1. `callee` is what to name if no frame follows.
 */
static void add_sampled(const struct divider *divider, struct annotation *annotation, int index,
                        const struct function *callee, struct duration time)
{
    struct annotation_part part = {.kind = PART_SAMPLED, .callee = callee, .time = time};

    if (index >= 0 && (guint)index + 1 < divider->frames->len)
        part.callee = trace_function(divider->trace, frame_at(divider, index + 1)->function);
    if (index >= 0 &&
        g_strcmp0(frame_at(divider, index)->line.file, annotation->text.definition.file) == 0)
        part.line = frame_at(divider, index)->line.line;
    /* What lies outside its hooks is its caller's, as in every report. */
    if (has_inlined_call(annotation, part.callee))
        part.callee = NULL;
    part.is_inlined = part.callee != NULL;
    annotation->text.last_line = MAX(annotation->text.last_line, part.line);
    annotation->is_sampled = true;
    g_array_append_val(annotation->parts, part);
}

/* The code ran in the self time of `owner`, but the frame at `index` is of another function. */
static void add_other(const struct divider *divider, int index, const struct function *owner,
                      int owners_index, struct duration time)
{
    const struct function *function =
        trace_function(divider->trace, frame_at(divider, index)->function);
    struct annotation *annotation = annotations_look_up(divider->annotations, function->id);

    if (owner->kind == FUNCTION_REGION && annotation &&
        (function->id == frame_at(divider, 0)->function || function->module->is_instrumented)) {
        add_sampled(divider, annotation, index, NULL, time);
    } else if (owner->kind != FUNCTION_REGION && (owners_index < 0 || owners_index > index)) {
        /* The owner is inlined in it, and has hooks. With call sites, it is a call already. */
        if (annotation && !annotation->has_sites && function->module->is_instrumented)
            add_sampled(divider, annotation, index, owner, time);
    } else if (divider->takes_copies &&
               query_visibility(divider->query, divider->trace, function) == VISIBILITY_SHOWN) {
        annotation = annotations_find(divider->annotations, function->id);
        duration_add(&annotation->total, time);
        add_sampled(divider, annotation, index, NULL, time);
    } else if (annotation) {
        duration_add(&annotation->in_copies, time);
    }
}

static void add_code(const struct divider *divider, const struct code_time *code)
{
    const struct function *owner = trace_function(divider->trace, code->function);
    struct annotation *annotation = annotations_look_up(divider->annotations, owner->id);
    int owners_index = find_frame(divider, owner->id, false);

    if (owners_index < 0)
        owners_index = find_frame(divider, owner->id, true);
    if (annotation)
        add_sampled(divider, annotation, owners_index, NULL, code->time);
    for (int i = 0; i < (int)divider->frames->len; i++) {
        uint32_t function = frame_at(divider, i)->function;

        if (i != owners_index && function != owner->id &&
            choice_has(&divider->annotations->chosen, function) &&
            find_frame(divider, function, false) == i)
            add_other(divider, i, owner, owners_index, code->time);
    }
}

/* Leaves only the waiting in the own time between call sites. Returns the time of all parts. */
static struct duration drop_own_cpu_time(struct annotation *annotation)
{
    struct duration sum = {0};

    for (guint i = 0; i < annotation->parts->len; i++) {
        struct annotation_part *part = &g_array_index(annotation->parts, struct annotation_part, i);

        if (part->kind == PART_OWN)
            part->time = duration_wait(part->time);
        duration_add(&sum, part->time);
    }
    return sum;
}

/* What the lines leave of the total. It is in doubt by the samples that the lines have. */
static struct duration find_rest(struct duration total, struct duration lines)
{
    struct duration rest = duration_between(lines, total);

    rest.wait_ns = CLAMP(rest.wait_ns, 0, MAX(rest.wall_ns, 0));
    rest.cpu_error_ps = MAX(rest.cpu_error_ps, 0);
    rest.wait_error_ns = MAX(rest.wait_error_ns, 0);
    rest.variance_us2 = ABS(rest.variance_us2);
    rest.wait_variance_us2 = ABS(rest.wait_variance_us2);
    return rest;
}

static void add_rest(struct annotation *annotation, const struct profile_sums *sums,
                     struct duration unsampled)
{
    struct duration total;

    if (annotation->has_sites && !annotation->is_sampled)
        return;
    add_part(annotation, PART_UNSAMPLED, unsampled);
    if (!annotation->has_sites) {
        add_part(annotation, PART_WAITING, duration_wait(sums->self));
        return;
    }
    total = annotation->total;
    duration_add(&total, annotation->forked);
    add_part(annotation, PART_UNTIMED, find_rest(total, drop_own_cpu_time(annotation)));
}

/* Call sites have given the total of the timed calls. Samples add that of the others. */
static void take_sums(struct annotation *annotation, const struct profile_sums *sums)
{
    annotation->calls = sums->calls;
    if (!annotation->has_sites)
        annotation->counted_calls = sums->estimated_calls;
    if (!annotation->has_sites || annotation->counted_calls > 0)
        annotation->total = sums->total;
}

bool sampled_parts_add(struct annotations *annotations, const struct profile *profile,
                       const struct query *query)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct code_frame));
    g_autoptr(CodeTimes) times = code_times_create(profile);
    struct divider divider = {annotations, profile->trace, query, false, frames};
    const struct profile_row *rows = (const void *)profile->rows->data;

    for (guint i = 0; i < profile->rows->len; i++) {
        if (choice_has(&annotations->chosen, rows[i].function->id))
            take_sums(annotations_find(annotations, rows[i].function->id), &rows[i].sums);
    }
    divider.takes_copies = query->shows_inlined || annotations->list->len == 0;
    for (guint i = 0; i < times->codes->len; i++) {
        const struct code_time *code = &g_array_index(times->codes, struct code_time, i);

        resolve_inlined(profile->trace, known, code->code, frames);
        add_code(&divider, code);
    }
    for (guint i = 0; i < profile->rows->len; i++) {
        struct annotation *annotation = annotations_look_up(annotations, rows[i].function->id);

        if (annotation)
            add_rest(annotation, &rows[i].sums, times->unsampled[rows[i].function->id]);
    }
    return divider.takes_copies && annotations->list->len > 0;
}
