#include "symbols/inlining.h"

#include "common/base/compare.h"
#include "symbols/debug_data.h"
#include "symbols/scoped_name.h"
#include "symbols/sorted.h"

#include <dwarf.h>

enum { SCOPES_MAX = 512, ORIGIN_HOPS_MAX = 4 };

/* Of its inlining, only `outer` is set until a lookup reaches it. */
struct copy {
    struct inlining inlining;
    Dwarf_Die die;
};

struct copy_range {
    uint64_t start, end;
    struct copy *copy;
};

/* The code from `start` up to the next segment. `copy` is the innermost there, or NULL. */
struct segment {
    uint64_t start;
    struct copy *copy;
};

struct inlining_index {
    struct debug_data *data;
    GHashTable *sources;     /* struct code_source, by address. */
    GHashTable *segments;    /* For each subprogram, a sorted array of struct segment. */
    GHashTable *functions;   /* struct source_function, by the DIE that its copies refer to. */
    GHashTable *out_of_line; /* For each unit, a table from such a DIE to a struct code_range. */
    struct scopes *scopes;
    GPtrArray *owned;
};

struct inlining_index *inlining_index_create(struct debug_data *data)
{
    struct inlining_index *index = g_new(struct inlining_index, 1);

    *index = (struct inlining_index){
        data,
        g_hash_table_new_full(NULL, NULL, NULL, g_free),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        g_hash_table_new_full(NULL, NULL, NULL, g_free),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        scopes_create(),
        g_ptr_array_new_with_free_func(g_free)};
    return index;
}

void inlining_index_destroy(struct inlining_index *index)
{
    g_hash_table_unref(index->sources);
    g_hash_table_unref(index->segments);
    g_hash_table_unref(index->functions);
    g_hash_table_unref(index->out_of_line);
    scopes_destroy(index->scopes);
    g_ptr_array_unref(index->owned);
    g_free(index);
}

static struct copy *add_copy(struct inlining_index *index, GArray *ranges, Dwarf_Die *die,
                             const struct copy *outer)
{
    struct copy *copy = g_new(struct copy, 1);
    Dwarf_Addr base, start, end;

    *copy = (struct copy){{.outer = outer ? &outer->inlining : NULL}, *die};
    g_ptr_array_add(index->owned, copy);
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        g_array_append_vals(ranges, &(struct copy_range){start, end, copy}, 1);
    return copy;
}

static void add_inlined(struct inlining_index *index, GArray *ranges, Dwarf_Die *scope,
                        const struct copy *outer, int depth)
{
    Dwarf_Die die;

    if (depth > SCOPES_MAX || dwarf_child(scope, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);

        if (tag == DW_TAG_inlined_subroutine)
            add_inlined(index, ranges, &die, add_copy(index, ranges, &die, outer), depth + 1);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                 tag == DW_TAG_catch_block)
            add_inlined(index, ranges, &die, outer, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static int compare_segments(const void *a, const void *b)
{
    return COMPARE(((const struct segment *)a)->start, ((const struct segment *)b)->start);
}

static guint count_segments_up_to(const GArray *segments, uint64_t address)
{
    return count_up_to(segments, &(struct segment){.start = address}, compare_segments);
}

static GArray *list_segments(struct inlining_index *index, Dwarf_Die *subprogram)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct copy_range));
    GArray *segments = g_array_new(FALSE, FALSE, sizeof(struct segment));

    add_inlined(index, ranges, subprogram, add_copy(index, ranges, subprogram, NULL), 0);
    for (guint i = 0; i < ranges->len; i++) {
        struct copy_range range = g_array_index(ranges, struct copy_range, i);

        g_array_append_vals(segments, (struct segment[]){{range.start, NULL}, {range.end, NULL}},
                            2);
    }
    g_array_sort(segments, compare_segments);
    /* Outer copies come first, so inner ones replace them. */
    for (guint i = 0; i < ranges->len; i++) {
        struct copy_range range = g_array_index(ranges, struct copy_range, i);
        guint first = count_segments_up_to(segments, range.start) - 1;

        for (struct segment *next = &g_array_index(segments, struct segment, first);
             next->start < range.end; next++)
            next->copy = range.copy;
    }
    return segments;
}

