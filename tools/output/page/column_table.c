#include "output/page/column_table.h"

#include "output/bytes.h"
#include "output/text.h"
#include "output/values.h"

#include <printbuf.h>

/* The json-c serialiser of a column, whose user data is the text of its cells. */
static int write_column(json_object *column, struct printbuf *out, G_GNUC_UNUSED int level,
                        G_GNUC_UNUSED int flags)
{
    const GString *cells = json_object_get_userdata(column);

    printbuf_memappend(out, cells->str, (int)cells->len);
    return printbuf_strappend(out, "]");
}

static void free_column(G_GNUC_UNUSED json_object *column, void *cells)
{
    g_string_free(cells, true);
}

/* Returns the text of the column, ready for the next cell. A page has millions of cells, so they
 * are stored as JSON text rather than as json-c objects. */
static GString *begin_cell(json_object *table, const char *name)
{
    json_object *column = json_object_object_get(table, name);

    if (column)
        return g_string_append_c((GString *)json_object_get_userdata(column), ',');

    GString *cells = g_string_new("[");

    column = json_object_new_array();
    json_object_set_serializer(column, write_column, cells, free_column);
    json_object_object_add(table, name, column);
    return cells;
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
