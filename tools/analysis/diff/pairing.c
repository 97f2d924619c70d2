/* Modules are paired first, by the ends of their paths. Functions are then grouped by module and by
 * symbol without suffix. Nearly every group has at most one function from each side, and those pair
 * at once. Source files, which are slow to look up, are used only to tell apart the members of
 * larger groups. */
#include "analysis/diff/pairing.h"

#include "common/base/compare.h"
#include "symbols/names.h"

#include <stdlib.h>
#include <string.h>

enum { PATH_PARTS_MAX = 32 };

/* A module or a function, of either side. */
struct member {
    enum side side;
    const char *module_name;
    const char *path;                /* Of the module, or of the function's source. May be NULL. */
    const struct function *function; /* NULL for a module. */
    int line;
    long nested_number;    /* The 1 of f.1, or -1. */
    struct member *leader; /* The first clone of the same function, unless this is it. */
    uint32_t number;       /* 0 until it is paired. */
};

/* Functions nested in different others may share a name, so compilers number their symbols. The
 * number comes first among the suffixes, and may change from build to build. */
static long nested_number(const struct function *function)
{
    g_autofree char *bare = name_without_suffix(function->symbol);
    const char *suffix = function->symbol + strlen(bare);

    return *suffix && g_ascii_isdigit(suffix[1]) ? strtol(suffix + 1, NULL, 10) : -1;
}

static int compare_members(const void *first, const void *second)
{
    const struct member *a = first, *b = second;
    int order = COMPARE(a->side, b->side);

    order = order ? order : strcmp(a->module_name, b->module_name);
    order = order ? order : g_strcmp0(a->path, b->path);
    order = order ? order : COMPARE(a->line, b->line);
    order = order ? order : COMPARE(a->nested_number, b->nested_number);
    return order ? order : COMPARE(a->function->address, b->function->address);
}

static void join_clones(struct member *members, guint count)
{
    for (guint i = 1; i < count; i++) {
        struct member *member = &members[i], *last = member - 1;

        if (member->path && member->side == last->side && !g_strcmp0(member->path, last->path) &&
            member->nested_number == last->nested_number &&
            strcmp(member->module_name, last->module_name) == 0)
            member->leader = last->leader ? last->leader : last;
    }
}

/* The key by which a member is matched in one round of pairing, or NULL if it has none. */
typedef const char *member_key(const struct member *member, int round);

static const char *end_of_path(const struct member *member, int parts)
{
    const char *start = member->path ? member->path + strlen(member->path) : NULL;

    while (start != member->path && (start[-1] != '/' || --parts > 0))
        start--;
    return start;
}

static const char *module_of(const struct member *member, int round G_GNUC_UNUSED)
{
    return member->module_name;
}

static const char *whole_symbol(const struct member *member, int round G_GNUC_UNUSED)
{
    return member->path || member->nested_number >= 0 ? NULL : member->function->symbol;
}

static bool is_unpaired(const struct member *member)
{
    return !member->leader && member->number == 0;
}

/* Pairs two unpaired members if each is the only one on its side with their key. */
static void pair_by(struct pairing *pairing, GArray *group, member_key *key_of, int round)
{
    struct holders {
        struct member *last[SIDES];
        guint count[SIDES];
    } * holders;
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    GHashTableIter each;

    for (guint i = 0; i < group->len; i++) {
        struct member *member = &g_array_index(group, struct member, i);
        const char *key = is_unpaired(member) ? key_of(member, round) : NULL;

        if (!key)
            continue;
        holders = g_hash_table_lookup(by_key, key);
        if (!holders)
            g_hash_table_insert(by_key, (char *)key, holders = g_new0(struct holders, 1));
        holders->last[member->side] = member;
        holders->count[member->side]++;
    }
    g_hash_table_iter_init(&each, by_key);
    while (g_hash_table_iter_next(&each, NULL, (void **)&holders)) {
        if (holders->count[SIDE_BEFORE] == 1 && holders->count[SIDE_AFTER] == 1)
            holders->last[SIDE_BEFORE]->number = holders->last[SIDE_AFTER]->number =
                pairing->count++;
    }
}

static void pair_by_path(struct pairing *pairing, GArray *group)
{
    for (int parts = PATH_PARTS_MAX; parts > 0; parts--)
        pair_by(pairing, group, end_of_path, parts);
}

/* The last resort: if both sides have equally many members left, pairs them in order. */
static void pair_in_order(struct pairing *pairing, GArray *group)
{
    g_autoptr(GPtrArray) unpaired = g_ptr_array_new();
    guint before = 0;

    for (guint i = 0; i < group->len; i++) {
        struct member *member = &g_array_index(group, struct member, i);

        if (is_unpaired(member)) {
            g_ptr_array_add(unpaired, member);
            before += member->side == SIDE_BEFORE;
        }
    }
    for (guint i = 0; unpaired->len == 2 * before && i < before; i++) {
        struct member *first = unpaired->pdata[i], *second = unpaired->pdata[before + i];

        first->number = second->number = pairing->count++;
    }
}

