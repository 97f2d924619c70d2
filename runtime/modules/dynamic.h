/* Reads the dynamic section of a loaded module, without the loader's locks or the allocator. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct relocations {
    const ElfW(Rela) * first;
    size_t count;
};

struct dynamic {
    uintptr_t bias;
    const ElfW(Dyn) * entries;
    const ElfW(Sym) * symbols;
    const char *strings;
    const uint32_t *gnu_hash, *old_hash;
    const ElfW(Half) * versions;
    const char *soname;
    struct relocations data, calls; /* DT_RELA without the relative ones, and DT_JMPREL. */
};

struct dynamic dynamic_read(uintptr_t bias, const ElfW(Dyn) * entries);
/* The value of a tag's entry, or 0. */
uint64_t dynamic_value(const ElfW(Dyn) * entry, ElfW(Sxword) tag);
/* The address that a tag's entry points to, or NULL. */
const void *dynamic_pointer(const struct dynamic *dynamic, ElfW(Sxword) tag);

/* Passes each definition of `name` to `accept`, and returns the first that is accepted. If `accept`
 * is NULL, returns the default version. */
const ElfW(Sym) *
    dynamic_find(const struct dynamic *dynamic, const char *name,
                 bool (*accept)(const struct dynamic *dynamic, size_t index, const void *data),
                 const void *data);
/* The address of the default version of a function that is not an ifunc, or NULL. */
void *dynamic_find_function(const struct dynamic *dynamic, const char *name);

/* The version that a symbol has or needs, or NULL. */
const char *dynamic_version(const struct dynamic *dynamic, size_t symbol);
/* For dynamic_find(): whether a definition suits the version `wanted`, which may be NULL. */
bool dynamic_has_version(const struct dynamic *dynamic, size_t symbol, const void *wanted);

/* How many symbols there are, or 0 if the module has no GNU hash table. */
size_t dynamic_symbol_count(const struct dynamic *dynamic);

/* A slot of the GOT that the loader fills with a function's address. */
struct import {
    void **slot;
    const char *name;
    size_t symbol;
    bool is_call; /* Only a PLT stub uses the slot. If false, the program may read it too. */
};

/* Iterates over the imports, and returns false after the last. Start with `position` at 0. */
bool dynamic_next_import(const struct dynamic *dynamic, size_t *position, struct import *import);
