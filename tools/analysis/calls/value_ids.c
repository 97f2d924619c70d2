#include "analysis/calls/value_ids.h"

#include "common/base/compare.h"
#include "common/format/checksum.h"
#include "trace/pair_map.h"

#include <string.h>

/* What many values have in common. */
struct kind {
    uint32_t function;
    enum dwell_value_form form;
    const struct recorded_variable *variable;
};

struct entry {
    uint64_t number; /* For text, its place in `texts`. */
    uint32_t kind, length;
};

/* A GHashTable would need each entry allocated by itself, which takes thrice the memory. */
struct value_ids {
    GArray *entries, *kinds;
    GString *texts;
    struct pair_map kind_ids; /* From a function and a form with a type, to a kind plus 1. */
    uint32_t *slots;          /* Open addressing. Each has an id plus 1, or 0. */
    size_t slot_count;        /* A power of two. */
};

struct value_ids *value_ids_create(void)
{
    enum { FIRST_SLOT_COUNT = 256 };
    struct value_ids *ids = g_new(struct value_ids, 1);

    *ids = (struct value_ids){.entries = g_array_new(false, false, sizeof(struct entry)),
                              .kinds = g_array_new(false, false, sizeof(struct kind)),
                              .texts = g_string_new(NULL),
                              .slots = g_new0(uint32_t, FIRST_SLOT_COUNT),
                              .slot_count = FIRST_SLOT_COUNT};
    pair_map_init(&ids->kind_ids);
    return ids;
}

void value_ids_destroy(struct value_ids *ids)
{
    g_array_unref(ids->entries);
    g_array_unref(ids->kinds);
    g_string_free(ids->texts, true);
    pair_map_deinit(&ids->kind_ids);
    g_free(ids->slots);
    g_free(ids);
}

static const struct entry *entry_of(const struct value_ids *ids, uint32_t id)
{
    return &g_array_index(ids->entries, struct entry, id);
}

static const struct kind *kind_of(const struct value_ids *ids, uint32_t id)
{
    return &g_array_index(ids->kinds, struct kind, entry_of(ids, id)->kind);
}

uint32_t value_ids_function(const struct value_ids *ids, uint32_t id)
{
    return kind_of(ids, id)->function;
}

struct value value_ids_value(const struct value_ids *ids, uint32_t id)
{
    const struct entry *entry = entry_of(ids, id);
    struct value value = {.variable = kind_of(ids, id)->variable, .form = kind_of(ids, id)->form};

    if (value.form >= DWELL_FORM_TEXT) {
        value.text = ids->texts->str + entry->number;
        value.length = entry->length;
    } else {
        value.number = entry->number;
    }
    return value;
}

static int compare_contents(const struct value *a, const struct value *b)
{
    int order = a->length && b->length ? memcmp(a->text, b->text, MIN(a->length, b->length)) : 0;

    if (order == 0)
        order = COMPARE(a->length, b->length);
    return order != 0 ? order : COMPARE(a->number, b->number);
}

int value_ids_compare(const struct value_ids *ids, uint32_t a, uint32_t b)
{
    struct value left = value_ids_value(ids, a), right = value_ids_value(ids, b);

    return left.form != right.form ? COMPARE(left.form, right.form)
                                   : compare_contents(&left, &right);
}

static uint32_t intern_kind(struct value_ids *ids, uint32_t function, const struct value *value)
{
    const struct dwell_variable *facts =
        value->form == DWELL_FORM_UNKNOWN ? &(struct dwell_variable){0} : &value->variable->facts;
    uint64_t *kind = pair_map_at(&ids->kind_ids, function,
                                 (uint32_t)(facts->bits << 16 | facts->type << 8) | value->form);

    if (*kind == 0)
        *kind = g_array_append_vals(ids->kinds,
                                    &(struct kind){function, value->form, value->variable}, 1)
                    ->len;
    return (uint32_t)*kind - 1;
}

/* The slot that has the value, or the free one in which it belongs. */
static uint32_t *find_slot(const struct value_ids *ids, uint32_t kind, const struct value *value)
{
    uint64_t hash = value->length > 0 ? dwell_checksum(kind, value->text, value->length)
                                      : dwell_checksum(kind, &value->number, sizeof value->number);

    for (size_t i = hash;; i++) {
        uint32_t *slot = &ids->slots[i & (ids->slot_count - 1)];

        if (*slot == 0)
            return slot;

        struct value known = value_ids_value(ids, *slot - 1);

        if (entry_of(ids, *slot - 1)->kind == kind && compare_contents(&known, value) == 0)
            return slot;
    }
}

static void grow(struct value_ids *ids)
{
    g_free(ids->slots);
    ids->slot_count *= 2;
    ids->slots = g_new0(uint32_t, ids->slot_count);
    for (uint32_t id = 0; id < ids->entries->len; id++) {
        struct value value = value_ids_value(ids, id);

        *find_slot(ids, entry_of(ids, id)->kind, &value) = id + 1;
    }
}

uint32_t value_ids_intern(struct value_ids *ids, uint32_t function, const struct value *value)
{
    struct entry entry = {value->number, intern_kind(ids, function, value), value->length};
    uint32_t *slot = find_slot(ids, entry.kind, value);

    if (*slot != 0)
        return *slot - 1;
    if (value->form >= DWELL_FORM_TEXT) {
        entry.number = ids->texts->len;
        g_string_append_len(ids->texts, value->text, value->length + 1);
    }
    *slot = g_array_append_val(ids->entries, entry)->len;
    if (ids->entries->len > ids->slot_count / 3 * 2)
        grow(ids);
    return ids->entries->len - 1;
}

void value_ids_finish(struct value_ids *ids)
{
    g_clear_pointer(&ids->slots, g_free);
}
