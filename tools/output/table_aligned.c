#include "output/table_aligned.h"

#include "output/text_shorten.h"

#include <string.h>

enum { ROWS_HELD = 5000, GAP = 2, CUT_WIDTH_MIN = 16 };

struct column {
    int width;
    bool is_number, has_marks;
    struct shortener *shortener; /* NULL unless it may be cut. */
};

struct cell {
    char *text;
    enum style style;
    char mark;
};

struct aligned {
    FILE *stream;
    GArray *columns;
    GArray *cells; /* Row after row. The titles are the first. */
    bool has_colour, has_widths;
};

static void clear_cell(void *cell)
{
    g_free(((struct cell *)cell)->text);
}

static void clear_column(void *column)
{
    g_clear_pointer(&((struct column *)column)->shortener, shortener_destroy);
}

struct aligned *aligned_create(FILE *stream)
{
    struct aligned *aligned = g_new0(struct aligned, 1);

    aligned->stream = stream;
    aligned->columns = g_array_new(FALSE, FALSE, sizeof(struct column));
    aligned->cells = g_array_new(FALSE, FALSE, sizeof(struct cell));
    aligned->has_colour = text_wants_colour(stream);
    g_array_set_clear_func(aligned->columns, clear_column);
    g_array_set_clear_func(aligned->cells, clear_cell);
    return aligned;
}

void aligned_destroy(struct aligned *aligned)
{
    g_array_unref(aligned->columns);
    g_array_unref(aligned->cells);
    g_free(aligned);
}

void aligned_add_column(struct aligned *aligned, const char *title, bool is_number, bool may_cut)
{
    struct column column = {.is_number = is_number};

    if (may_cut)
        column.shortener = shortener_create();
    g_array_append_val(aligned->columns, column);
    aligned_add_cell(aligned, text_printable(title), STYLE_BOLD, 0);
}

void aligned_add_cell(struct aligned *aligned, char *printable, enum style style, char mark)
{
    struct cell cell = {printable, style, mark};

    g_array_append_val(aligned->cells, cell);
    if (aligned->cells->len == ROWS_HELD * aligned->columns->len)
        aligned_flush(aligned);
}

static struct column *column_of(const struct aligned *aligned, guint cell_index)
{
    return &g_array_index(aligned->columns, struct column,
                          cell_index % MAX(aligned->columns->len, 1));
}

static struct column *widest_to_cut(const struct aligned *aligned)
{
    struct column *widest = NULL;

    for (guint i = 0; i < aligned->columns->len; i++) {
        struct column *column = column_of(aligned, i);

        if (column->shortener && column->width > (widest ? widest->width : CUT_WIDTH_MIN))
            widest = column;
    }
    return widest;
}

static void choose_widths(struct aligned *aligned)
{
    int limit = text_columns(aligned->stream), spare = limit + GAP;

    for (guint i = 0; i < aligned->cells->len; i++) {
        const struct cell *cell = &g_array_index(aligned->cells, struct cell, i);
        struct column *column = column_of(aligned, i);
        int width = text_width(cell->text);

        column->width = MAX(column->width, MIN(width, limit));
        column->has_marks |= cell->mark != 0;
    }
    for (guint i = 0; i < aligned->columns->len; i++)
        spare -= column_of(aligned, i)->width + column_of(aligned, i)->has_marks + GAP;
    for (struct column *widest; spare < 0 && (widest = widest_to_cut(aligned)); spare++)
        widest->width--;
    /* Rows still to come may have longer names. */
    if (spare > 0 && !column_of(aligned, aligned->columns->len - 1)->is_number)
        column_of(aligned, aligned->columns->len - 1)->width += spare;
    aligned->has_widths = true;
}

static void cut_column(struct aligned *aligned, guint first)
{
    const struct column *column = column_of(aligned, first);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    guint step = aligned->columns->len;

    for (guint i = first; i < aligned->cells->len; i += step)
        g_ptr_array_add(texts, g_array_index(aligned->cells, struct cell, i).text);

    g_autoptr(GPtrArray) cut = shortener_fit(column->shortener, texts, column->width);

    for (guint row = 0; row < cut->len; row++)
        g_array_index(aligned->cells, struct cell, first + row * step).text =
            g_steal_pointer(&cut->pdata[row]);
}

/* `spaces` counts the pending padding. It is written only when text follows, so that no line ends
 * in a space. */
static void append_cell(GString *line, int *spaces, const struct column *column,
                        const struct cell *cell, bool has_colour)
{
    const char *text = cell->text;
    int padding = column->width - text_width(text);
    bool is_styled = has_colour && cell->style != STYLE_PLAIN;

    *spaces += column->is_number ? MAX(padding, 0) : 0;
    for (; *spaces > 0 && (*text || cell->mark); --*spaces)
        g_string_append_c(line, ' ');
    if (is_styled)
        g_string_append(line, text_style(cell->style));
    g_string_append(line, text);
    if (cell->mark)
        g_string_append_c(line, cell->mark);
    if (is_styled)
        g_string_append(line, text_style(STYLE_PLAIN));
    *spaces += (column->is_number ? 0 : MAX(padding, 0)) + column->has_marks - !!cell->mark + GAP;
}

void aligned_flush(struct aligned *aligned)
{
    g_autoptr(GString) line = g_string_new(NULL);
    guint count = aligned->columns->len;
    int spaces = 0;

    if (count == 0 || aligned->cells->len == 0)
        return;
    if (!aligned->has_widths)
        choose_widths(aligned);
    for (guint i = 0; i < count; i++) {
        if (column_of(aligned, i)->shortener)
            cut_column(aligned, i);
    }
    for (guint i = 0; i < aligned->cells->len; i++) {
        append_cell(line, &spaces, column_of(aligned, i),
                    &g_array_index(aligned->cells, struct cell, i), aligned->has_colour);
        if ((i + 1) % count == 0) {
            fprintf(aligned->stream, "%s\n", line->str);
            g_string_truncate(line, 0);
            spaces = 0;
        }
    }
    g_array_set_size(aligned->cells, 0);
}
