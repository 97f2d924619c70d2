#include "output/locks_table.h"

#include "output/cells.h"
#include "output/profile_json.h"

#include <inttypes.h>

enum { SHARES_SHOWN = 3 };

static const char *const kind_names[] = {"mutex", "rwlock", "condition"};

const char *lock_function_name(struct trace *trace, uint32_t function)
{
    return function == FUNCTION_ROOT ? "(unknown)"
                                     : function_name(trace, trace_function(trace, function));
}

static char *describe_first_wait(struct trace *trace, const struct lock_row *row)
{
    const char *function = lock_function_name(trace, row->first_wait.function);
    struct source_line line = row->first_wait.line;
    g_autofree char *file = line.file ? g_path_get_basename(line.file) : NULL;

    return file ? g_strdup_printf("%s (%s:%d)", function, file, line.line) : g_strdup(function);
}

char *lock_row_name(struct trace *trace, const struct lock_row *row)
{
    g_autofree char *place = row->variable ? NULL : describe_first_wait(trace, row);

    return place ? g_strdup_printf("%s first waited for in %s", kind_names[row->kind], place)
                 : g_strdup(row->variable);
}

static char *describe_address(const struct lock_row *row)
{
    return row->variable ? NULL : g_strdup_printf("0x%" PRIx64, row->address);
}

static guint count_shown(const GPtrArray *rows, guint limit)
{
    return limit == 0 ? rows->len : MIN(limit, rows->len);
}

static void add_shares_json(json_object *object, const char *key, struct trace *trace,
                            const GArray *shares)
{
    json_object *list = json_add_list(object, key);

    for (guint i = 0; i < shares->len; i++) {
        const struct lock_share *share = &g_array_index(shares, struct lock_share, i);
        json_object *item = json_object_new_object();

        json_add_text(item, "name", lock_function_name(trace, share->function));
        json_add_integer(item, "wait_ns", share->wait_ns);
        if (share->waits > 0)
            json_add_integer(item, "waits", (int64_t)share->waits);
        json_object_array_add(list, item);
    }
}

static const char *largest_share(struct trace *trace, const GArray *shares)
{
    return shares->len > 0
               ? lock_function_name(trace, g_array_index(shares, struct lock_share, 0).function)
               : NULL;
}

static json_object *row_json(struct trace *trace, const struct lock_row *row,
                             enum table_format format)
{
    bool is_condition = row->kind == LOCK_CONDITION && format == FORMAT_JSON;
    g_autofree char *name = lock_row_name(trace, row);
    g_autofree char *address = describe_address(row);
    json_object *object = json_object_new_object();

    json_add_text(object, is_condition ? "condition" : "lock", name);
    json_add_text(object, "kind", kind_names[row->kind]);
    json_add_integer(object, is_condition ? "waits" : "contended", row->durations->len);
    json_add_integer(object, "wait_ns", row->wait_ns);
    for (int i = 0; i < PERCENTILE_COUNT; i++)
        json_add_integer(object, percentiles[i].key,
                         lock_row_percentile_ns(row, percentiles[i].fraction));
    json_add_integer(object, "timed_out", (int64_t)row->timed_out);
    json_add_integer(object, "unfinished", (int64_t)row->unfinished);
    json_add_text(object, "address", address);
    json_add_optional(object, "process", row->process->facts.pid, !row->variable);
    if (format == FORMAT_CSV) {
        json_add_text(object, "waiter", largest_share(trace, row->waiters));
        json_add_text(object, "holder", largest_share(trace, row->holders));
        return object;
    }
    add_shares_json(object, "waiters", trace, row->waiters);
    if (!is_condition)
        add_shares_json(object, "holders", trace, row->holders);
    return object;
}

static void write_json(struct table *table, const struct locks *locks, guint limit)
{
    json_object *conditions = json_object_new_array();

    table_fields(table, summary_json(locks->trace, &locks->waits.summary));
    for (guint i = 0; i < count_shown(locks->conditions, limit); i++)
        json_object_array_add(conditions,
                              row_json(locks->trace, locks->conditions->pdata[i], FORMAT_JSON));
    table_field(table, "conditions", conditions);
    for (guint i = 0; i < count_shown(locks->rows, limit); i++)
        table_json_row(table, row_json(locks->trace, locks->rows->pdata[i], FORMAT_JSON));
}

static void write_csv(struct table *table, const struct locks *locks, guint limit)
{
    static const char *const keys[] = {"timed_out", "unfinished", "address",
                                       "process",   "waiter",     "holder"};

    table_column(table, "lock", NULL, COLUMN_TEXT);
    table_column(table, "kind", NULL, COLUMN_TEXT);
    table_column(table, "contended", NULL, COLUMN_COUNT);
    table_column(table, "wait_ns", NULL, COLUMN_DURATION);
    for (int i = 0; i < PERCENTILE_COUNT; i++)
        table_column(table, percentiles[i].key, NULL, COLUMN_DURATION);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        table_column(table, keys[i], NULL, COLUMN_TEXT);
    for (guint i = 0; i < count_shown(locks->rows, limit); i++)
        table_json_row(table, row_json(locks->trace, locks->rows->pdata[i], FORMAT_CSV));
    for (guint i = 0; i < count_shown(locks->conditions, limit); i++)
        table_json_row(table, row_json(locks->trace, locks->conditions->pdata[i], FORMAT_CSV));
}

