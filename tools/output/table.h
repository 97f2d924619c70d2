/* Typed columns, described once and written for people or for programs.
 *
 *     g_autoptr(Table) table = table_create(stream, format);
 *     table_column(table, "calls", "Calls", COLUMN_COUNT);
 *     table_column(table, "name", "Function", COLUMN_NAME);
 *     for (...) {
 *         table_integer(table, calls);
 *         table_text(table, name);
 *     }
 *     table_finish(table);
 *
 * Every row gives one cell to every column, in order, whatever the format. Rows are streamed: the
 * aligned format holds back only the first few thousand, to choose its widths. JSON is one object,
 * with the fields and "rows". Any text is safe to pass, and is copied. */
#pragma once

#include "output/json_values.h"
#include "output/text.h"

enum table_format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_MARKDOWN };

enum column_type {
    /* Filled by table_text(): */
    COLUMN_TEXT, /* Never cut. */
    COLUMN_NAME, /* Cut when the table is too wide; code in Markdown. Leading spaces are kept. */
    /* By table_integer(): */
    COLUMN_ID, /* Plain digits. */
    COLUMN_COUNT,
    COLUMN_DURATION, /* Nanoseconds. */
    COLUMN_SIZE,     /* Bytes. */
    COLUMN_BOOLEAN,
    /* By table_real(), where NaN and infinity are null: */
    COLUMN_PERCENT, /* A fraction, and written as one for programs. */
    COLUMN_REAL,

    COLUMN_SIGNED = 1 << 8, /* A flag for changes: people see a + on positive numbers. */
};

typedef struct table Table;

struct table *table_create(FILE *stream, enum table_format format);
/* Writes whatever is still buffered. Check the stream for write errors afterwards. */
void table_finish(struct table *table);
void table_destroy(struct table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_destroy)

static inline bool format_is_for_people(enum table_format format)
{
    return format == FORMAT_TABLE || format == FORMAT_MARKDOWN;
}

/* CSV and JSON have the columns with a `key`; the other formats have those with a `title`. Neither
 * string is copied. */
void table_column(struct table *table, const char *key, const char *title, unsigned type);

void table_text(struct table *table, const char *text); /* NULL is null. */
void table_integer(struct table *table, int64_t value);
void table_real(struct table *table, double value);
/* Any value, which may be NULL, in a column of any type. It frees `value`. */
void table_json(struct table *table, json_object *value);
void table_null(struct table *table);
/* For people, the next cell gets this style, and `mark` after it unless that is 0. */
void table_decorate(struct table *table, enum style style, char mark);
bool table_has_mark(const struct table *table, char mark);
/* Makes that true of a mark that follows no cell. */
void table_add_mark(struct table *table, char mark);

/* A paragraph for people: above the table before the first row, and below it afterwards. */
void table_note(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Adds a top-level field to the JSON, at any time before table_finish(). The table takes ownership
 * of `value`, whatever its format. */
void table_field(struct table *table, const char *key, json_object *value);
/* Adds each field of `object` in that way, and frees `object`. */
void table_fields(struct table *table, json_object *object);
/* Writes a whole row of CSV or JSON, in place of its cells, and frees `row`. CSV has the fields
 * that its columns name, and joins the items of a list with spaces. */
void table_json_row(struct table *table, json_object *row);
/* Adds a column for each field of `row`, and frees `row`. */
void table_columns_like(struct table *table, json_object *row);
