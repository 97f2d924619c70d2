/* Names as GCC's -finstrument-functions-exclude-function-list sees them: with scopes and template
 * arguments, but no return type or parameters.
 *
 * GCC spells template arguments its own way ("long unsigned int", defaults left out), which a
 * symbol does not tell. So only the text between them is certain. */
#pragma once

struct gcc_name {
    char *whole; /* With the demangler's spelling of template arguments. */
    char
        *certain; /* The end of it that GCC surely spells alike, such as ">::push_back". Or NULL. */
};

struct gcc_name gcc_name_of(const char *symbol);
void gcc_name_clear(struct gcc_name *name);
