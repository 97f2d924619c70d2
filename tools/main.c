#include "cli/dispatch.h"
#include "cmd/commands.h"

#include <locale.h>

#define DECLARE(name) extern const struct command name##_command;
DWELL_COMMANDS(DECLARE)

#define ADDRESS(name) &name##_command,
static const struct command *const commands[] = {DWELL_COMMANDS(ADDRESS) NULL};

int main(int count G_GNUC_UNUSED, char **words)
{
    /* Numbers and messages are the same in every locale. */
    setlocale(LC_CTYPE, "");
    return commands_run(commands, words);
}
