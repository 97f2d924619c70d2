/* Which functions the compiler was told to leave without hooks. GCC records its options in the
 * debug data of each compilation unit. Clang has no such lists. */
#pragma once

#include "symbols/image.h"

typedef struct hook_flags {
    /* The entries of GCC's two exclude lists, from all units. They are substrings, unescaped. */
    GPtrArray *functions, *files;
    bool has_clang; /* Some unit is clang's. */
} HookFlags;

struct hook_flags *hook_flags_create(void);
void hook_flags_destroy(struct hook_flags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HookFlags, hook_flags_destroy)

/* Adds the image's lists. Returns false if its debug data does not say how hooks were made. */
bool hook_flags_add(struct hook_flags *flags, struct image *image);
