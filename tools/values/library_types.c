#include "values/library_types.h"

#include "common/base/pattern.h"
#include "symbols/die.h"
#include "values/definitions.h"

/* In libc++'s other namespaces, the layouts differ. */
static const struct {
    const char *scoped_name, *name;
    struct library_string string;
} strings[] = {
    {"std::__cxx11::basic_string",
     "basic_string<char, *, std::allocator<char>*",
     {STRING_POINTER_THEN_LENGTH, false}},
    {"std::basic_string",
     "basic_string<char, *, std::allocator<char>*",
     {STRING_LENGTH_BEFORE_TEXT, false}},
    {"std::__1::basic_string",
     "basic_string<char, *, std::__1::allocator<char>*",
     {STRING_LIBCXX, false}},
    {"std::basic_string_view", "basic_string_view<char, *", {STRING_LENGTH_THEN_POINTER, true}},
    {"std::__1::basic_string_view",
     "basic_string_view<char, *",
     {STRING_POINTER_THEN_LENGTH, true}},
};

struct library_string library_find_string(struct type type)
{
    for (size_t i = 0; type.kind == TYPE_RECORD && i < G_N_ELEMENTS(strings); i++) {
        if (pattern_matches(strings[i].name, die_name(&type.die)) &&
            g_str_equal(strings[i].scoped_name,
                        definitions_scoped_name(type.definitions, &type.die)))
            return strings[i].string;
    }
    return (struct library_string){.layout = STRING_NONE};
}

static bool points_to(const struct field *field, const void *element)
{
    return field->type.kind == TYPE_POINTER &&
           type_target(field->type).die.addr == ((const struct type *)element)->die.addr;
}

bool library_find_pointer(struct type type, struct field *pointer)
{
    if (type.kind != TYPE_RECORD || !type_complete(&type))
        return false;

    const char *name = definitions_scoped_name(type.definitions, &type.die);

    if (!pattern_matches("std*::unique_ptr", name) && !pattern_matches("std*::shared_ptr", name))
        return false;
    FOR_EACH_CHILD (child, &type.die) {
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter) {
            struct type element = type_of(&child, type.definitions);

            return type_find_field(type, points_to, &element, true, pointer);
        }
    }
    return false;
}
