#include "cli/manual.h"

#include "cli/help.h"
#include "common/launch/settings.h"

static void write_escaped(FILE *stream, const char *text)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['`'] = "\\(ga",
        ['~'] = "\\(ti", ['^'] = "\\(ha", ['\n'] = " ",
    };

    if (*text == '.')
        fputs("\\&", stream);
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);

        if (character >= G_N_ELEMENTS(escapes))
            fprintf(stream, "\\[u%04X]", character);
        else if (escapes[character])
            fputs(escapes[character], stream);
        else
            fputc(*text, stream);
    }
}

/* Writes roff in which each %s stands for plain text, the next of `texts`. */
static void write_roff(FILE *stream, const char *roff, const char *const *texts)
{
    g_auto(GStrv) pieces = g_strsplit(roff, "%s", -1);

    for (char **piece = pieces; *piece; piece++) {
        fputs(*piece, stream);
        if (piece[1] && *texts)
            write_escaped(stream, *texts++);
    }
}
#define ROFF(stream, roff, ...) write_roff(stream, roff, (const char *const[]){__VA_ARGS__, NULL})

static void write_title(FILE *stream, const char *name, const char *summary)
{
    g_autofree char *capitals = g_ascii_strup(name, -1);

    ROFF(stream, ".TH %s 1 \"\" \"dwell %s\" \"dwell manual\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n",
         capitals, DWELL_VERSION, name, summary);
}

static void write_examples(FILE *stream, const struct example *examples)
{
    fputs(examples ? ".SH EXAMPLES\n" : "", stream);
    for (const struct example *example = examples; example && example->command; example++)
        ROFF(stream, ".TP\n\\fB%s\\fR\n%s\n", example->command, example->purpose);
}

void manual_write_overview(FILE *stream, const struct command *const *commands)
{
    write_title(stream, "dwell", HELP_SUMMARY);
    fputs(".SH SYNOPSIS\n\\fBdwell\\fR COMMAND [OPTION...] [ARGUMENT...]\n.br\n"
          "\\fBdwell\\fR \\-\\-help | \\-\\-version | \\-\\-manual [COMMAND] | "
          "\\-\\-completion bash|zsh\n"
          ".SH DESCRIPTION\n"
          "dwell records the wall and CPU time of the calls in a program: an ordinary build,\n"
          "which it patches in memory, or one with \\fB\\-finstrument\\-functions\\fR.\n"
          "A trace is a directory. It still reads after the\n"
          "program is rebuilt, or on another machine. A command that is given no trace reads the\n"
          "newest in the current directory.\n.SH COMMANDS\n",
          stream);
    for (; *commands; commands++)
        ROFF(stream, ".TP\n\\fBdwell\\-%s\\fR(1)\n%s.\n", (*commands)->name, (*commands)->summary);
    write_examples(stream, help_first_steps);
    fputs(".SH ENVIRONMENT\nWith libdwell.so in LD_PRELOAD, these variables take the place of the\n"
          "options of \\fBdwell\\-record\\fR(1). Set a flag to 1, and part the values of a\n"
          "repeated option with semicolons.\n",
          stream);
#define WRITE_VARIABLE(id, option, argument, repeats, help)                                        \
    ROFF(stream, ".TP\n\\fB%s\\fR\n%s (\\-\\-%s).\n", "DWELL_" #id, help, option);
    DWELL_SETTINGS(WRITE_VARIABLE)
    fputs(".PP\nNO_COLOR turns colour off.\n.SH EXIT STATUS\n"
          "0 for success, 1 for a failure, 2 for wrong usage, and 3 for a regression past\n"
          "\\fB\\-\\-fail\\-above\\fR. \\fBdwell record\\fR ends as the program did.\n",
          stream);
}

static void write_option(FILE *stream, const struct cli_option *option)
{
    g_autofree char *help = option_describe(option);

    fputs(".TP\n", stream);
    if (option->letter)
        fprintf(stream, "\\fB\\-%c\\fR, ", option->letter);
    ROFF(stream, "\\fB\\-\\-%s\\fR", option->name);
    if (option->argument)
        ROFF(stream, " \\fI%s\\fR", option->argument);
    ROFF(stream, "\n%s.%s\n", help, option->type == OPTION_LIST ? " May be repeated." : "");
}

void manual_write_command(FILE *stream, const struct command *command)
{
    g_autofree char *name = g_strconcat("dwell-", command->name, NULL);
    g_auto(GStrv) paragraphs = g_strsplit(command->description, "\n\n", -1);

    write_title(stream, name, command->summary);
    ROFF(stream, ".SH SYNOPSIS\n\\fBdwell %s\\fR [OPTION...] %s\n.SH DESCRIPTION\n", command->name,
         command->usage);
    for (char **paragraph = paragraphs; *paragraph; paragraph++)
        ROFF(stream, paragraph == paragraphs ? "%s\n" : ".PP\n%s\n", *paragraph);
    fputs(".SH OPTIONS\n", stream);
    for (const struct cli_option *option = command->options; option && option->name; option++)
        write_option(stream, option);
    write_examples(stream, command->examples);
    fputs(".SH SEE ALSO\n\\fBdwell\\fR(1)\n", stream);
}
