/* A flame graph as a picture with tooltips. It has no script, so it shows wherever an image does.
 *
 * A comparison is two graphs to one scale, after and before, so that what was removed shows as well
 * as what is new. */
#include "output/export/flame.h"
#include "output/notices.h"
#include "output/text_shorten.h"

#include <math.h>

/* In pixels. */
enum {
    PAGE_WIDTH = 1200,
    MARGIN = 12,
    GRAPH_WIDTH = PAGE_WIDTH - 2 * MARGIN,
    HEADING_HEIGHT = 52,
    CAPTION_HEIGHT = 28,
    ROW_HEIGHT = 17,
    TEXT_INSET = 3,
    TEXT_BASELINE = 12,
};
#define FRAME_WIDTH_MIN 0.25
#define COLUMN_WIDTH 6.7

enum {
    LABEL_COLUMNS_MIN = 3,
    TOOLTIP_COLUMNS_MAX = 300,
    TITLE_COLUMNS_MAX = 60,
    NOTICE_COLUMNS = 160
};

struct picture {
    struct export_job *job;
    const struct flame *flame;
    double scale; /* Pixels per unit of the weight. */
    int64_t largest_change;
};

static double frame_width(const struct picture *picture, uint32_t node, enum side side)
{
    return (double)picture->flame->nodes[node].total[side] * picture->scale;
}

static int64_t self_change(const struct flame_node *node)
{
    return node->self[SIDE_AFTER] - node->self[SIDE_BEFORE];
}

static void write_xml(FILE *stream, const char *printable)
{
    g_autofree char *markup = g_markup_escape_text(printable, -1);

    fputs(markup, stream);
}

static void write_shortened(FILE *stream, const char *text, int columns)
{
    g_autofree char *printable = text_printable(text);
    g_autofree char *shortened = text_shorten(printable, columns);

    write_xml(stream, shortened);
}

/* Writes as much of the start of the label as fits. */
static void write_label(FILE *stream, const char *label, int columns)
{
    if (text_width(label) <= columns) {
        write_xml(stream, label);
        return;
    }

    g_autofree char *start = g_utf8_substring(label, 0, MIN(columns - 1, g_utf8_strlen(label, -1)));
    while (text_width(start) >= columns)
        *g_utf8_prev_char(start + strlen(start)) = '\0';
    write_xml(stream, start);
    fputs("&#8230;", stream);
}

static unsigned rgb(double red, double green, double blue)
{
    return (unsigned)red << 16 | (unsigned)green << 8 | (unsigned)blue;
}

/* The colour depends only on the function: orange for traced code, blue for other libraries,
 * green for regions and grey for the rest. */
static unsigned plain_colour(const struct flame_node *node)
{
    double shade = (double)(g_str_hash(node->label) * 2654435761U >> 24) / 255;
    unsigned own = rgb(250, 145 + 70 * shade, 90 + 25 * shade),
             library = rgb(140, 185 + 25 * shade, 240);

    switch (node->function ? node->function->kind : FUNCTION_UNKNOWN) {
    case FUNCTION_INSTRUMENTED:
        return !node->function->module || module_is_traced(node->function->module) ? own : library;
    case FUNCTION_LIBCALL:
        return library;
    case FUNCTION_REGION:
        return rgb(150 + 30 * shade, 215, 150);
    default:
        return rgb(218, 215, 210);
    }
}

static unsigned change_colour(const struct picture *picture, const struct flame_node *node)
{
    int64_t change = node->verdict == VERDICT_SAME ? 0 : self_change(node);
    double strength = sqrt((double)ABS(change) / (double)MAX(picture->largest_change, 1));

    if (change > 0)
        return rgb(228 + 22 * strength, 228 - 123 * strength, 228 - 138 * strength);
    return rgb(228 - 138 * strength, 228 - 73 * strength, 228 + 22 * strength);
}

static void write_tooltip(const struct picture *picture, const struct flame_node *node)
{
    const struct export_job *job = picture->job;
    const struct {
        const char *name;
        const int64_t *values;
        const char *mark;
    } lines[] = {{"total", node->total, node->total_mark}, {"self", node->self, node->self_mark}};

    fputs("<title>", job->stream);
    write_shortened(job->stream, node->label, TOOLTIP_COLUMNS_MAX);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        int64_t before = lines[i].values[SIDE_BEFORE], after = lines[i].values[SIDE_AFTER];
        int64_t whole = job->before ? before : picture->flame->nodes[0].total[SIDE_AFTER];

        fprintf(job->stream, "\n%s ", lines[i].name);
        if (job->before)
            fprintf(job->stream, "%s to ", weight_text(job->weight, before).text);
        fputs(weight_text(job->weight, after).text, job->stream);
        fputs(lines[i].mark ? lines[i].mark : "", job->stream);
        if (whole > 0)
            fprintf(job->stream, " (%s%s)", job->before && after > before ? "+" : "",
                    text_percent((double)(after - before) / (double)whole).text);
    }
    if (node->verdict != VERDICT_UNTESTED)
        fprintf(job->stream, "\n%s", verdict_names[node->verdict]);
    fputs("</title>", job->stream);
}

/* Formats with integers, because the locale could change the decimal point of "%f". */
static void write_length(FILE *stream, const char *name, double pixels)
{
    long hundredths = lround(pixels * 100);

    fprintf(stream, " %s=\"%ld.%02ld\"", name, hundredths / 100, hundredths % 100);
}

