#include "symbols/call_lines.h"

#include "symbols/debug_data.h"

#include <dwarf.h>

struct code_source image_find_source(struct image *image, uint64_t address)
{
    struct code_source source;

    debug_data_lock(image_debug_data(image));
    source = inlining_find(image_inlinings(image), address);
    debug_data_unlock(image_debug_data(image));
    return source;
}

uint64_t image_find_out_of_line(struct image *image, const struct source_function *function)
{
    uint64_t address;

    debug_data_lock(image_debug_data(image));
    address = inlining_find_out_of_line(image_inlinings(image), function);
    debug_data_unlock(image_debug_data(image));
    return address;
}

static bool is_copy_of(const struct inlining *copy, const struct function_text *function)
{
    struct source_line definition = copy->function->definition;

    if (!definition.file)
        return copy->function == function->origin;
    return definition.line == function->definition.line &&
           g_strcmp0(definition.file, function->definition.file) == 0;
}

static int find_call_line(struct code_source source, const struct function_text *function,
                          bool is_inlined_only)
{
    struct source_line place = source.line;

    for (const struct inlining *copy = source.innermost; copy; copy = copy->outer) {
        if (is_copy_of(copy, function) && !(is_inlined_only && copy == source.innermost))
            return g_strcmp0(place.file, function->definition.file) == 0 ? place.line : 0;
        place = copy->call;
    }
    return 0;
}

int image_find_call_line(struct image *image, uint64_t address,
                         const struct function_text *function, bool is_inlined_only)
{
    return find_call_line(image_find_source(image, address), function, is_inlined_only);
}

/* How many rows lie before `address`. libdw has sorted them. */
static size_t count_rows_before(Dwarf_Lines *rows, size_t count, Dwarf_Addr address)
{
    size_t low = 0;

    while (low < count) {
        size_t middle = low + (count - low) / 2;
        Dwarf_Addr found;

        if (dwarf_lineaddr(dwarf_onesrcline(rows, middle), &found) == 0 && found < address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static int find_last_line(struct image *image, Dwarf_Die *unit, Dwarf_Die *subprogram,
                          const struct function_text *function)
{
    int last = function->definition.line, line;
    Dwarf_Addr base, start, end, address;
    Dwarf_Lines *rows;
    size_t count;

    if (dwarf_getsrclines(unit, &rows, &count) != 0)
        return last;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(subprogram, next, &base, &start, &end)) > 0;) {
        for (size_t i = count_rows_before(rows, count, end); i-- > 0;) {
            Dwarf_Line *row = dwarf_onesrcline(rows, i);

            if (dwarf_lineaddr(row, &address) != 0 || address < start)
                break;
            /* The row's own line may be that of an inlined function further down the file. */
            if (dwarf_lineno(row, &line) == 0 && line > last) {
                line =
                    find_call_line(inlining_find(image_inlinings(image), address), function, false);
                last = MAX(last, line);
            }
        }
    }
    return last;
}

bool image_find_function_text(struct image *image, uint64_t address,
                              const struct source_function *inlined, struct function_text *text)
{
    struct debug_data *data = image_debug_data(image);
    const struct inlining *copy = inlined ? NULL : image_find_source(image, address).innermost;
    struct source_line definition;
    Dwarf_Die unit, subprogram;

    while (copy && copy->outer)
        copy = copy->outer;
    *text = (struct function_text){.origin = copy ? copy->function : inlined};
    if (inlined)
        definition = inlined->source;
    else
        image_find_definition(image, address, &definition);
    if (!text->origin || !definition.file)
        return false;
    debug_data_lock(data);
    if (debug_data_find_subprogram(data, inlined ? inlined->seen_at : address, &unit,
                                   &subprogram)) {
        Dwarf_Die origin = text->origin->die;

        text->definition = definition;
        text->directory = debug_data_read_directory(data, &unit);
        text->module_path = debug_data_original_path(data);
        text->last_line = find_last_line(image, &unit, &subprogram, text);
        text->has_digest = debug_data_read_digest(data, &origin, text->digest);
    }
    debug_data_unlock(data);
    return text->definition.file != NULL;
}