static void pair_group(struct pairing *pairing, GArray *group, struct trace *const traces[SIDES])
{
    struct member *members = (struct member *)group->data;

    if (group->len > 2 || (group->len == 2 && members[0].side == members[1].side)) {
        for (struct member *member = members; member < members + group->len; member++) {
            struct source_line source = function_source(traces[member->side], member->function);

            member->path = source.file;
            member->line = source.line;
            member->nested_number = nested_number(member->function);
        }
        g_array_sort(group, compare_members);
        join_clones(members, group->len);
        pair_by_path(pairing, group);
        pair_by(pairing, group, module_of, 0);
        pair_by(pairing, group, whole_symbol, 0);
    }
    pair_in_order(pairing, group);
    for (struct member *member = members; member < members + group->len; member++) {
        if (member->number == 0)
            member->number = member->leader ? member->leader->number : pairing->count++;
        g_array_index(pairing->numbers[member->side], uint32_t, member->function->id) =
            member->number;
    }
}

/* A module without a partner may be there under another name: a program that was renamed, or
 * another version of a library. */
static char *key_of_unpaired(const struct module *module)
{
    const char *version = strstr(module->file_name, ".so.");

    if (module->is_main)
        return g_strdup("/");
    return version ? g_strndup(module->file_name, version + strlen(".so") - module->file_name)
                   : g_strdup(module->file_name);
}

/* Fills a table for each side, from module name to key. Paired modules get the same key. */
static void pair_modules(struct trace *const traces[SIDES], GHashTable *const keys[SIDES])
{
    g_autoptr(GArray) group = g_array_new(FALSE, FALSE, sizeof(struct member));
    struct pairing pairing = {.count = 1};

    for (enum side side = 0; side < SIDES; side++) {
        for (guint i = 0; i < traces[side]->modules->len; i++) {
            const struct module *module = traces[side]->modules->pdata[i];
            struct member member = {
                .side = side, .module_name = module->name, .path = module->path};

            if (g_hash_table_insert(keys[side], module->name, key_of_unpaired(module)))
                g_array_append_val(group, member);
        }
    }
    pair_by_path(&pairing, group);
    for (guint i = 0; i < group->len; i++) {
        const struct member *member = &g_array_index(group, struct member, i);

        if (member->number != 0)
            g_hash_table_insert(keys[member->side], (char *)member->module_name,
                                g_strdup_printf("/%u", member->number));
    }
}

static char *group_key(const struct function *function, GHashTable *module_keys)
{
    const char *module = g_hash_table_lookup(module_keys, function->module_name);
    g_autofree char *symbol = function->has_symbol ? name_without_suffix(function->symbol) : NULL;
    /* A function without a symbol is named module+offset, so only the offset goes in the key. */
    const char *rest = function->symbol + (symbol ? 0 : strlen(function->module_name));

    return g_strdup_printf("%d %d %s\n%s", function->kind, function_is_part(function),
                           module ? module : function->module_name, symbol ? symbol : rest);
}

static void add_to_groups(GHashTable *groups, enum side side, const struct trace *trace,
                          GHashTable *module_keys)
{
    for (uint32_t id = 1; id < trace_function_count(trace); id++) {
        const struct function *function = trace_function(trace, id);
        struct member member = {
            .side = side, .module_name = function->module_name, .function = function};
        g_autofree char *key = group_key(function, module_keys);
        GArray *group = g_hash_table_lookup(groups, key);

        if (!group) {
            group = g_array_new(FALSE, FALSE, sizeof member);
            g_hash_table_insert(groups, g_steal_pointer(&key), group);
        }
        g_array_append_val(group, member);
    }
}

void pairing_init(struct pairing *pairing, struct trace *before, struct trace *after)
{
    struct trace *const traces[SIDES] = {before, after};
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) old_keys = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GHashTable) new_keys = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    GHashTable *const module_keys[SIDES] = {old_keys, new_keys};
    GHashTableIter each;
    void *group;

    pairing->count = 1;
    pair_modules(traces, module_keys);
    for (enum side side = 0; side < SIDES; side++) {
        pairing->numbers[side] = g_array_new(FALSE, TRUE, sizeof(uint32_t));
        g_array_set_size(pairing->numbers[side], trace_function_count(traces[side]));
        add_to_groups(groups, side, traces[side], module_keys[side]);
    }
    g_hash_table_iter_init(&each, groups);
    while (g_hash_table_iter_next(&each, NULL, &group))
        pair_group(pairing, group, traces);
}

void pairing_clear(struct pairing *pairing)
{
    g_array_unref(pairing->numbers[SIDE_BEFORE]);
    g_array_unref(pairing->numbers[SIDE_AFTER]);
}

uint32_t pairing_find(struct pairing *pairing, enum side side, uint32_t function)
{
    GArray *numbers = pairing->numbers[side];

    for (; numbers->len <= function; pairing->count++)
        g_array_append_val(numbers, pairing->count);
    return g_array_index(numbers, uint32_t, function);
}
