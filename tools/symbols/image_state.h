/* What image.c, which reads the symbols, shares with debug_data.c, which reads the DWARF. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/image.h"

struct symbol_table {
    Elf *elf;
    Elf_Data *data; /* NULL if there is no such table. */
    GElf_Shdr header;
};

struct image {
    Elf *elf;
    char *build_id, *original_path;
    struct symbol_table dynamic;
    GArray *functions;

    GRecMutex lock; /* Guards the rest. */
    GStringChunk *strings;
    Elf *debug_elf;
    char *debug_path;
    bool debug_elf_was_sought;
    struct debug_data *debug_data;
};

/* The separate debug file, or NULL. */
Elf *image_debug_elf(struct image *image);
void debug_data_destroy(struct debug_data *data);

/* In an array sorted by the uint64_t that its elements begin with, how many are at most `address`.
 */
guint count_up_to_address(GArray *sorted, uint64_t address);
