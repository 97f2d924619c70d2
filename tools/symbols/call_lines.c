#include "symbols/call_lines.h"

#include "symbols/debug_data.h"
#include "symbols/image_state.h"
#include "symbols/source_digest.h"

#include <dwarf.h>

enum { SCOPES_MAX = 256, ORIGIN_HOPS_MAX = 4 };

/* The function that holds an address, and then each that is inlined there, the innermost last. */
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

static bool find_inlining(struct image *image, uint64_t address, struct inlining *inlining)
{
    Dwarf_Die scope;

    if (!image_find_subprogram(image, address, &inlining->unit, &scope))
        return false;
    inlining->functions[0] = scope;
    inlining->count = 1;
    while (inlining->count < SCOPES_MAX && descend(&scope, address))
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            inlining->functions[inlining->count++] = scope;
    return true;
}

static struct source_line read_place(struct image *image, Dwarf_Die *die, unsigned file_attribute,
                                     unsigned line_attribute)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line;

    if (dwarf_formudata(dwarf_attr_integrate(die, line_attribute, &attribute), &line) != 0)
        return (struct source_line){0};
    return (struct source_line){
        image_attribute_file(image, dwarf_attr_integrate(die, file_attribute, &attribute)),
        (int)line};
}

static uint64_t origin_of(Dwarf_Die die)
{
    Dwarf_Attribute origin;

    for (int hops = 0; hops < ORIGIN_HOPS_MAX && dwarf_attr(&die, DW_AT_abstract_origin, &origin);
         hops++)
        dwarf_formref_die(&origin, &die);
    return dwarf_dieoffset(&die);
}

static bool is_copy_of(struct image *image, Dwarf_Die *die, const struct function_text *function)
{
    struct source_line definition = read_place(image, die, DW_AT_decl_file, DW_AT_decl_line);

    if (!definition.file)
        return origin_of(*die) == function->origin;
    return definition.line == function->definition.line &&
           g_strcmp0(definition.file, function->definition.file) == 0;
}

static int find_call_line(struct image *image, uint64_t address,
                          const struct function_text *function, bool is_inlined_only)
{
    struct inlining inlining;

    if (!find_inlining(image, address, &inlining))
        return 0;

    struct source_line place =
        image_read_row(image, &inlining.unit, dwarf_getsrc_die(&inlining.unit, address));
    for (int i = inlining.count - 1; i >= 0; i--) {
        Dwarf_Die *die = &inlining.functions[i];

        if (is_copy_of(image, die, function) && !(is_inlined_only && i == inlining.count - 1))
            return g_strcmp0(place.file, function->definition.file) == 0 ? place.line : 0;
        place = read_place(image, die, DW_AT_call_file, DW_AT_call_line);
    }
    return 0;
}

int image_find_call_line(struct image *image, uint64_t address,
                         const struct function_text *function, bool is_inlined_only)
{
    image_lock_dwarf(image);

    int line = find_call_line(image, address, function, is_inlined_only);
    image_unlock_dwarf(image);
    return line;
}

static int find_last_line(struct image *image, Dwarf_Die *unit, Dwarf_Die *subprogram,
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

        /* The row itself may be that of an inlined function further down the file. */
        if (dwarf_lineno(row, &line) == 0 && line > last && dwarf_lineaddr(row, &address) == 0 &&
            dwarf_haspc(subprogram, address) == 1) {
            line = find_call_line(image, address, function, false);
            last = MAX(last, line);
        }
    }
    return last;
}

bool image_find_function_text(struct image *image, uint64_t address, struct function_text *text)
{
    Dwarf_Die unit, subprogram;
    Dwarf_Attribute file;

    *text = (struct function_text){0};
    image_lock_dwarf(image);
    if (image_find_subprogram(image, address, &unit, &subprogram) &&
        image_find_definition(image, address, &text->definition)) {
        text->directory = unit_directory(&unit);
        text->module_path = image->original_path;
        text->origin = origin_of(subprogram);
        text->last_line = find_last_line(image, &unit, &subprogram, text);
        text->has_digest = source_digest_find(
            dwarf_attr_integrate(&subprogram, DW_AT_decl_file, &file), text->digest);
    }
    image_unlock_dwarf(image);
    return text->definition.file != NULL;
}
