/* A table is written in three stages. Before the first cell, notes go straight to the stream and
 * columns are declared. The first cell, or table_finish() if there is none, calls begin_rows() to
 * write the headings, and later notes are saved as footnotes. table_finish() writes the buffered
 * rows, the remaining JSON fields and the footnotes. */
#include "output/table.h"

#include "output/table_aligned.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct column {
    const char *heading; /* Its key or its title. NULL if this format leaves it out. */
    char *escaped;       /* The same as CSV or JSON has it. A key can come from the trace. */
    enum column_type type;
    bool is_signed;
};

struct table {
    FILE *stream;
    enum table_format format;
    GArray *columns;
    struct aligned *aligned;
    json_object *fields; /* Not yet written. */
    GPtrArray *footnotes;
    bool has_begun, has_opening_note;
    bool has_mark[UCHAR_MAX + 1];
    uint64_t rows;

    /* The row being filled. */
    guint next_column, cells_written;
    enum style style;
    char mark;
};

static void clear_column(void *column)
{
    g_free(((struct column *)column)->escaped);
}

struct table *table_create(FILE *stream, enum table_format format)
{
    struct table *table = g_new0(struct table, 1);

    table->stream = stream;
    table->format = format;
    table->columns = g_array_new(FALSE, FALSE, sizeof(struct column));
    g_array_set_clear_func(table->columns, clear_column);
    table->aligned = aligned_create(stream);
    table->fields = json_object_new_object();
    table->footnotes = g_ptr_array_new_with_free_func(g_free);
    return table;
}

void table_destroy(struct table *table)
{
    g_array_unref(table->columns);
    aligned_destroy(table->aligned);
    json_object_put(table->fields);
    g_ptr_array_unref(table->footnotes);
    g_free(table);
}

static bool is_number(const struct column *column)
{
    return column->type > COLUMN_NAME && column->type != COLUMN_BOOLEAN;
}

/* Tabs are not escaped, so that source lines retain their indentation. */
static char *csv_field(const char *text)
{
    g_auto(GStrv) pieces = g_strsplit(text, "\t", -1);
    /* A spreadsheet would run a field that starts with one of these characters as a formula. */
    GString *field = g_string_new(*text && strchr("=+-@\t", *text) ? "'" : "");

    for (char **piece = pieces; *piece; piece++) {
        g_autofree char *printable = text_printable(*piece);

        g_string_append(g_string_append(field, piece == pieces ? "" : "\t"), printable);
    }
    if (strpbrk(text, ",\"")) {
        g_string_replace(field, "\"", "\"\"", 0);
        g_string_append_c(g_string_prepend_c(field, '"'), '"');
    }
    return g_string_free(field, FALSE);
}

/* For CSV and JSON. */
static char *format_data(const struct table *table, const char *text)
{
    g_autoptr(json_object) string = table->format == FORMAT_JSON ? text_json(text) : NULL;

    return string ? g_strdup(text_from_json(string)) : csv_field(text);
}

void table_column(struct table *table, const char *key, const char *title, unsigned type)
{
    struct column column = {format_is_for_people(table->format) ? title : key, NULL,
                            type & ~COLUMN_SIGNED, type & COLUMN_SIGNED};

    if (key && !format_is_for_people(table->format))
        column.escaped = format_data(table, key);
    g_array_append_val(table->columns, column);
    if (title && table->format == FORMAT_TABLE)
        aligned_add_column(table->aligned, title, is_number(&column), column.type == COLUMN_NAME);
}

static void write_fields(struct table *table, const char *before, const char *after)
{
    json_object_object_foreach(table->fields, key, value)
    {
        fprintf(table->stream, "%s\"%s\":%s%s", before, key, text_from_json(value), after);
    }
    json_object_put(table->fields);
    table->fields = json_object_new_object();
}

static void write_headings(const struct table *table)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) rule = g_string_new(NULL);

    for (guint i = 0; i < table->columns->len; i++) {
        const struct column *column = &g_array_index(table->columns, struct column, i);

        if (column->heading && table->format == FORMAT_CSV) {
            g_string_append_printf(line, "%s%s", line->len ? "," : "", column->escaped);
        } else if (column->heading) {
            g_string_append_printf(line, "| %s ", column->heading);
            g_string_append(rule, is_number(column) ? "|--:" : "|---");
        }
    }
    if (table->format == FORMAT_CSV)
        fprintf(table->stream, "%s\n", line->str);
    else
        fprintf(table->stream, "%s|\n%s|\n", line->str, rule->str);
}

