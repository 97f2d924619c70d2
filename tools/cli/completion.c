#include "cli/completion.h"

static const char bash_head[] =
    "_dwell() {\n"
    "    local cur=${COMP_WORDS[COMP_CWORD]} prev=${COMP_WORDS[COMP_CWORD - 1]} words i\n"
    "    # bash splits --option=value into three words.\n"
    "    if [[ $cur == = ]]; then\n"
    "        cur=\n"
    "    elif [[ $prev == = ]]; then\n"
    "        prev=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n"
    "    COMPREPLY=()\n"
    "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
    "        [[ ${COMP_WORDS[i]} == -- ]] && return\n"
    "    done\n"
    "    case $COMP_CWORD:${COMP_WORDS[1]}:$prev:$cur in\n";

static const char bash_tail[] = "    esac\n"
                                "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$cur\")\n"
                                "}\n"
                                "complete -o default -F _dwell dwell\n";

static char *join_choices(const struct cli_option *option)
{
    return g_strjoinv(" ", (char **)option->choices);
}

static void write_bash(FILE *stream, const struct command *const *commands)
{
    fprintf(stream, "%s    1:* | 2:help:*) words='help", bash_head);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(stream, " %s", (*command)->name);
    fputs(" --help --version' ;;\n", stream);
    for (; *commands; commands++) {
        const char *name = (*commands)->name;
        g_autoptr(GString) words = g_string_new("--help");

        for (const struct cli_option *option = (*commands)->options; option && option->name;
             option++) {
            g_autofree char *choices = option->choices ? join_choices(option) : NULL;

            g_string_append_printf(words, " --%s", option->name);
            if (choices)
                fprintf(stream, "    *:%s:--%s:*) words='%s' ;;\n", name, option->name, choices);
        }
        fprintf(stream, "    *:%s:*:-*) words='%s' ;;\n", name, words->str);
    }
    fputs(bash_tail, stream);
}

static void write_zsh_word(FILE *stream, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);

    fprintf(stream, " \\\n        %s", quoted);
}

static void write_zsh_option(FILE *stream, const struct cli_option *option, const char *spelling)
{
    g_autoptr(GString) word = g_string_new(option->help);

    g_string_replace(word, "]", "\\]", 0);
    g_string_prepend_c(word, '[');
    if (option->argument)
        g_string_prepend_c(word, spelling[1] == '-' ? '=' : '+');
    g_string_prepend(word, spelling);
    if (option->type == OPTION_LIST)
        g_string_prepend_c(word, '*');
    g_string_append_c(word, ']');
    if (option->choices) {
        g_autofree char *choices = join_choices(option);

        g_string_append_printf(word, ":%s:(%s)", option->argument, choices);
    } else if (option->argument) {
        bool is_path = option->type == OPTION_FILE || g_str_equal(option->argument, "FILE");

        g_string_append_printf(word, ":%s:%s", option->argument, is_path ? "_files" : " ");
    }
    write_zsh_word(stream, word->str);
}

static void write_zsh(FILE *stream, const struct command *const *commands)
{
    fputs("#compdef dwell\n\nif ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
          "    local -a known\n    set -A known",
          stream);
    for (const struct command *const *command = commands; *command; command++) {
        g_autofree char *word = g_strconcat((*command)->name, ":", (*command)->summary, NULL);

        write_zsh_word(stream, word);
    }
    fputs("\n    _describe command known\n    return\nfi\n"
          "shift words\n((CURRENT--))\ncase $words[1] in\n",
          stream);
    for (; *commands; commands++) {
        fprintf(stream, "%s)\n    _arguments -S '--help[Show help]'", (*commands)->name);
        for (const struct cli_option *option = (*commands)->options; option && option->name;
             option++) {
            g_autofree char *spelling = g_strconcat("--", option->name, NULL);

            write_zsh_option(stream, option, spelling);
            if (option->letter)
                write_zsh_option(stream, option, (char[]){'-', option->letter, 0});
        }
        write_zsh_word(stream,
                       (*commands)->runs_a_program ? "*::program:_normal" : "*:trace:_files -/");
        fputs(" ;;\n", stream);
    }
    fputs("esac\n", stream);
}

bool completion_write(FILE *stream, const struct command *const *commands, const char *shell)
{
    if (g_str_equal(shell, "bash"))
        write_bash(stream, commands);
    else if (g_str_equal(shell, "zsh"))
        write_zsh(stream, commands);
    else
        return false;
    return true;
}
