#include "cli/options.h"

#include "cli/messages.h"
#include "common/launch/settings.h"
#include "trace/trace.h"

#include <getopt.h>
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
    double number;
    const char *unit = take_number(text, &number);

    return unit && dwell_apply_time_unit(number, unit, (uint64_t *)ns);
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

/* Stores the option's value and returns NULL, or returns a description of what `text` should be. */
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

/* getopt_long() returns an option's letter. For an option with no letter, it returns this number
 * plus the option's index. */
enum { FIRST_UNLETTERED = 256 };

static int option_code(const struct cli_option *options, const struct cli_option *option)
{
    return option->letter ? option->letter : FIRST_UNLETTERED + (int)(option - options);
}

static bool take_option(const struct cli_option *options, int code, bool is_long, GError **error)
{
    const struct cli_option *option = options;

    while (option_code(options, option) != code)
        option++;

    g_autofree char *wanted = store(option, optarg);

    if (wanted && is_long)
        cli_misuse(error, "--%s takes %s, not '%s'", option->name, wanted, optarg);
    else if (wanted)
        cli_misuse(error, "-%c takes %s, not '%s'", option->letter, wanted, optarg);
    return !wanted;
}

/* Lists the options that `word` could abbreviate, or returns NULL if there are fewer than two. */
static char *list_meanings(const struct cli_option *options, const char *word)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *start = g_strndup(word + 2, strcspn(word + 2, "="));

    for (const struct cli_option *option = options; option->name; option++) {
        if (g_str_has_prefix(option->name, start))
            g_ptr_array_add(names, g_strconcat("--", option->name, NULL));
    }
    if (names->len < 2)
        return NULL;
    g_ptr_array_add(names, NULL);
    return list_choices((const char *const *)names->pdata);
}

static void explain_misuse(const struct cli_option *options, int code, const char *word,
                           GError **error)
{
    bool is_long = g_str_has_prefix(word, "--");
    g_autofree char *meanings = is_long ? list_meanings(options, word) : NULL;

    if (code == ':')
        cli_misuse(error, "missing argument for %s", word);
    else if (optopt != 0 && is_long && strchr(word, '='))
        cli_misuse(error, "%.*s takes no value", (int)strcspn(word, "="), word);
    else if (optopt != 0)
        cli_misuse(error, "unknown option -%c", optopt);
    else if (meanings)
        cli_misuse(error, "%s could be %s", word, meanings);
    else
        cli_misuse(error, "unknown option %s", word);
}

char **options_parse(const struct cli_option *options, char **words, bool stop_at_argument,
                     GError **error)
{
    g_autoptr(GArray) names = g_array_new(TRUE, TRUE, sizeof(struct option));
    g_autoptr(GString) letters = g_string_new(stop_at_argument ? "+:" : ":");
    int count = (int)g_strv_length(words);
    g_autofree char **shuffled = g_memdup2(words, (count + 1) * sizeof *words);

    for (const struct cli_option *option = options; option->name; option++) {
        bool takes_value = option->type != OPTION_FLAG;
        struct option name = {option->name, takes_value, NULL, option_code(options, option)};

        g_array_append_val(names, name);
        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter, takes_value ? ":" : "");
    }
    optind = 0;
    for (;;) {
        int place = -1;
        int code = getopt_long(count, shuffled, letters->str, (void *)names->data, &place);

        if (code == -1)
            return g_strdupv(shuffled + optind);
        if (code == '?' || code == ':') {
            explain_misuse(options, code, shuffled[optind - 1], error);
            return NULL;
        }
        if (!take_option(options, code, place >= 0, error))
            return NULL;
    }
}

bool options_check_source_maps(char *const *maps, GError **error)
{
    for (; maps && *maps; maps++) {
        if (!strchr(*maps, '=')) {
            cli_misuse(error, "--source-map takes OLD=NEW, not '%s'", *maps);
            return false;
        }
    }
    return true;
}
