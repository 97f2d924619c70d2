#include "cli/dispatch.h"

#include "cli/completion.h"
#include "cli/destination.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "cli/memory.h"
#include "output/text.h"
#include "trace/trace.h"

/* Only an exact name is accepted. For any other, the error suggests the nearest command. */
static const struct command *find_command(const struct command *const *commands, const char *name,
                                          GError **error)
{
    for (int typos = 0; typos <= 2; typos++) {
        for (const struct command *const *command = commands; *command; command++) {
            bool is_prefix = typos > 0 && *name && g_str_has_prefix((*command)->name, name);

            if (!is_prefix && !text_is_near(name, (*command)->name, typos))
                continue;
            if (typos == 0)
                return *command;
            cli_misuse(error, "there is no command '%s'; did you mean '%s'?", name,
                       (*command)->name);
            return NULL;
        }
    }
    cli_misuse(error, "there is no command '%s'", name);
    return NULL;
}

static int run_command(const struct command *command, char **words, GError **error)
{
    static bool wants_help;
    const struct cli_option help = {"help", 'h', OPTION_FLAG, &wants_help, NULL, NULL, NULL};
    g_autoptr(GArray) options = g_array_new(TRUE, TRUE, sizeof help);

    g_array_append_val(options, help);
    for (const struct cli_option *option = command->options; option && option->name; option++)
        g_array_append_vals(options, option, 1);

    g_auto(GStrv) arguments =
        options_parse((struct cli_option *)options->data, words, command->runs_a_program, error);

    if (!arguments)
        return STATUS_USAGE;
    if (wants_help) {
        help_write_command(stdout, command);
        return STATUS_OK;
    }

    int count = (int)g_strv_length(arguments);

    if (count < command->min_arguments)
        return cli_misuse(error, "%s needs %s", command->name, command->usage);
    if (count > command->max_arguments)
        return cli_misuse(error, "'%s' is one argument too many for %s",
                          arguments[command->max_arguments], command->name);
    if (!command->runs_a_program)
        memory_set_limit();
    return command->run(arguments, error);
}

static bool is_one_of(const char *word, const char *first, const char *second)
{
    return g_str_equal(word, first) || g_str_equal(word, second);
}

/* Handles help, --version, --manual and --completion. Returns false for any other request. */
static bool describe(const struct command *const *commands, const char *request, const char *topic,
                     GError **error)
{
    bool is_help = is_one_of(request, "--help", "-h") || g_str_equal(request, "help");
    bool is_manual = g_str_equal(request, "--manual");

    if (is_one_of(request, "--version", "-V")) {
        puts("dwell " DWELL_VERSION);
    } else if (g_str_equal(request, "--completion")) {
        if (!topic || !completion_write(stdout, commands, topic))
            cli_misuse(error, "--completion takes bash or zsh");
    } else if (!is_help && !is_manual) {
        return false;
    } else if (!topic) {
        (is_help ? help_write_overview : manual_write_overview)(stdout, commands);
    } else {
        const struct command *command = find_command(commands, topic, error);

        if (command)
            (is_help ? help_write_command : manual_write_command)(stdout, command);
    }
    return true;
}

int commands_run(const struct command *const *commands, char **words)
{
    g_autoptr(GError) error = NULL;
    const struct command *command = NULL;
    int status = STATUS_OK;

    if (!words[0] || !words[1]) {
        help_write_overview(stderr, commands);
        return STATUS_USAGE;
    }
    if (!describe(commands, words[1], words[2], &error))
        command = find_command(commands, words[1], &error);
    if (command)
        status = run_command(command, words + 1, &error);
    if (!error && destination_flush(stdout, "the output", &error))
        return status;
    cli_say("%s", error->message);
    if (!g_error_matches(error, DWELL_ERROR, DWELL_ERROR_USAGE))
        return STATUS_FAILED;
    fprintf(stderr, "Try 'dwell %s%s--help'.\n", command ? command->name : "", command ? " " : "");
    return STATUS_USAGE;
}
