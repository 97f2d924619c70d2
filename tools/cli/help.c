#include "cli/help.h"

#include "output/text.h"

enum { HELP_WIDTH = 80, OPTION_WIDTH = 27, PURPOSE_INDENT = 6 };

const struct example help_first_steps[] = {
    {"cc -O2 -g app.c -o app", "Build the program as usual, and do not strip it."},
    {"dwell record -- ./app", "Run it, and record its calls in dwell.trace."},
    {"dwell report", "See where the time went."},
    {0},
};

static void write_examples(FILE *stream, const struct example *examples)
{
    fputs(examples ? "\nExamples:\n" : "", stream);
    for (const struct example *example = examples; example && example->command; example++) {
        fprintf(stream, "  %s\n%*s", example->command, PURPOSE_INDENT, "");
        text_wrap(stream, example->purpose, PURPOSE_INDENT, HELP_WIDTH);
    }
}

void help_write_overview(FILE *stream, const struct command *const *commands)
{
    fputs("Usage: dwell COMMAND [OPTION...] [ARGUMENT...]\n" HELP_SUMMARY ".\n\nCommands:\n",
          stream);
    for (; *commands; commands++) {
        int indent = fprintf(stream, "  %-10s", (*commands)->name);

        text_wrap(stream, (*commands)->summary, indent, HELP_WIDTH);
    }
    write_examples(stream, help_first_steps);
    fputs("\n'dwell COMMAND --help' describes a command. 'dwell --version' gives the version.\n",
          stream);
}

static void write_option(FILE *stream, const struct cli_option *option)
{
    g_autofree char *help = option_describe(option);
    int column =
        option->letter ? fprintf(stream, "  -%c, ", option->letter) : fprintf(stream, "      ");

    column += fprintf(stream, "--%s", option->name);
    if (option->argument)
        column += fprintf(stream, " %s", option->argument);
    if (column > OPTION_WIDTH - 2) {
        fputc('\n', stream);
        column = 0;
    }
    fprintf(stream, "%*s", OPTION_WIDTH - column, "");
    text_wrap(stream, help, OPTION_WIDTH, HELP_WIDTH);
}

void help_write_command(FILE *stream, const struct command *command)
{
    g_auto(GStrv) paragraphs = g_strsplit(command->description, "\n\n", -1);

    fprintf(stream, "Usage: dwell %s [OPTION...]%s%s\n%s.\n", command->name,
            *command->usage ? " " : "", command->usage, command->summary);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        fputc('\n', stream);
        text_wrap(stream, *paragraph, 0, HELP_WIDTH);
    }
    fputs("\nOptions:\n", stream);
    for (const struct cli_option *option = command->options; option && option->name; option++)
        write_option(stream, option);
    write_option(stream, &(struct cli_option){.name = "help", .letter = 'h', .help = "Show this"});
    write_examples(stream, command->examples);
}
