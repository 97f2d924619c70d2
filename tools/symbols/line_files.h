/* The files that a DWARF 5 line table lists. libdw does not give their digests, and its older
 * releases give their names only after decoding and keeping every row. Private to this folder. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

/* It points into the debug data. */
struct line_file {
    const char *directory, *name;
    const uint8_t *digest; /* Its MD5, or NULL. */
};

/* Returns an array of struct line_file. That is empty if the table has another version or form. */
GArray *line_files_read(Dwarf_Die *unit);
/* The path as libdw would give it, newly allocated. */
char *line_file_path(const struct line_file *file);
