#include "output/page/column_table.h"

#include "output/bytes.h"
#include "output/text.h"
#include "output/values.h"

#include <printbuf.h>

/* The user data of a column, and of its table if it got the latest cell. A page has millions of
 * cells, so they are stored as JSON text rather than as json-c objects. */
struct column {
    GString *cells;
    struct column *next; /* The column that came after it the last time, which saves a look-up. */
    char name[];
};

static int write_column(json_object *array, struct printbuf *out, G_GNUC_UNUSED int level,
                        G_GNUC_UNUSED int flags)
{
    const struct column *column = json_object_get_userdata(array);

    printbuf_memappend(out, column->cells->str, (int)column->cells->len);
    return printbuf_strappend(out, "]");
}

static void free_column(G_GNUC_UNUSED json_object *array, void *column)
{
    g_string_free(((struct column *)column)->cells, true);
    g_free(column);
}

static struct column *find_column(json_object *table, const char *name)
{
    json_object *array = json_object_object_get(table, name);

    if (array)
        return json_object_get_userdata(array);

    struct column *column = g_malloc0(sizeof *column + strlen(name) + 1);

    column->cells = g_string_new(NULL);
    g_stpcpy(column->name, name);
    array = json_object_new_array();
    json_object_set_serializer(array, write_column, column, free_column);
    json_object_object_add(table, name, array);
    return column;
}

/* Returns the text of the column, ready for the next cell. */
static GString *begin_cell(json_object *table, const char *name)
{
    struct column *last = json_object_get_userdata(table), *column = last ? last->next : NULL;

    if (!column || strcmp(column->name, name) != 0)
        column = find_column(table, name);
    if (last)
        last->next = column;
    json_object_set_userdata(table, column, NULL);
    bytes_add(column->cells, column->cells->len == 0 ? "[" : ",", 1);
    return column->cells;
}

void put_json(json_object *table, const char *column, json_object *cell)
{
    bytes_add_text(begin_cell(table, column), text_from_json(cell));
    json_object_put(cell);
}

void put_integer(json_object *table, const char *column, int64_t cell)
{
    GString *cells = begin_cell(table, column);

    if (cell < 0)
        bytes_add_text(cells, "-");
    bytes_add_number(cells, cell < 0 ? -(uint64_t)cell : (uint64_t)cell);
}

void put_text(json_object *table, const char *column, const char *cell)
{
    g_autofree char *printable = cell ? text_printable(cell) : NULL;

    put_json(table, column, text_json(printable));
}

void put_values(json_object *table, const struct trace *trace, struct values values)
{
    if (!trace->has_values)
        return;

    g_autoptr(GString) text = g_string_new(NULL);

    values_append_text(text, values);
    put_text(table, "values", text->str);
}