static struct copy *find_innermost(struct inlining_index *index, Dwarf_Die *subprogram,
                                   uint64_t address)
{
    GArray *segments = g_hash_table_lookup(index->segments, subprogram->addr);

    if (!segments) {
        segments = list_segments(index, subprogram);
        g_hash_table_insert(index->segments, subprogram->addr, segments);
    }

    guint count = count_segments_up_to(segments, address);

    return count > 0 ? g_array_index(segments, struct segment, count - 1).copy : NULL;
}

static Dwarf_Die origin_of(Dwarf_Die die)
{
    Dwarf_Attribute origin;

    for (int hops = 0; hops < ORIGIN_HOPS_MAX && dwarf_attr(&die, DW_AT_abstract_origin, &origin);
         hops++)
        dwarf_formref_die(&origin, &die);
    return die;
}

static struct source_line read_definition(struct inlining_index *index, Dwarf_Die *die)
{
    return debug_data_read_place(index->data, die, DW_AT_decl_file, DW_AT_decl_line);
}

static const struct source_function *find_function(struct inlining_index *index, Dwarf_Die *copy,
                                                   uint64_t address)
{
    Dwarf_Die origin = origin_of(*copy);
    struct source_function *function = g_hash_table_lookup(index->functions, origin.addr);

    if (function)
        return function;

    struct scoped_name name = scoped_name_find(index->scopes, &origin);
    struct source_line definition = read_definition(index, &origin);

    function = g_new(struct source_function, 1);
    *function = (struct source_function){
        .number = g_hash_table_size(index->functions),
        .symbol = name.symbol,
        .is_symbol_vague = name.is_vague,
        .definition = definition,
        .source = definition.file ? definition : read_definition(index, &name.scope),
        .seen_at = address,
        .offset = dwarf_dieoffset(&origin),
        .die = origin};
    g_ptr_array_add(index->owned, name.symbol);
    g_hash_table_insert(index->functions, origin.addr, function);
    return function;
}

static struct code_source read_source(struct inlining_index *index, uint64_t address)
{
    Dwarf_Die unit = {0}, subprogram;
    struct copy *innermost = debug_data_find_subprogram(index->data, address, &unit, &subprogram)
                                 ? find_innermost(index, &subprogram, address)
                                 : NULL;
    struct code_source source = {innermost ? &innermost->inlining : NULL, {0}};

    if (unit.addr)
        source.line = debug_data_read_row(index->data, &unit, dwarf_getsrc_die(&unit, address));
    for (struct copy *copy = innermost; copy && !copy->inlining.function;
         copy = (struct copy *)copy->inlining.outer) {
        copy->inlining.function = find_function(index, &copy->die, address);
        copy->inlining.call =
            debug_data_read_place(index->data, &copy->die, DW_AT_call_file, DW_AT_call_line);
    }
    return source;
}

struct code_source inlining_find(struct inlining_index *index, uint64_t address)
{
    struct code_source *source = g_hash_table_lookup(index->sources, GSIZE_TO_POINTER(address));

    if (!source) {
        source = g_new(struct code_source, 1);
        *source = read_source(index, address);
        g_hash_table_insert(index->sources, GSIZE_TO_POINTER(address), source);
    }
    return *source;
}

/* Each function gets its first range. */
static GHashTable *index_by_origin(const GArray *ranges)
{
    GHashTable *by_origin = g_hash_table_new(NULL, NULL);

    for (guint i = ranges->len; i-- > 0;) {
        struct code_range *range = &g_array_index(ranges, struct code_range, i);

        g_hash_table_insert(by_origin, origin_of(range->die).addr, range);
    }
    return by_origin;
}

uint64_t inlining_find_out_of_line(struct inlining_index *index,
                                   const struct source_function *function)
{
    const GArray *ranges = debug_data_list_subprograms(index->data, function->seen_at);
    GHashTable *by_origin = g_hash_table_lookup(index->out_of_line, ranges);

    if (ranges && !by_origin) {
        by_origin = index_by_origin(ranges);
        g_hash_table_insert(index->out_of_line, (void *)ranges, by_origin);
    }

    const struct code_range *range =
        by_origin ? g_hash_table_lookup(by_origin, function->die.addr) : NULL;

    return range ? range->start : 0;
}
