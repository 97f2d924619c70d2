/* A command of dwell. cmd/NAME.c defines `const struct command NAME_command`.
 *
 * Before run() is called, the options have been stored and the number of arguments checked.
 * run() returns an exit status. If it sets `error`, the error is printed and decides the status
 * instead: STATUS_USAGE for DWELL_ERROR_USAGE, otherwise STATUS_FAILED. Write errors on stdout
 * are checked after run() returns. */
#pragma once

#include "cli/messages.h"
#include "cli/options.h"

enum { ARGUMENTS_ANY = G_MAXINT };

struct example {
    const char *command; /* The whole line: "dwell report --sort calls". NULL ends the list. */
    const char *purpose; /* A sentence. */
};

struct command {
    const char *name;
    const char *summary;     /* One line, without a full stop. */
    const char *usage;       /* What follows the options: "FUNCTION [TRACE]". */
    const char *description; /* Paragraphs separated by "\n\n". They are wrapped when shown. */
    const struct example *examples;
    const struct cli_option *options;
    int min_arguments, max_arguments;
    bool runs_a_program; /* Options end at the first argument. */
    int (*run)(char **arguments, GError **error);
};
