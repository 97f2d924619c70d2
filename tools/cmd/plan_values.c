/* dwell plan-values: the runtime runs this for `record --args`, and reads the plan from stdout. */
#include "cli/command.h"
#include "values/plan.h"

#include <stdio.h>

static int run(char **arguments, GError **error)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GBytes) plan = value_plan_make(arguments[0], arguments + 1, notes, error);

    if (!plan)
        return STATUS_FAILED;
    cli_say_each(notes);
    fwrite(g_bytes_get_data(plan, NULL), 1, g_bytes_get_size(plan), stdout);
    return STATUS_OK;
}

const struct command plan_values_command = {
    .name = "plan-values",
    .summary = "Write where the values of 'record --args' are, for the runtime",
    .usage = "MODULE SPEC...",
    .description = "The runtime runs this command. Its output is binary, and may change.",
    .examples = (const struct example[]){{0}},
    .min_arguments = 2,
    .max_arguments = ARGUMENTS_ANY,
    /* A spec is never an option, and the memory limit of readers does not apply. */
    .runs_a_program = true,
    .run = run,
};
