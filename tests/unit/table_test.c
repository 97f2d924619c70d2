#include "output/table.h"
#include "output/text_shorten.h"

#include <math.h>
#include <string.h>

static char *write_table(enum table_format format, const char *name, int rows)
{
    char *text;
    size_t bytes;
    FILE *stream = open_memstream(&text, &bytes);
    g_autoptr(Table) table = table_create(stream, format);

    table_field(table, "first", json_object_new_int(1));
    table_column(table, "change_ns", "Change", COLUMN_DURATION | COLUMN_SIGNED);
    table_column(table, "share", "Share", COLUMN_PERCENT);
    table_column(table, "id", NULL, COLUMN_ID);
    table_column(table, "name", "Name", COLUMN_NAME);
    for (int i = 0; i < rows; i++) {
        table_decorate(table, STYLE_RED, i == 0 ? '~' : 0);
        table_integer(table, i == 0 ? 1500 : -20);
        table_real(table, i == 0 ? 0.25 : NAN);
        table_integer(table, i);
        table_text(table, name);
    }
    table_field(table, "last", json_object_new_int(2));
    table_finish(table);
    fclose(stream);
    return text;
}

static void check_table(enum table_format format, const char *name, int rows, const char *expected)
{
    g_autofree char *text = write_table(format, name, rows);

    g_assert_cmpstr(text, ==, expected);
}

static void people_get_aligned_units_and_no_control_characters(void)
{
    check_table(FORMAT_TABLE, "a\033[2J\xff\xe2\x80\xa8", 2,
                "  Change   Share  Name\n"
                "+1.50 us~  25.0%  a\\x1b[2J\\xff\\u2028\n"
                "  -20 ns       -  a\\x1b[2J\\xff\\u2028\n");
}

static void long_names_are_cut_by_display_width(void)
{
    g_autoptr(GString) name = g_string_new("start");

    for (int i = 0; i < 200; i++)
        g_string_append(name, "関");

    g_autofree char *text = write_table(FORMAT_TABLE, g_string_append(name, "end")->str, 6000);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    g_assert_cmpuint(g_strv_length(lines), ==, 6002);
    for (int i = 1; i <= 6000; i++) {
        g_assert_cmpint(text_width(lines[i]), <=, 100);
        g_assert_cmpint(text_width(lines[i]), >=, 99);
        g_assert_true(strstr(lines[i], "start") && g_str_has_suffix(lines[i], "end"));
    }
}

