/* The entry point of dwell. The list of commands comes from cmd/meson.build. */
#include "cli/dispatch.h"
#include "cmd/commands.h"

#include <locale.h>

#define DECLARE(name) extern const struct command name##_command;
DWELL_COMMANDS(DECLARE)

#define ADDRESS(name) &name##_command,
static const struct command *const commands[] = {DWELL_COMMANDS(ADDRESS) NULL};

int main(int count G_GNUC_UNUSED, char **words)
{
    /* Only the character set follows the locale. Numbers and messages are the same everywhere. */
    setlocale(LC_CTYPE, "");
    return commands_run(commands, words);
}