static void begin_rows(struct table *table)
{
    if (table->has_begun)
        return;
    table->has_begun = true;
    if (table->has_opening_note)
        fputc('\n', table->stream);
    if (table->format == FORMAT_JSON) {
        fputc('{', table->stream);
        write_fields(table, "", ",\n");
        fputs("\"rows\":[", table->stream);
    } else if (table->format != FORMAT_TABLE) {
        write_headings(table);
    }
}

static const struct column *current_column(const struct table *table)
{
    return &g_array_index(table->columns, struct column, table->next_column);
}

static void end_cell(struct table *table)
{
    static const char *const row_ends[] = {
        [FORMAT_TABLE] = "", [FORMAT_CSV] = "\n", [FORMAT_JSON] = "}", [FORMAT_MARKDOWN] = "|\n"};

    table_decorate(table, STYLE_PLAIN, 0);
    if (++table->next_column < table->columns->len)
        return;
    fputs(row_ends[table->format], table->stream);
    table->next_column = table->cells_written = 0;
    table->rows++;
}

/* If this format leaves the column out, skips the cell and returns false. */
static bool begin_cell(struct table *table)
{
    begin_rows(table);
    if (current_column(table)->heading)
        return true;
    end_cell(table);
    return false;
}

/* `text` must already be escaped for the format. */
static void put_cell(struct table *table, const char *text)
{
    bool is_first = table->cells_written++ == 0;

    table->has_mark[(unsigned char)table->mark] = true;
    if (table->format == FORMAT_TABLE) {
        aligned_add_cell(table->aligned, g_strdup(text), table->style, table->mark);
    } else if (table->format == FORMAT_CSV) {
        fputs(is_first ? "" : ",", table->stream);
        fputs(text, table->stream);
    } else if (table->format == FORMAT_JSON) {
        const char *opening = table->rows ? ",\n{" : "\n{";

        fprintf(table->stream, "%s%s:%s", is_first ? opening : ",", current_column(table)->escaped,
                text);
    } else {
        g_autofree char *mark = text_markdown((char[]){table->mark, 0});

        fprintf(table->stream, "| %s%s ", text, mark);
    }
    end_cell(table);
}

static char *markdown_code(const char *text)
{
    g_autofree char *printable = text_printable(text);

    /* An empty name, a backtick or a bar would break a code span in a Markdown table. */
    if (!*printable || strpbrk(printable, "`|"))
        return text_markdown(text);
    return g_strdup_printf("`%s`", printable);
}

static char *format_text(const struct table *table, const char *text)
{
    if (table->format == FORMAT_TABLE)
        return text_printable(text);
    if (table->format == FORMAT_MARKDOWN)
        return current_column(table)->type == COLUMN_NAME ? markdown_code(text)
                                                          : text_markdown(text);
    return format_data(table, text);
}

void table_null(struct table *table)
{
    static const char *const nulls[] = {
        [FORMAT_TABLE] = "-", [FORMAT_CSV] = "", [FORMAT_JSON] = "null", [FORMAT_MARKDOWN] = "-"};

    /* A mark qualifies a value, and there is none. */
    table_decorate(table, table->mark ? STYLE_PLAIN : table->style, 0);
    if (begin_cell(table))
        put_cell(table, nulls[table->format]);
}

void table_text(struct table *table, const char *text)
{
    if (!text) {
        table_null(table);
    } else if (begin_cell(table)) {
        g_autofree char *formatted = format_text(table, text);

        put_cell(table, formatted);
    }
}

static void put_number(struct table *table, struct short_text number, bool is_positive)
{
    char text[sizeof number.text + 1];
    bool shows_sign = current_column(table)->is_signed && format_is_for_people(table->format);

    g_strlcpy(g_stpcpy(text, shows_sign && is_positive ? "+" : ""), number.text, sizeof text - 1);
    put_cell(table, text);
}

static struct short_text format_integer(enum column_type type, int64_t value, bool is_for_people)
{
    static const struct short_text booleans[2][2] = {{{"false"}, {"true"}}, {{"no"}, {"yes"}}};
    struct short_text digits;

    if (type == COLUMN_BOOLEAN)
        return booleans[is_for_people][value != 0];
    if (is_for_people && type == COLUMN_COUNT)
        return text_count(value);
    if (is_for_people && type == COLUMN_DURATION)
        return text_duration(value);
    if (is_for_people && type == COLUMN_SIZE)
        return text_size(value);
    snprintf(digits.text, sizeof digits.text, "%" PRId64, value);
    return digits;
}

