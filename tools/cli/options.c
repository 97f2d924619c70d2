#include "cli/options.h"

#include "cli/command.h"
#include "trace/trace.h"

#include <math.h>
#include <string.h>

const char *const table_format_names[] = {"table", "csv", "json", NULL};
const char *const table_format_names_with_markdown[] = {"table", "csv", "json", "markdown", NULL};

static char *list_choices(const char *const *choices)
{
    GString *list = g_string_new(choices[0]);

    for (const char *const *choice = choices + 1; *choice; choice++)
        g_string_append_printf(list, "%s%s", choice[1] ? ", " : " or ", *choice);
    return g_string_free(list, FALSE);
}

char *option_describe(const struct cli_option *option)
{
    g_autofree char *choices = option->type == OPTION_CHOICE ? list_choices(option->choices) : NULL;

    return choices ? g_strdup_printf("%s: %s", option->help, choices) : g_strdup(option->help);
}

/* Returns what follows the number, or NULL if there is none. */
static const char *take_number(const char *text, double *number)
{
    char *rest;

    *number = g_ascii_strtod(text, &rest);
    if (rest == text || !isfinite(*number) || *number < 0)
        return NULL;
    return rest + strspn(rest, " ");
}

static bool parse_number(const char *text, double *number)
{
    const char *rest = take_number(text, number);

    return rest && (*rest == '\0' || g_str_equal(rest, "%"));
}

static bool parse_duration(const char *text, int64_t *ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"", 0},    {"ns", 1},   {"us", 1e3},   {"µs", 1e3},  {"ms", 1e6},
                 {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    double number;
    const char *unit = take_number(text, &number);

    for (size_t i = 0; unit && i < G_N_ELEMENTS(units); i++) {
        if (g_str_equal(unit, units[i].name) && (*unit || number == 0)) {
            *ns = llround(MIN(number * units[i].ns, 0x1p62));
            return true;
        }
    }
    return false;
}

static bool parse_count(const char *text, int *count)
{
    guint64 number;

    if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &number, NULL))
        return false;
    *count = (int)number;
    return true;
}

static bool parse_choice(const char *text, const char *const *choices, int *index)
{
    for (*index = 0; choices[*index]; ++*index) {
        if (g_str_equal(text, choices[*index]))
            return true;
    }
    return false;
}

static void append_to_list(const char *text, char ***list)
{
    guint length = *list ? g_strv_length(*list) : 0;

    *list = g_renew(char *, *list, length + 2);
    (*list)[length] = g_strdup(text);
    (*list)[length + 1] = NULL;
}

/* Returns NULL, or what the text should have been. */
static char *store(const struct cli_option *option, const char *text)
{
    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)option->value = true;
        return NULL;
    case OPTION_TEXT:
    case OPTION_FILE:
        *(char **)option->value = g_strdup(text);
        return *text ? NULL : g_strdup(option->argument);
    case OPTION_LIST:
        append_to_list(text, option->value);
        return *text ? NULL : g_strdup(option->argument);
    case OPTION_COUNT:
        return parse_count(text, option->value) ? NULL : g_strdup("a whole number, 0 or more");
    case OPTION_NUMBER:
        return parse_number(text, option->value) ? NULL : g_strdup("a number, 0 or more");
    case OPTION_DURATION:
        return parse_duration(text, option->value)
                   ? NULL
                   : g_strdup("a time with its unit, such as 1.5s, 20ms or 3us");
    case OPTION_CHOICE:
        return parse_choice(text, option->choices, option->value) ? NULL
                                                                  : list_choices(option->choices);
    }
    g_assert_not_reached();
}

static gboolean take_option(const char *spelling, const char *text, void *options, GError **error)
{
    const struct cli_option *option = options;

    while (spelling[1] == '-' ? !g_str_equal(spelling + 2, option->name)
                              : spelling[1] != option->letter)
        option++;

    g_autofree char *wanted = store(option, text);

    if (wanted)
        cli_misuse(error, "%s takes %s, not '%s'", spelling, wanted, text);
    return !wanted;
}

char **options_parse(const struct cli_option *options, char **words, bool stop_at_argument,
                     GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    GOptionGroup *group = g_option_group_new("", "", "", (void *)options, NULL);
    g_auto(GStrv) unparsed = g_strdupv(words);
    char **arguments = NULL;
    const GOptionEntry rest[] = {{.long_name = G_OPTION_REMAINING,
                                  .arg = G_OPTION_ARG_FILENAME_ARRAY,
                                  .arg_data = &arguments},
                                 {0}};

    for (const struct cli_option *option = options; option && option->name; option++) {
        /* As file names, values stay the bytes that they are, whatever the locale. */
        int flags = option->type == OPTION_FLAG ? G_OPTION_FLAG_NO_ARG : G_OPTION_FLAG_FILENAME;
        const GOptionEntry entry[] = {
            {option->name, option->letter, flags, G_OPTION_ARG_CALLBACK, take_option, NULL, NULL},
            {0}};

        g_option_group_add_entries(group, entry);
    }
    g_option_group_add_entries(group, rest);
    g_option_context_set_main_group(context, group);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_strict_posix(context, stop_at_argument);
    if (g_option_context_parse_strv(context, &unparsed, error))
        return arguments ? arguments : g_new0(char *, 1);
    (*error)->domain = DWELL_ERROR;
    (*error)->code = DWELL_ERROR_USAGE;
    (*error)->message[0] = g_ascii_tolower((*error)->message[0]);
    return NULL;
}
