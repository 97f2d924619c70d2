/* Functions are put in groups by module and by symbol without suffix. Nearly every group has at
 * most one a side. Only the others need their source files, which are slow to find. */
#include "analysis/diff/pairing.h"

#include "dwell/compare.h"
#include "symbols/names.h"

#include <string.h>

enum { PATH_PARTS_MAX = 32 };

struct member {
    enum side side;
    const struct function *function;
    const char *file;
    struct member *leader; /* The clone that stands for it, if that is another. */
    uint32_t number;       /* 0 until it is paired. */
};

/* A module that the other trace lacks may be there under another name. */
static char *module_key(const struct function *function, GHashTable *other_modules)
{
    const char *name = function->module_name, *version = strstr(name, ".so.");

    if (function->module && function->module->is_main &&
        !g_hash_table_contains(other_modules, name))
        return g_strdup("/");
    return version ? g_strndup(name, version + strlen(".so") - name) : g_strdup(name);
}

static char *group_key(const struct function *function, GHashTable *other_modules)
{
    g_autofree char *module = module_key(function, other_modules);
    g_autofree char *symbol = function->has_symbol ? name_without_suffix(function->symbol) : NULL;
    /* Without a symbol, it is called module+offset. */
    const char *rest = function->symbol + (symbol ? 0 : strlen(function->module_name));

    return g_strdup_printf("%d %s\n%s", function->kind, module, symbol ? symbol : rest);
}

static void add_to_groups(GHashTable *groups, enum side side, const struct trace *trace,
                          const struct trace *other)
{
    g_autoptr(GHashTable) other_modules = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < other->modules->len; i++)
        g_hash_table_add(other_modules, ((struct module *)other->modules->pdata[i])->name);
    for (uint32_t id = 1; id < trace_function_count(trace); id++) {
        struct member member = {.side = side, .function = trace_function(trace, id)};
        g_autofree char *key = group_key(member.function, other_modules);
        GArray *group = g_hash_table_lookup(groups, key);

        if (!group) {
            group = g_array_new(FALSE, FALSE, sizeof member);
            g_hash_table_insert(groups, g_steal_pointer(&key), group);
        }
        g_array_append_val(group, member);
    }
}

static int compare_members(const void *first, const void *second)
{
    const struct member *a = first, *b = second;
    int order = COMPARE(a->side, b->side);

    order = order ? order : strcmp(a->function->module_name, b->function->module_name);
    order = order ? order : g_strcmp0(a->file, b->file);
    return order ? order : COMPARE(a->function->address, b->function->address);
}

static void join_clones(struct member *members, guint count)
{
    for (guint i = 1; i < count; i++) {
        struct member *member = &members[i], *last = member - 1;

        if (member->file && member->side == last->side && !g_strcmp0(member->file, last->file) &&
            strcmp(member->function->module_name, last->function->module_name) == 0)
            member->leader = last->leader ? last->leader : last;
    }
}

/* What a member is known by in one round of pairing, or NULL. */
typedef const char *member_key(const struct member *member, int round);

static const char *end_of_path(const struct member *member, int parts)
{
    const char *start = member->file ? member->file + strlen(member->file) : NULL;

    while (start != member->file && (start[-1] != '/' || --parts > 0))
        start--;
    return start;
}

static const char *module_of(const struct member *member, int round G_GNUC_UNUSED)
{
    return member->function->module_name;
}

static const char *whole_symbol(const struct member *member, int round G_GNUC_UNUSED)
{
    return member->file ? NULL : member->function->symbol;
}

static bool is_single(const struct member *member)
{
    return !member->leader && member->number == 0;
}

/* Pairs those whose key no other single member of either side has. */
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
        const char *key = is_single(member) ? key_of(member, round) : NULL;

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

/* When both sides have equally many left, their order in the module is the last clue. */
static void pair_in_order(struct pairing *pairing, GArray *group)
{
    g_autoptr(GPtrArray) singles = g_ptr_array_new();
    guint before = 0;

    for (guint i = 0; i < group->len; i++) {
        struct member *member = &g_array_index(group, struct member, i);

        if (is_single(member)) {
            g_ptr_array_add(singles, member);
            before += member->side == SIDE_BEFORE;
        }
    }
    for (guint i = 0; singles->len == 2 * before && i < before; i++) {
        struct member *first = singles->pdata[i], *second = singles->pdata[before + i];

        first->number = second->number = pairing->count++;
    }
}

static void pair_group(struct pairing *pairing, GArray *group, struct trace *const traces[SIDES])
{
    struct member *members = (struct member *)group->data;

    if (group->len > 2 || (group->len == 2 && members[0].side == members[1].side)) {
        for (guint i = 0; i < group->len; i++)
            members[i].file = function_source(traces[members[i].side], members[i].function).file;
        g_array_sort(group, compare_members);
        join_clones(members, group->len);
        for (int parts = PATH_PARTS_MAX; parts > 0; parts--)
            pair_by(pairing, group, end_of_path, parts);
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

void pairing_init(struct pairing *pairing, struct trace *before, struct trace *after)
{
    struct trace *const traces[SIDES] = {before, after};
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    GHashTableIter each;
    void *group;

    pairing->count = 1;
    for (enum side side = 0; side < SIDES; side++) {
        pairing->numbers[side] = g_array_new(FALSE, TRUE, sizeof(uint32_t));
        g_array_set_size(pairing->numbers[side], trace_function_count(traces[side]));
        add_to_groups(groups, side, traces[side], traces[!side]);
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
