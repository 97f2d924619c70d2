#include "output/table.h"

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

static void units_change_where_rounding_would_need_a_fourth_digit(void)
{
    g_assert_cmpstr(text_duration(999).text, ==, "999 ns");
    g_assert_cmpstr(text_duration(999600).text, ==, "1.00 ms");
    g_assert_cmpstr(text_duration(-99960).text, ==, "-100 us");
    g_assert_cmpstr(text_duration(INT64_C(7200000000000)).text, ==, "7200 s");
    g_assert_cmpstr(text_size(1536).text, ==, "1.50 KB");
    g_assert_cmpstr(text_count(-123456).text, ==, "-123,456");
    g_assert_cmpstr(text_count(INT64_MIN).text, ==, "-9,223,372,036,854,775,808");
}

#define ADD(test) g_test_add_func("/table/" #test, test)

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    ADD(people_get_aligned_units_and_no_control_characters);
    ADD(long_names_are_cut_by_display_width);
    ADD(csv_quotes_text_and_disarms_formulas);
    ADD(json_is_valid_with_any_name_and_with_no_rows);
    ADD(a_name_cannot_leave_its_markdown_cell);
    ADD(units_change_where_rounding_would_need_a_fourth_digit);
    return g_test_run();
}
