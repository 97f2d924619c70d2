#include "output/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_COLUMNS = 100 };

/* Formats `amount` with three significant digits. Each of `units` is `step` times the previous. */
static struct short_text scale(int64_t amount, const char *const *units, double step)
{
    struct short_text result;
    double value = (double)amount;
    int unit = 0, decimals = 0;

    for (; fabs(value) >= 999.5 && units[unit + 1]; unit++)
        value /= step;
    if (unit > 0)
        decimals = (fabs(value) < 9.995) + (fabs(value) < 99.95);
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value, units[unit]);
    return result;
}

struct short_text text_duration(int64_t ns)
{
    return scale(ns, (const char *const[]){"ns", "us", "ms", "s", NULL}, 1000);
}

struct short_text text_size(int64_t bytes)
{
    return scale(bytes, (const char *const[]){"B", "KB", "MB", "GB", "TB", NULL}, 1024);
}

struct short_text text_count(int64_t count)
{
    struct short_text result = {0};
    char digits[24], *out = result.text;
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);

    for (int i = 0; i < length; i++) {
        if (i > 0 && digits[i - 1] != '-' && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}

struct short_text text_calls(uint64_t count)
{
    struct short_text result = text_count((int64_t)count);

    g_strlcat(result.text, count == 1 ? " call" : " calls", sizeof result.text);
    return result;
}

struct short_text text_percent(double fraction)
{
    struct short_text result;

    snprintf(result.text, sizeof result.text, "%.*f%%", fabs(fraction) < 9.9995, fraction * 100);
    return result;
}

char *text_quantity(int64_t count, const char *singular, const char *plural)
{
    return g_strdup_printf("%s %s", text_count(count).text, count == 1 ? singular : plural);
}

void text_list_add(GPtrArray *texts, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(texts, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* Line and paragraph separators, and the controls of bidirectional text. */
static bool changes_layout(gunichar character)
{
    return (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static bool is_noncharacter(gunichar character)
{
    return (character & 0xfffe) == 0xfffe || (character >= 0xfdd0 && character <= 0xfdef);
}

bool text_can_show(gunichar character)
{
    return g_unichar_validate(character) && !g_unichar_iscntrl(character) &&
           !changes_layout(character) && !is_noncharacter(character);
}

bool text_is_printable(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    while (*text && text_can_show(g_utf8_get_char_validated(text, -1)))
        text = g_utf8_next_char(text);
    return *text == '\0';
}

char *text_printable(const char *text)
{
    if (text_is_printable(text))
        return g_strdup(text);

    GString *result = g_string_new(NULL);

    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);

        if (!g_unichar_validate(character) || character < ' ' || character == 0x7f) {
            g_string_append_printf(result, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        if (text_can_show(character))
            g_string_append_unichar(result, character);
        else
            g_string_append_printf(result, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
        text = g_utf8_next_char(text);
    }
    return g_string_free(result, FALSE);
}

int text_first_width(const char *text)
{
    if ((unsigned char)*text < 0x80)
        return 1;

    gunichar character = g_utf8_get_char(text);

    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

int text_width(const char *printable)
{
    int width = 0;

    for (; *printable; printable = g_utf8_next_char(printable))
        width += text_first_width(printable);
    return width;
}

char *text_expand_tabs(const char *line)
{
    enum { TAB_WIDTH = 8 };
    GString *expanded = g_string_new(NULL);

    for (; *line; line++) {
        if (*line == '\t')
            g_string_append_printf(expanded, "%*s", TAB_WIDTH - (int)(expanded->len % TAB_WIDTH),
                                   "");
        else
            g_string_append_c(expanded, *line);
    }
    return g_string_free(expanded, false);
}

char *text_markdown(const char *text)
{
    g_autofree char *printable = text_printable(text);
    GString *result = g_string_new(NULL);

    for (const char *next = printable; *next; next++) {
        if (strchr("\\`*_[]<>|&~#$@", *next))
            g_string_append_c(result, '\\');
        g_string_append_c(result, *next);
    }
    return g_string_free(result, FALSE);
}

char *text_shell_word(const char *text)
{
    GString *word;

    if (*text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_:./+-")])
        return g_strdup(text);
    if (text_is_printable(text))
        return g_shell_quote(text);
    word = g_string_new("$'");
    for (; *text; text++) {
        if (g_ascii_isprint(*text) && !strchr("\\'!", *text))
            g_string_append_c(word, *text);
        else
            g_string_append_printf(word, "\\%03o", (unsigned char)*text);
    }
    return g_string_free(g_string_append_c(word, '\''), false);
}

bool text_is_near(const char *typed, const char *name, int typos)
{
    for (; *typed && *typed == *name; typed++)
        name++;
    if (!*typed || !*name)
        return strlen(typed) + strlen(name) <= (size_t)typos;
    if (typos-- == 0)
        return false;
    return text_is_near(typed + 1, name, typos) || text_is_near(typed, name + 1, typos) ||
           text_is_near(typed + 1, name + 1, typos) ||
           (typed[0] == name[1] && typed[1] == name[0] && text_is_near(typed + 2, name + 2, typos));
}

int text_columns(FILE *stream)
{
    struct winsize size;

    if (ioctl(fileno(stream), TIOCGWINSZ, &size) < 0 || size.ws_col == 0)
        return DEFAULT_COLUMNS;
    return size.ws_col;
}

bool text_wants_colour(FILE *stream)
{
    const char *refusal = g_getenv("NO_COLOR");

    return isatty(fileno(stream)) && !(refusal && *refusal) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

const char *text_style(enum style style)
{
    static const char *const sequences[] = {
        [STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",
        [STYLE_RED] = "\033[31m",  [STYLE_GREEN] = "\033[32m", [STYLE_YELLOW] = "\033[33m",
    };

    return sequences[style];
}

void text_wrap(FILE *stream, const char *printable, int indent, int width)
{
    g_auto(GStrv) words = g_strsplit(printable, " ", -1);
    int column = indent;

    for (char **word = words; *word; word++) {
        if (column > indent && column + 1 + text_width(*word) > width) {
            fprintf(stream, "\n%*s", indent, "");
            column = indent;
        } else if (word != words) {
            column += fprintf(stream, " ");
        }
        fputs(*word, stream);
        column += text_width(*word);
    }
    fputc('\n', stream);
}
