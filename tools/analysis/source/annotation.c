#include "analysis/source/annotation.h"

#include "common/base/compare.h"

static bool is_subject(struct trace *trace, const struct function *function, const void *pattern)
{
    return function->kind == FUNCTION_INSTRUMENTED && function_matches(trace, function, pattern);
}

static void free_annotation(void *data)
{
    struct annotation *annotation = data;

    g_array_unref(annotation->parts);
    g_free(annotation);
}

struct annotations annotations_begin(struct trace *trace, const char *pattern)
{
    return (struct annotations){{.trace = trace, .test = is_subject, .context = pattern},
                                g_ptr_array_new_with_free_func(free_annotation),
                                g_hash_table_new(NULL, NULL)};
}

struct annotation *annotations_look_up(const struct annotations *annotations, uint32_t function)
{
    return g_hash_table_lookup(annotations->by_function, GUINT_TO_POINTER(function));
}

struct annotation *annotations_find(struct annotations *annotations, uint32_t id)
{
    struct trace *trace = annotations->chosen.trace;
    const struct function *function = trace_function(trace, id);
    struct annotation *annotation = annotations_look_up(annotations, id);

    if (annotation)
        return annotation;

    struct image *image = function->module ? module_image(trace, function->module) : NULL;

    annotation = g_new0(struct annotation, 1);
    annotation->function = function;
    /* Sized, so that its data is never NULL. */
    annotation->parts = g_array_sized_new(false, false, sizeof(struct annotation_part), 1);
    if (image)
        image_find_function_text(image, function->address, function->inlined, &annotation->text);
    g_hash_table_insert(annotations->by_function, GUINT_TO_POINTER(id), annotation);
    g_ptr_array_add(annotations->list, annotation);
    return annotation;
}

static int compare_places(const void *a, const void *b, void *trace)
{
    const struct annotation_part *left = a, *right = b;

    if (left->line != right->line)
        return COMPARE(left->line, right->line);
    if (left->kind != right->kind)
        return COMPARE(left->kind, right->kind);
    if (left->kind == PART_OWN)
        return COMPARE(left->from_line, right->from_line);
    if (!left->callee || !right->callee)
        return COMPARE(left->callee != NULL, right->callee != NULL);
    return function_compare(trace, left->callee, right->callee);
}

static int compare_parts(const void *a, const void *b, void *trace)
{
    const struct annotation_part *left = a, *right = b;

    if (left->line == right->line && left->kind == right->kind &&
        left->time.wall_ns != right->time.wall_ns)
        return COMPARE(right->time.wall_ns, left->time.wall_ns);
    return compare_places(a, b, trace);
}

/* One line can have many sites, above all when the function is itself inlined in many places. */
static void merge_parts(struct trace *trace, GArray *parts)
{
    struct annotation_part *items = (struct annotation_part *)parts->data;
    guint count = 0;

    g_array_sort_with_data(parts, compare_places, trace);
    for (guint i = 0; i < parts->len; i++) {
        if (count > 0 && compare_places(&items[count - 1], &items[i], trace) == 0) {
            items[count - 1].is_inlined |= items[i].is_inlined;
            items[count - 1].count += items[i].count;
            duration_add(&items[count - 1].time, items[i].time);
        } else {
            items[count++] = items[i];
        }
    }
    g_array_sort_with_data(g_array_set_size(parts, count), compare_parts, trace);
}

static int compare_annotations(const void *a, const void *b, void *trace)
{
    const struct annotation *left = *(void *const *)a, *right = *(void *const *)b;
    int order = COMPARE(right->total.wall_ns, left->total.wall_ns);

    return order != 0 ? order : function_compare(trace, left->function, right->function);
}

GPtrArray *annotations_end(struct annotations *annotations)
{
    struct trace *trace = annotations->chosen.trace;

    for (guint i = 0; i < annotations->list->len; i++) {
        struct annotation *annotation = annotations->list->pdata[i];

        merge_parts(trace, annotation->parts);
        for (guint j = 0; j < annotation->parts->len; j++)
            duration_add(&annotation->sum,
                         g_array_index(annotation->parts, struct annotation_part, j).time);
    }
    g_ptr_array_sort_with_data(annotations->list, compare_annotations, trace);
    g_hash_table_unref(annotations->by_function);
    choice_deinit(&annotations->chosen);
    return annotations->list;
}

static bool is_within(struct line_range range, int line)
{
    return line >= range.first && line <= range.last;
}

struct range_sums annotation_sum(const struct annotation *annotation, struct line_range range)
{
    struct range_sums sums = {.is_whole = is_within(range, annotation->text.definition.line) &&
                                          is_within(range, annotation->text.last_line)};

    for (guint i = 0; i < annotation->parts->len; i++) {
        const struct annotation_part *part =
            &g_array_index(annotation->parts, struct annotation_part, i);
        bool ends_within = is_within(range, part->line);
        bool runs_down_within =
            ends_within && is_within(range, part->from_line) && part->from_line < part->line;

        if (part->kind == PART_CALL && (ends_within || sums.is_whole)) {
            sums.calls += part->count;
            duration_add(&sums.in_calls, part->time);
        } else if (part->kind == PART_UNTIMED && sums.is_whole) {
            duration_add(&sums.in_calls, part->time);
        } else if (part->kind == PART_SAMPLED && ends_within) {
            duration_add(&sums.own, part->time);
            duration_add(&sums.sampled, part->time);
        } else if ((part->kind == PART_OWN && runs_down_within) || sums.is_whole) {
            duration_add(&sums.own, part->time);
        } else if (part->kind == PART_OWN || part->line == 0) {
            duration_add(&sums.uncertain, part->time);
        }
    }
    return sums;
}
