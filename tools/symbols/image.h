/* The symbols and debug data of one build of one module.
 *
 * Addresses are link-time addresses: the run-time address minus the load bias. Strings live as long
 * as the image. Every function may be called from any thread. Symbols are indexed when the image
 * is opened; DWARF is read only as far as a lookup needs, and never fetched from a network. */
#pragma once

#include "symbols/source_line.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct image Image;

/* Opens an ELF file. Symbols and DWARF that it lacks are looked for by build-id and by debuglink,
 * relative to `original_path`: where the module was when it was recorded. */
struct image *image_open(const char *path, const char *original_path, GError **error);
void image_close(struct image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_close)

/* In lower-case hex, or NULL. */
const char *image_build_id(const struct image *image);
/* The ELF header's e_machine. */
unsigned image_machine(const struct image *image);

/* glibc calls its own functions by aliases that begin with this. */
#define GLIBC_INTERNAL_PREFIX "__GI_"

struct symbol {
    const char *name; /* Mangled, and without a version. */
    uint64_t address, size;
    uint8_t rank;      /* Of the names of one function, the lowest is preferred. */
    bool is_local;     /* The function has no global or weak name. */
    bool is_indirect;  /* The address is that of an IFUNC's resolver. */
    bool is_ambiguous; /* Another function of this image has the same name. */
    bool is_import;    /* The PLT stub that stands for a function of another module. */
    bool is_libcall;   /* The address is that of a .dynsym entry, which has the name. */
};

/* Finds the function that covers `address`. If it has aliases, the same name is always chosen. */
bool image_find_symbol(struct image *image, uint64_t address, struct symbol *symbol);
/* The other names of the function at `address`, sorted. Free only the vector. */
const char **image_aliases(struct image *image, uint64_t address);
/* Every defined function, aliases included, as struct symbol in address order. */
GArray *image_list_symbols(struct image *image);
/* The same for its variables. */
GArray *image_list_variables(struct image *image);

struct code_section {
    uint64_t address, bytes;
    const uint8_t *code;
};

/* A struct code_section for each section that holds instructions. */
GArray *image_list_code(struct image *image);

/* Where the function at `address` is defined. */
bool image_find_definition(struct image *image, uint64_t address, struct source_line *found);

/* See debug_data.h and inlining.h. */
struct debug_data *image_debug_data(struct image *image);
struct inlining_index *image_inlinings(struct image *image);