void table_integer(struct table *table, int64_t value)
{
    bool is_for_people = format_is_for_people(table->format);

    if (begin_cell(table))
        put_number(table, format_integer(current_column(table)->type, value, is_for_people),
                   value > 0);
}

static struct short_text format_real(enum column_type type, double value, bool is_for_people)
{
    struct short_text digits;

    if (is_for_people && type == COLUMN_PERCENT)
        return text_percent(value);
    if (is_for_people && fabs(value) >= 999.5 && fabs(value) < 1e18)
        return text_count(llround(value));
    g_ascii_formatd(digits.text, sizeof digits.text, is_for_people ? "%.3g" : "%.9g", value);
    return digits;
}

void table_real(struct table *table, double value)
{
    bool is_for_people = format_is_for_people(table->format);

    if (!isfinite(value))
        table_null(table);
    else if (begin_cell(table))
        put_number(table, format_real(current_column(table)->type, value, is_for_people),
                   value > 0);
}

void table_decorate(struct table *table, enum style style, char mark)
{
    table->style = style;
    table->mark = mark;
}

void table_add_mark(struct table *table, char mark)
{
    table->has_mark[(unsigned char)mark] = true;
}

bool table_has_mark(const struct table *table, char mark)
{
    return table->has_mark[(unsigned char)mark];
}

static void write_note(const struct table *table, const char *note, bool is_first)
{
    g_autofree char *text =
        table->format == FORMAT_TABLE ? text_printable(note) : text_markdown(note);

    if (table->format == FORMAT_TABLE)
        text_wrap(table->stream, text, 0, text_columns(table->stream));
    else
        fprintf(table->stream, "%s%s\n", is_first ? "" : "\n", text);
}

void table_note(struct table *table, const char *format, ...)
{
    va_list arguments;

    if (!format_is_for_people(table->format))
        return;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (table->has_begun) {
        g_ptr_array_add(table->footnotes, g_steal_pointer(&note));
    } else {
        write_note(table, note, !table->has_opening_note);
        table->has_opening_note = true;
    }
}

void table_field(struct table *table, const char *key, json_object *value)
{
    json_object_object_add(table->fields, key, value);
}

void table_fields(struct table *table, json_object *object)
{
    json_object_iter field;

    json_object_object_foreachC(object, field)
        table_field(table, field.key, json_object_get(field.val));
    json_object_put(object);
}

static void put_json_cell(struct table *table, json_object *value)
{
    if (json_object_is_type(value, json_type_array)) {
        g_autoptr(GString) items = g_string_new(NULL);

        for (size_t i = 0; i < json_object_array_length(value); i++)
            g_string_append_printf(items, "%s%s", i ? " " : "",
                                   json_object_get_string(json_object_array_get_idx(value, i)));
        table_text(table, items->str);
    } else if (!value || json_object_is_type(value, json_type_string)) {
        table_text(table, json_object_get_string(value));
    } else if (json_object_is_type(value, json_type_object)) {
        table_text(table, text_from_json(value));
    } else {
        put_cell(table, text_from_json(value));
    }
}

void table_json(struct table *table, json_object *value)
{
    if (begin_cell(table)) {
        if (table->format == FORMAT_JSON)
            put_cell(table, text_from_json(value));
        else
            put_json_cell(table, value);
    }
    json_object_put(value);
}

void table_json_row(struct table *table, json_object *row)
{
    begin_rows(table);
    if (table->format == FORMAT_JSON)
        fprintf(table->stream, "%s\n%s", table->rows++ ? "," : "", text_from_json(row));
    for (guint i = 0; table->format != FORMAT_JSON && i < table->columns->len; i++) {
        if (begin_cell(table))
            put_json_cell(table, json_object_object_get(row, current_column(table)->heading));
    }
    json_object_put(row);
}

void table_columns_like(struct table *table, json_object *row)
{
    json_object_iter field;

    json_object_object_foreachC(row, field)
        table_column(table, g_intern_string(field.key), NULL, COLUMN_TEXT);
    json_object_put(row);
}

void table_finish(struct table *table)
{
    /* If a note was written and there are no rows, the column titles would add nothing. */
    if (!table->has_begun && table->has_opening_note)
        return;
    begin_rows(table);
    aligned_flush(table->aligned);
    if (table->format == FORMAT_JSON) {
        fputs("\n]", table->stream);
        write_fields(table, ",\n", "");
        fputs("}\n", table->stream);
    }
    if (table->footnotes->len > 0)
        fputc('\n', table->stream);
    for (guint i = 0; i < table->footnotes->len; i++)
        write_note(table, table->footnotes->pdata[i], i == 0);
}
