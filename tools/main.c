/* The entry point of dwell. The list of commands comes from cmd/meson.build. */
#include "cli/dispatch.h"
#include "cmd/commands.h"

#include <locale.h>

#define DECLARE(name) extern const struct command name##_command;
DWELL_COMMANDS(DECLARE)

extern const struct command plan_values_command;

#define ADDRESS(name) &name##_command,
static const struct command *const commands[] = {DWELL_COMMANDS(ADDRESS) NULL};

static const struct command *const hidden[] = {&plan_values_command, NULL};

int main(int count, char **words)
{
    /* Only the character set follows the locale. Numbers and messages are the same everywhere. */
    setlocale(LC_CTYPE, "");
    return commands_run(count > 1 && g_str_equal(words[1], hidden[0]->name) ? hidden : commands,
                        words);
}
