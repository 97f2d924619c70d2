/* Lists of the user's patterns, and the functions or modules that they match. */
#pragma once

#include "common/base/buffer.h"
#include "common/launch/settings.h"
#include "modules/modules.h"
#include "os/hash_table.h"

/* Zeroed, it is empty. */
struct patterns {
    /* Patterns without wildcards go in `names`, which is hashed because a file from `dwell tune`
     * can list many thousands of them. */
    struct dwell_buffer globs, names;
    struct hash_table names_by_hash;
    bool ran_out_of_memory;
};

/* The text must outlive the list, which is a struct patterns. */
void patterns_add(const char *text, size_t length, void *list);
/* Completes the list. Returns false if there was no memory. */
bool patterns_index(struct patterns *list);
/* The same, after adding those of a setting. */
bool patterns_finish(struct patterns *list, enum dwell_setting setting);

static inline bool patterns_exist(const struct patterns *list)
{
    return list->globs.bytes + list->names.bytes > 0;
}

/* Only for the drain, since it notes the matches. */
bool patterns_match_name(struct patterns *list, const char *name);
/* By the module's file name or path. With `notes_matches`, which is only for the drain, it writes
 * to the trace which patterns have matched. */
bool patterns_match_module(struct patterns *list, const struct module *module, bool notes_matches);

/* Only for the drain, since it opens the module's file and notes the matches. Never NULL. */
struct function_set *patterns_find_functions(struct patterns *list, const struct module *module);
bool function_set_is_empty(const struct function_set *set);
/* `address` is in the module's file, and `set` may be NULL. */
bool function_set_has(const struct function_set *set, uint64_t address);