static void a_name_loses_its_namespaces_first(void)
{
    static const char name[] = "leveldb::(anonymous namespace)::BytewiseComparatorImpl::Compare";
    static const struct {
        const char *text;
        int width;
        const char *expected;
    } cases[] = {
        {name, 60, "...(anonymous namespace)::BytewiseComparatorImpl::Compare"},
        {name, 40, "...BytewiseComparatorImpl::Compare"},
        {name, 31, "BytewiseComparatorImpl::Compare"},
        {name, 23, "Bytewi...rImpl::Compare"},
        {"leveldb::DBImpl::BackgroundCompaction", 23, "...BackgroundCompaction"},
        {"std::reference_wrapper::reference_wrapper", 30, "reference...reference_wrapper"},
        {"  from leveldb::DBImpl::Write [3]", 30, "  from ...DBImpl::Write [3]"},
        {"leveldb::Table::Get(leveldb::Slice)", 30, "...Table::Get(leveldb::Slice)"},
        {"leveldb::Table::Get::{lambda#1}::operator()", 36, "Table::Get::{lambda#1}::operator()"},
        {"leveldb::Slice::operator std::string", 30, "...Slice::operator std::string"},
        {"a_long_name_without_any_scopes", 15, "a_lo...y_scopes"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *cut = text_shorten(cases[i].text, cases[i].width);

        g_assert_cmpstr(cut, ==, cases[i].expected);
        for (int width = 3; width < 70; width++) {
            g_autofree char *fitted = text_shorten(cases[i].text, width);

            g_assert_cmpint(text_width(fitted), <=, width);
        }
    }
}

static void names_that_would_look_alike_keep_what_differs(void)
{
    static const char *const pairs[][2] = {
        {"storage::reading::Iterator::Next", "...reading::...or::Next"},
        {"storage::writing::Iterator::Next", "...writing::...or::Next"},
        {"db::VersionSetFileNumberIterator::Seek", "...FileNumbe...or::Seek"},
        {"db::VersionSetLogNumberIterator::Seek", "...LogNumber...or::Seek"},
        {"storage::reading::Iterator::Next", "...reading::...or::Next"},
        {"storage::reading::Iterator::Prev", "...Iterator::Prev"},
    };
    g_autoptr(GPtrArray) texts = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        g_ptr_array_add(texts, (char *)pairs[i][0]);

    g_autoptr(Shortener) shortener = shortener_create();
    g_autoptr(GPtrArray) cut = shortener_fit(shortener, texts, 23);

    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        g_assert_cmpstr(cut->pdata[i], ==, pairs[i][1]);
}

static void no_two_rows_of_a_long_table_look_alike(void)
{
    enum { ROWS = 6000 };
    g_autofree char *text = NULL, *filler = g_strnfill(100, 'x');
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    size_t bytes;
    FILE *stream = open_memstream(&text, &bytes);
    g_autoptr(Table) table = table_create(stream, FORMAT_TABLE);

    table_column(table, "name", "Name", COLUMN_NAME);
    for (int i = 0; i < ROWS; i++) {
        g_autofree char *name =
            g_strdup_printf("a%d::%s::b%d::%s::Iterator::Next", i / 10, filler, i % 10, filler);

        table_text(table, name);
    }
    table_finish(table);
    fclose(stream);

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (int i = 1; i <= ROWS; i++) {
        g_assert_cmpint(text_width(lines[i]), <=, 100);
        g_assert_nonnull(strstr(lines[i], "Iterator::Next"));
        g_assert_true(g_hash_table_add(seen, lines[i]));
    }
}

static void csv_quotes_text_and_disarms_formulas(void)
{
    check_table(FORMAT_CSV, "=A(\"x\",1)", 2,
                "change_ns,share,id,name\n"
                "1500,0.25,0,\"'=A(\"\"x\"\",1)\"\n"
                "-20,,1,\"'=A(\"\"x\"\",1)\"\n");
}

static void json_is_valid_with_any_name_and_with_no_rows(void)
{
    check_table(FORMAT_JSON, "\"\xff", 1,
                "{\"first\":1,\n\"rows\":[\n"
                "{\"change_ns\":1500,\"share\":0.25,\"id\":0,\"name\":\"\\\"\xef\xbf\xbd\"}\n"
                "],\n\"last\":2}\n");
    check_table(FORMAT_JSON, "", 0, "{\"first\":1,\n\"last\":2,\n\"rows\":[\n]}\n");
}

static void a_name_cannot_leave_its_markdown_cell(void)
{
    check_table(FORMAT_MARKDOWN, "operator|<b>", 1,
                "| Change | Share | Name |\n|--:|--:|---|\n"
                "| +1.50 us\\~ | 25.0% | operator\\|\\<b\\> |\n");
}

/* The macro would keep a pointer into a temporary for too long, but a function's argument lasts. */
static void assert_text(const char *text, const char *expected)
{
    g_assert_cmpstr(text, ==, expected);
}

static void units_change_where_rounding_would_need_a_fourth_digit(void)
{
    assert_text(text_duration(999).text, "999 ns");
    assert_text(text_duration(999600).text, "1.00 ms");
    assert_text(text_duration(-99960).text, "-100 us");
    assert_text(text_duration(INT64_C(7200000000000)).text, "7200 s");
    assert_text(text_size(1536).text, "1.50 KB");
    assert_text(text_count(-123456).text, "-123,456");
    assert_text(text_count(INT64_MIN).text, "-9,223,372,036,854,775,808");
}

#define ADD(test) g_test_add_func("/table/" #test, test)

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    ADD(people_get_aligned_units_and_no_control_characters);
    ADD(long_names_are_cut_by_display_width);
    ADD(a_name_loses_its_namespaces_first);
    ADD(names_that_would_look_alike_keep_what_differs);
    ADD(no_two_rows_of_a_long_table_look_alike);
    ADD(csv_quotes_text_and_disarms_formulas);
    ADD(json_is_valid_with_any_name_and_with_no_rows);
    ADD(a_name_cannot_leave_its_markdown_cell);
    ADD(units_change_where_rounding_would_need_a_fourth_digit);
    return g_test_run();
}
