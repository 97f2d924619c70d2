/* dwell flags: the compiler flags that make a program traceable. */
#include "cli/command.h"

#include <stdio.h>

enum { GCC, CLANG };
enum { LANGUAGE_C, LANGUAGE_CXX };

static int compiler, language;
static bool skips_system_headers;

static const struct cli_option options[] = {
    {"compiler", 0, OPTION_CHOICE, &compiler, "NAME", "The compiler",
     (const char *const[]){"gcc", "clang", NULL}},
    {"language", 0, OPTION_CHOICE, &language, "NAME", "The language",
     (const char *const[]){"c", "c++", NULL}},
    {"no-system-headers", 0, OPTION_FLAG, &skips_system_headers, NULL,
     "Leave out the inline functions of system headers", NULL},
    {0},
};

static int run(char **arguments G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    /* Clang cannot exclude by file, so it instruments after inlining instead. That also avoids a
     * link failure before clang 20, whose hooks take the addresses of inline functions that have
     * no body anywhere. C++ has many kinds of those. In C they come from glibc, as the wrappers
     * of _FORTIFY_SOURCE do. All of glibc's have the attribute __gnu_inline__, so a macro of
     * that name can exempt them. */
    if (compiler == CLANG && (language == LANGUAGE_CXX || skips_system_headers))
        puts("-g -finstrument-functions-after-inlining");
    else if (compiler == CLANG)
        puts("-g -finstrument-functions "
             "-D__gnu_inline__=__gnu_inline__,__no_instrument_function__");
    else if (skips_system_headers)
        puts("-g -finstrument-functions -finstrument-functions-exclude-file-list="
             "/usr/include/,/usr/local/include/,/lib/gcc/,/include/c++/");
    else
        puts("-g -finstrument-functions");
    return STATUS_OK;
}

const struct command flags_command = {
    .name = "flags",
    .summary = "Print the compiler flags that make a program traceable",
    .usage = "",
    .description =
        "Add them to the flags that you already use, optimisation included. Nothing is added to "
        "the link. The default is GCC and C.\n\n"
        "GCC traces every function, inlined or not, so --no-system-headers makes a C++ program "
        "much cheaper to trace. Clang cannot leave out files. With that option, and always for "
        "C++, it traces the functions that remain after inlining.",
    .examples =
        (const struct example[]){
            {"cc -O2 $(dwell flags) app.c -o app", "Build a C program."},
            {"make CXXFLAGS=\"-O2 $(dwell flags --language c++ --no-system-headers)\"",
             "Build a C++ program, but leave out the standard library."},
            {0},
        },
    .options = options,
    .run = run,
};