static void write_frame(const struct picture *picture, const struct flame_node *node, double x,
                        int y, double width)
{
    FILE *stream = picture->job->stream;
    int columns = (int)((width - 2 * TEXT_INSET) / COLUMN_WIDTH);

    fputs("<g>", stream);
    write_tooltip(picture, node);
    fputs("<rect", stream);
    write_length(stream, "x", x);
    write_length(stream, "width", width);
    fprintf(stream, " y=\"%d\" height=\"%d\" fill=\"#%06x\"/>", y, ROW_HEIGHT - 1,
            picture->job->before ? change_colour(picture, node) : plain_colour(node));
    if (columns >= LABEL_COLUMNS_MIN) {
        fputs("<text", stream);
        write_length(stream, "x", x + TEXT_INSET);
        fprintf(stream, " y=\"%d\">", y + TEXT_BASELINE);
        write_label(stream, node->label, columns);
        fputs("</text>", stream);
    }
    fputs("</g>\n", stream);
}

static int graph_height(const struct picture *picture, enum side side)
{
    uint32_t depth = 0;

    for (uint32_t i = 0; i < picture->flame->count; i++) {
        if (frame_width(picture, i, side) >= FRAME_WIDTH_MIN)
            depth = MAX(depth, picture->flame->nodes[i].depth);
    }
    return (picture->job->before ? CAPTION_HEIGHT : 0) + (int)(depth + 1) * ROW_HEIGHT;
}

/* The root is at the top, so that the first screen of a deep graph is its widest part. */
static void write_graph(const struct picture *picture, enum side side, int top)
{
    const struct export_job *job = picture->job;
    const struct flame *flame = picture->flame;
    g_autofree double *next_x = g_new(double, flame->count); /* Where the next child starts. */

    if (job->before) {
        top += CAPTION_HEIGHT;
        fprintf(job->stream, "<text class=\"caption\" x=\"%d\" y=\"%d\">%s: %s</text>\n", MARGIN,
                top - 7, side == SIDE_AFTER ? "After" : "Before",
                weight_text(job->weight, flame->nodes[0].total[side]).text);
    }
    for (uint32_t i = 0; i < flame->count;) {
        const struct flame_node *node = &flame->nodes[i];
        double x = i == 0 ? MARGIN : next_x[node->parent];
        double width = frame_width(picture, i, side);

        next_x[node->parent] = x + width;
        next_x[i] = x;
        if (width >= FRAME_WIDTH_MIN)
            write_frame(picture, node, x, top + (int)node->depth * ROW_HEIGHT, width);
        i = width >= FRAME_WIDTH_MIN ? i + 1 : node->end;
    }
}

static void write_heading(const struct picture *picture, int height)
{
    const struct export_job *job = picture->job;

    fprintf(job->stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\">\n<style>\n"
            "text { font: 11px monospace; fill: #1f1c19; pointer-events: none }\n"
            "g rect { stroke: #fff; stroke-width: 0.2 }\n"
            "g:hover rect { stroke: #1f1c19; stroke-width: 1 }\n"
            ".title { font: bold 16px sans-serif }\n"
            ".caption { font: 12px sans-serif; fill: #5c564f }\n"
            "</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
            "<text class=\"title\" x=\"%d\" y=\"24\">",
            PAGE_WIDTH, height, PAGE_WIDTH, height, MARGIN);
    write_shortened(job->stream, export_title(job->trace), TITLE_COLUMNS_MAX);
    fprintf(job->stream, "</text>\n<text class=\"caption\" x=\"%d\" y=\"42\">%s", MARGIN,
            weight_titles[job->weight]);
    if (job->before)
        fputs(" in one run. Red frames grew and blue ones shrank, not counting their callees.",
              job->stream);
    else
        fprintf(job->stream,
                ": %s over all threads. Orange is traced code, and blue other libraries.",
                weight_text(job->weight, picture->flame->nodes[0].total[SIDE_AFTER]).text);
    fputs(" Frames too narrow to see are left out.</text>\n", job->stream);
}

static void write_notices(FILE *stream, char **lines)
{
    for (int i = 0; lines[i]; i++) {
        fprintf(stream, "<text class=\"caption\" x=\"%d\" y=\"%d\">", MARGIN,
                HEADING_HEIGHT + i * ROW_HEIGHT + ROW_HEIGHT / 2);
        write_xml(stream, lines[i]);
        fputs("</text>\n", stream);
    }
}

void export_svg(struct export_job *job)
{
    /* The margin of a half keeps a rounding error from dropping a frame that is drawn. */
    g_autoptr(Flame) flame = job->before ? flame_from_diff(job)
                                         : flame_from_tree(job, FRAME_WIDTH_MIN / GRAPH_WIDTH / 2);
    int64_t widest = MAX(flame->nodes[0].total[SIDE_BEFORE], flame->nodes[0].total[SIDE_AFTER]);
    struct picture picture = {job, flame, GRAPH_WIDTH / (double)MAX(widest, 1), 0};
    g_auto(GStrv) notices = notices_wrap(job->notices, NOTICE_COLUMNS);
    int top = HEADING_HEIGHT + (int)g_strv_length(notices) * ROW_HEIGHT;
    int after_height = graph_height(&picture, SIDE_AFTER);
    int before_height = job->before ? graph_height(&picture, SIDE_BEFORE) : 0;

    for (uint32_t i = 0; i < flame->count; i++)
        picture.largest_change = MAX(picture.largest_change, ABS(self_change(&flame->nodes[i])));
    write_heading(&picture, top + after_height + before_height + MARGIN);
    write_notices(job->stream, notices);
    write_graph(&picture, SIDE_AFTER, top);
    if (job->before)
        write_graph(&picture, SIDE_BEFORE, top + after_height);
    fputs("</svg>\n", job->stream);
}
