/* Names as GCC's -finstrument-functions-exclude-function-list sees them: with scopes and template
 * arguments, but no return type or parameters.
 *
 * GCC spells template arguments its own way ("long unsigned int", defaults left out), which a
 * symbol does not tell. So only the text between them is certain. */
#pragma once

struct gcc_name {
    char *whole; /* With the demangler's spelling of template arguments. */
    /* The end of `whole` that GCC surely spells the same, such as ">::push_back". May be NULL. */
    char *certain;
};

struct gcc_name gcc_name_of(const char *symbol);
void gcc_name_clear(struct gcc_name *name);
