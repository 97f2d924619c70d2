#include "symbols/call_lines.h"

#include "symbols/debug_data.h"

#include <dwarf.h>

enum { SCOPES_MAX = 256, ORIGIN_HOPS_MAX = 4 };

/* The function that contains an address, followed by those inlined there, innermost last. */
struct inlining {
    Dwarf_Die unit;
    Dwarf_Die functions[SCOPES_MAX];
    int count;
};

/* Replaces `scope` with its child that covers `address`. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
    if (dwarf_child(scope, scope) != 0)
        return false;
    do {
        if (dwarf_tag(scope) != DW_TAG_subprogram && dwarf_haspc(scope, address) == 1)
            return true;
    } while (dwarf_siblingof(scope, scope) == 0);
    return false;
}

static bool find_inlining(struct debug_data *data, uint64_t address, struct inlining *inlining)
{
    Dwarf_Die scope;

    if (!debug_data_find_subprogram(data, address, &inlining->unit, &scope))
        return false;
    inlining->functions[0] = scope;
    inlining->count = 1;
    while (inlining->count < SCOPES_MAX && descend(&scope, address))
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            inlining->functions[inlining->count++] = scope;
    return true;
}

static uint64_t origin_of(Dwarf_Die die)
{
    Dwarf_Attribute origin;

    for (int hops = 0; hops < ORIGIN_HOPS_MAX && dwarf_attr(&die, DW_AT_abstract_origin, &origin);
         hops++)
        dwarf_formref_die(&origin, &die);
    return dwarf_dieoffset(&die);
}

static bool is_copy_of(struct debug_data *data, Dwarf_Die *die,
                       const struct function_text *function)
{
    struct source_line definition =
        debug_data_read_place(data, die, DW_AT_decl_file, DW_AT_decl_line);

    if (!definition.file)
        return origin_of(*die) == function->origin;
    return definition.line == function->definition.line &&
           g_strcmp0(definition.file, function->definition.file) == 0;
}

static int find_call_line(struct debug_data *data, uint64_t address,
                          const struct function_text *function, bool is_inlined_only)
{
    struct inlining inlining;

    if (!find_inlining(data, address, &inlining))
        return 0;

    struct source_line place =
        debug_data_read_row(data, &inlining.unit, dwarf_getsrc_die(&inlining.unit, address));
    for (int i = inlining.count - 1; i >= 0; i--) {
        Dwarf_Die *die = &inlining.functions[i];

        if (is_copy_of(data, die, function) && !(is_inlined_only && i == inlining.count - 1))
            return g_strcmp0(place.file, function->definition.file) == 0 ? place.line : 0;
        place = debug_data_read_place(data, die, DW_AT_call_file, DW_AT_call_line);
    }
    return 0;
}

int image_find_call_line(struct image *image, uint64_t address,
                         const struct function_text *function, bool is_inlined_only)
{
    struct debug_data *data = image_debug_data(image);
    int line;

    debug_data_lock(data);
    line = find_call_line(data, address, function, is_inlined_only);
    debug_data_unlock(data);
    return line;
}

static int find_last_line(struct debug_data *data, Dwarf_Die *unit, Dwarf_Die *subprogram,
                          const struct function_text *function)
{
    int last = function->definition.line;
    Dwarf_Lines *rows;
    size_t count = 0;

    dwarf_getsrclines(unit, &rows, &count);
    while (count-- > 0) {
        Dwarf_Line *row = dwarf_onesrcline(rows, count);
        Dwarf_Addr address;
        int line;

        /* The row's own line may be that of an inlined function further down the file. */
        if (dwarf_lineno(row, &line) == 0 && line > last && dwarf_lineaddr(row, &address) == 0 &&
            dwarf_haspc(subprogram, address) == 1) {
            line = find_call_line(data, address, function, false);
            last = MAX(last, line);
        }
    }
    return last;
}

bool image_find_function_text(struct image *image, uint64_t address, struct function_text *text)
{
    struct debug_data *data = image_debug_data(image);
    struct source_line definition;
    Dwarf_Die unit, subprogram;
    Dwarf_Attribute file;

    *text = (struct function_text){0};
    if (!image_find_definition(image, address, &definition))
        return false;
    debug_data_lock(data);
    if (debug_data_find_subprogram(data, address, &unit, &subprogram)) {
        text->definition = definition;
        text->directory = unit_directory(&unit);
        text->module_path = debug_data_original_path(data);
        text->origin = origin_of(subprogram);
        text->last_line = find_last_line(data, &unit, &subprogram, text);
        text->has_digest = source_digest_find(
            dwarf_attr_integrate(&subprogram, DW_AT_decl_file, &file), text->digest);
    }
    debug_data_unlock(data);
    return text->definition.file != NULL;
}