static const struct {
    const char *title;
    double fraction;
} shown_percentiles[] = {{"Median", 0.5}, {"p99", 0.99}, {"Max", 1}};

static void write_detail(struct table *table, struct lock_share share, const char *role,
                         const char *text)
{
    if (share.wait_ns > 0)
        table_integer(table, share.wait_ns);
    else
        cells_blank(table, 1);
    if (share.waits > 0)
        table_integer(table, (int64_t)share.waits);
    else
        cells_blank(table, 1);
    cells_blank(table, G_N_ELEMENTS(shown_percentiles));
    table_text(table, role);
    table_text(table, text);
}

static void write_shares(struct table *table, struct trace *trace, const char *role,
                         const GArray *shares)
{
    guint shown = shares->len > SHARES_SHOWN + 1 ? SHARES_SHOWN : shares->len;
    g_autofree char *others = g_strdup_printf("%u other functions", shares->len - shown);
    struct lock_share rest = {0};

    for (guint i = 0; i < shares->len; i++) {
        struct lock_share share = g_array_index(shares, struct lock_share, i);

        if (i < shown) {
            write_detail(table, share, role, lock_function_name(trace, share.function));
        } else {
            rest.wait_ns += share.wait_ns;
            rest.waits += share.waits;
        }
    }
    if (shown < shares->len)
        write_detail(table, rest, role, others);
}

static void write_row(struct table *table, struct trace *trace, const struct lock_row *row)
{
    g_autofree char *address = describe_address(row);
    g_autofree char *place = address ? describe_first_wait(trace, row) : NULL;

    table_integer(table, row->wait_ns);
    table_integer(table, row->durations->len);
    for (size_t i = 0; i < G_N_ELEMENTS(shown_percentiles); i++)
        table_integer(table, lock_row_percentile_ns(row, shown_percentiles[i].fraction));
    table_text(table, kind_names[row->kind]);
    table_decorate(table, STYLE_BOLD, 0);
    table_text(table, address ? address : row->variable);
    if (place)
        write_detail(table, (struct lock_share){0}, "  first wait", place);
    write_shares(table, trace, "  waiter", row->waiters);
    write_shares(table, trace, "  holder", row->holders);
    if (row->timed_out > 0)
        write_detail(table, (struct lock_share){.waits = row->timed_out}, "  timed out", "");
    if (row->unfinished > 0)
        write_detail(table, (struct lock_share){.waits = row->unfinished}, "  unfinished", "");
}

static void write_rows(FILE *stream, enum table_format format, struct trace *trace,
                       const GPtrArray *rows, guint limit)
{
    bool are_conditions = ((const struct lock_row *)rows->pdata[0])->kind == LOCK_CONDITION;
    g_autoptr(Table) table = table_create(stream, format);

    if (are_conditions)
        table_note(table, "Waiting on a condition, which is not contention:");
    table_column(table, NULL, "Wait", COLUMN_DURATION);
    table_column(table, NULL, are_conditions ? "Waits" : "Contended", COLUMN_COUNT);
    for (size_t i = 0; i < G_N_ELEMENTS(shown_percentiles); i++)
        table_column(table, NULL, shown_percentiles[i].title, COLUMN_DURATION);
    table_column(table, NULL, "What", COLUMN_TEXT);
    table_column(table, NULL, "Name", COLUMN_NAME);
    for (guint i = 0; i < count_shown(rows, limit); i++)
        write_row(table, trace, rows->pdata[i]);
    if (count_shown(rows, limit) < rows->len)
        table_note(table, "And %s more; --limit 0 shows all.", text_count(rows->len - limit).text);
    table_finish(table);
}

static void write_without_rows(FILE *stream, const GArray *waits)
{
    int64_t count = 0;

    for (guint i = 0; i < waits->len; i++)
        count += g_array_index(waits, struct lock_wait, i).kind != LOCK_CONDITION;

    g_autofree char *all = text_quantity(count, "wait", "waits");

    if (count > 0)
        fprintf(stream, "The filters leave no wait for a lock. The whole trace has %s.\n", all);
    else
        fputs("No lock was contended.\n", stream);
}

void locks_write(FILE *stream, enum table_format format, const struct locks *locks, guint limit)
{
    if (!format_is_for_people(format)) {
        g_autoptr(Table) table = table_create(stream, format);

        (format == FORMAT_JSON ? write_json : write_csv)(table, locks, limit);
        table_finish(table);
        return;
    }
    fputc('\n', stream);
    if (locks->rows->len > 0)
        write_rows(stream, format, locks->trace, locks->rows, limit);
    else
        write_without_rows(stream, locks->waits.waits);
    if (locks->conditions->len > 0) {
        fputc('\n', stream);
        write_rows(stream, format, locks->trace, locks->conditions, limit);
    }
}
