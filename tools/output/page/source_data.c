#include "output/page/source_data.h"

#include "analysis/paths/call_graph.h"
#include "analysis/source/annotate.h"
#include "analysis/source/source_file.h"
#include "output/annotation_notes.h"
#include "output/text.h"

enum { SOURCE_LINES_MAX = 20000 };

static bool reads_as(const char *text, const char *printable)
{
    g_autofree char *own = text_printable(text ? text : "");

    return g_str_equal(own, printable);
}

static const struct function *find_known(struct trace *trace, const struct page_identity *wanted)
{
    for (uint32_t id = FUNCTION_ROOT + 1; id < trace_function_count(trace); id++) {
        const struct function *function = trace_function(trace, id);

        if (reads_as(function->module_name, wanted->module) &&
            reads_as(function->symbol, wanted->symbol) &&
            reads_as(function_name(trace, function), wanted->name) &&
            reads_as(function_source(trace, function).file, wanted->file))
            return function;
    }
    return NULL;
}

const struct function *source_data_find_function(struct trace *trace, const struct query *query,
                                                 const struct page_identity *wanted)
{
    const struct function *function = find_known(trace, wanted);

    if (function)
        return function;
    /* A trace knows only the functions that walks have met since it was last read. */
    call_graph_destroy(call_graph_create(trace, NULL, query));
    return find_known(trace, wanted);
}

/* The annotations of the function and of its namesakes, or NULL if the trace has no lines. */
static GPtrArray *annotate(struct trace *trace, const struct query *query,
                           const struct function *function)
{
    struct walk_summary summary;

    return annotate_can_find_lines(trace)
               ? annotate_functions(trace, query, function->symbol, &summary)
               : NULL;
}

static const struct annotation *find_annotation(const GPtrArray *annotations,
                                                const struct function *function)
{
    for (guint i = 0; annotations && i < annotations->len; i++) {
        const struct annotation *annotation = annotations->pdata[i];

        if (annotation->function == function)
            return annotation;
    }
    return NULL;
}

/* Own time between two call sites is on no certain line, so it is left out. */
static int64_t line_ns(const struct annotation *annotation, int line, guint *next_part)
{
    struct duration sum = {0};

    for (; annotation && *next_part < annotation->parts->len; ++*next_part) {
        const struct annotation_part *part =
            &g_array_index(annotation->parts, struct annotation_part, *next_part);

        if (part->line > line)
            break;
        if (part->line == line && part->kind != PART_OWN)
            duration_add(&sum, part->time);
    }
    return annotation && annotation_shares_cpu(annotation) ? duration_cpu_ns(sum) : sum.wall_ns;
}

static void add_lines(json_object *lines, const struct function_text *text,
                      const struct source_file *source, const struct annotation *annotation)
{
    /* #line can put a function's end far beyond the file's. */
    int last = (int)MIN(text->last_line, (int64_t)text->definition.line + SOURCE_LINES_MAX - 1);
    guint next_part = 0;

    for (int64_t line = text->definition.line; line <= last; line++) {
        const char *source_line = source_file_line(source, (int)line);
        g_autofree char *expanded = source_line ? text_expand_tabs(source_line) : NULL;
        int64_t time_ns = line_ns(annotation, (int)line, &next_part);
        json_object *row;

        if (!expanded && time_ns == 0)
            continue;
        json_object_array_add(lines, row = json_object_new_object());
        json_add_integer(row, "line", line);
        json_add_text(row, "text", expanded);
        json_add_integer(row, "ns", time_ns);
    }
}

static const char *describe_times(const struct trace *trace, const struct annotation *annotation)
{
    if (!annotate_can_find_lines(trace))
        return "For time by line, record with --sample or --call-sites.";
    if (!annotation || !(annotation->has_sites || annotation->is_sampled))
        return "No line has time in this range.";
    if (!annotation->has_sites)
        return "Times are estimates from samples, and leave out callees.";
    return annotation->is_sampled ? "A line has its calls, and estimates from samples."
                                  : "A line has the time of its calls.";
}

json_object *source_data_create(struct trace *trace, const struct query *query,
                                const struct function *function, char *const *maps)
{
    json_object *data = json_object_new_object(), *files = json_add_list(data, "files");
    struct image *image = function->module ? module_image(trace, function->module) : NULL;
    struct function_text text = {0};

    if (!image || !image_find_function_text(image, function->address, function->inlined, &text)) {
        json_add_text(data, "remark",
                      "It has no debug data. Build with -g or install its debug package, and "
                      "record again.");
        json_add_text(data, "clock", "wall");
        return data;
    }

    g_autoptr(SourceFile) source = source_file_open(trace, &text, maps);
    g_autoptr(GPtrArray) annotations = annotate(trace, query, function);
    const struct annotation *annotation = find_annotation(annotations, function);
    g_autofree char *doubt = annotation_doubt_source(source);
    g_autofree char *remark = g_strconcat(describe_times(trace, annotation),
                                          doubt ? " Warning: " : NULL, doubt, ".", NULL);
    json_object *file = json_object_new_object();

    json_object_array_add(files, file);
    json_add_text(file, "path", source->path);
    add_lines(json_add_list(file, "lines"), &text, source, annotation);
    json_add_text(data, "remark", remark);
    json_add_text(data, "clock", annotation && annotation_shares_cpu(annotation) ? "cpu" : "wall");
    return data;
}
