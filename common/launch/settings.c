#include "common/launch/settings.h"

#include <string.h>

const char *const dwell_setting_variables[DWELL_SETTING_COUNT] = {
#define VARIABLE(id, ...) "DWELL_" #id,
    DWELL_SETTINGS(VARIABLE)
#undef VARIABLE
};

const char *const dwell_clock_names[] = {"auto", "exact", "wall", "none", NULL};

int dwell_parse_clock(const char *text)
{
    for (int i = 0; dwell_clock_names[i]; i++) {
        if (strcmp(text, dwell_clock_names[i]) == 0)
            return i;
    }
    return -1;
}

/* Not strtod(), which depends on the host's locale and can change its errno. */
static const char *take_number(const char *text, double *number)
{
    double weight = 1;

    for (*number = 0; *text >= '0' && *text <= '9'; text++)
        *number = *number * 10 + (*text - '0');
    if (*text != '.')
        return text;
    for (text++; *text >= '0' && *text <= '9'; text++) {
        weight /= 10;
        *number += weight * (*text - '0');
    }
    return text;
}

bool dwell_parse_size(const char *text, uint64_t *bytes)
{
    static const char units[] = "KkMmGgTt";
    double number;
    const char *rest = take_number(text, &number);
    const char *unit = *rest ? strchr(units, *rest) : NULL;

    if (unit) {
        number *= (double)(UINT64_C(1024) << (unit - units) / 2 * 10);
        rest += rest[1] == 'i' ? 2 : 1;
    }
    if (*rest == 'B' || *rest == 'b')
        rest++;
    if (*rest || number < 1 || number > 0x1p60)
        return false;
    *bytes = (uint64_t)number;
    return true;
}

bool dwell_parse_percent(const char *text, uint32_t *hundredths)
{
    uint64_t value = 0;
    bool has_digit = false;

    for (; *text >= '0' && *text <= '9'; text++, has_digit = true)
        value = value < UINT32_MAX ? value * 10 + (uint64_t)(*text - '0') * 100 : value;
    if (*text == '.') {
        for (uint64_t weight = 10; *++text >= '0' && *text <= '9'; weight /= 10, has_digit = true)
            value += weight * (uint64_t)(*text - '0');
    }
    if (!has_digit || text[*text == '%'])
        return false;
    *hundredths = value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
    return true;
}

bool dwell_apply_time_unit(double number, const char *unit, uint64_t *ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"", 0},    {"ns", 1},   {"us", 1e3},   {"µs", 1e3},  {"ms", 1e6},
                 {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};

    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (strcmp(unit, units[i].name) == 0 && (*unit || number == 0)) {
            number = number * units[i].ns + 0.5;
            *ns = (uint64_t)(number < 0x1p62 ? number : 0x1p62);
            return true;
        }
    }
    return false;
}

bool dwell_parse_duration(const char *text, uint64_t *ns)
{
    double number;
    const char *unit = take_number(text, &number);

    return unit > text + (*text == '.') && dwell_apply_time_unit(number, unit, ns);
}

bool dwell_parse_count(const char *text, uint32_t *count)
{
    double number;

    if (*take_number(text, &number) || strchr(text, '.') || number < 1 || number > UINT32_MAX)
        return false;
    *count = (uint32_t)number;
    return true;
}

const char *dwell_find_variable(char *const *environment, const char *name)
{
    size_t length = strlen(name);

    for (; environment && *environment; environment++) {
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    }
    return NULL;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

void dwell_split_patterns(const char *text, size_t bytes,
                          void (*take)(const char *pattern, size_t bytes, void *data), void *data)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const char *end = text + bytes;

    if (bytes >= 3 && memcmp(text, byte_order_mark, 3) == 0)
        text += 3;
    for (const char *next; text < end; text = next + 1) {
        const char *stop = text;

        for (next = text; next < end && *next != '\n' && *next != '\r';)
            next++;
        /* A lambda's name has a '#' too, but never after a blank. */
        while (stop < next && !(*stop == '#' && (stop == text || is_blank(stop[-1]))))
            stop++;
        while (text < stop && is_blank(*text))
            text++;
        while (stop > text && is_blank(stop[-1]))
            stop--;
        if (stop > text)
            take(text, (size_t)(stop - text), data);
    }
}
