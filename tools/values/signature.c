#include "values/signature.h"

#include "symbols/debug_data.h"
#include "symbols/die.h"
#include "values/callers.h"
#include "values/definitions.h"
#include "values/entry_location.h"

#include <string.h>

/* How far a result is followed through callers that return it. */
enum { CALLER_DEPTH_MAX = 3 };

struct signatures {
    struct image *image;
    const struct convention *convention;
    struct callers *callers;
    struct definitions *definitions; /* NULL until the debug data is locked. */
    int caller_depth;
};

struct parameter {
    Dwarf_Die declared, concrete; /* The second has the location. It is zero if it is missing. */
    struct type type;
    struct storage conventional;
    struct entry_location location;
};

struct function {
    struct function_entry entry;
    GArray *parameters;
    bool is_gcc;
    bool has_locations;     /* The compiler has followed the variables from the entry on. */
    bool is_unconventional; /* It follows another convention, or DWARF contradicts this one. */
    bool is_changed;   /* The compiler may have dropped or replaced parameters, or the result. */
    bool is_confirmed; /* DWARF shows each argument where the convention puts it. */
};

struct signatures *signatures_create(struct image *image)
{
    const struct convention *convention = convention_find(image_machine(image));

    if (!convention)
        return NULL;

    struct signatures *signatures = g_new0(struct signatures, 1);

    signatures->image = image;
    signatures->convention = convention;
    signatures->callers = callers_create(image);
    return signatures;
}

void signatures_destroy(struct signatures *signatures)
{
    if (signatures->definitions) {
        definitions_destroy(signatures->definitions);
        debug_data_unlock(image_debug_data(signatures->image));
    }
    callers_destroy(signatures->callers);
    g_free(signatures);
}

/* Any suffix marks a clone, except those that only make a name unique. */
static bool is_clone(const char *symbol)
{
    static const char *const harmless[] = {"lto_priv", "llvm", "localalias", "__uniq"};

    for (const char *dot = symbol; (dot = strchr(dot, '.')); dot++) {
        bool is_harmless = g_ascii_isdigit(dot[1]) && dot != strchr(symbol, '.');

        for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
            is_harmless |= g_str_has_prefix(dot + 1, harmless[i]);
        if (!is_harmless)
            return true;
    }
    return false;
}

GArray *signatures_lay_out(const struct signatures *signatures, const struct symbol *symbol,
                           const GArray *given)
{
    const struct formal *result = formals_find(given, RESULT_NAME);
    GArray *formals = formals_create();
    struct call_layout layout;
    struct storage returned = call_layout_begin(
        &layout, signatures->convention, result ? result->type : (struct type){.kind = TYPE_VOID});

    layout.is_lost = is_clone(symbol->name);
    for (guint i = 0; i < given->len; i++) {
        const struct formal *formal = &g_array_index(given, struct formal, i);

        if (formal != result)
            formals_add(formals, formal->name, formal->type,
                        call_layout_add(&layout, formal->type));
    }
    if (result && result->type.kind != TYPE_VOID)
        formals_add(formals, RESULT_NAME, result->type,
                    layout.is_lost ? (struct storage){0} : returned);
    return formals;
}

static GArray *list_parameters(Dwarf_Die *function)
{
    GArray *dies = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));

    FOR_EACH_CHILD (child, function) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            g_array_append_val(dies, child);
        if (dwarf_tag(&child) != DW_TAG_GNU_formal_parameter_pack)
            continue;
        FOR_EACH_CHILD (member, &child)
            g_array_append_val(dies, member);
    }
    return dies;
}

/* GCC declares these for every constructor and destructor, though only some variants take them. */
static bool is_optional(Dwarf_Die *parameter)
{
    return g_str_equal(die_name(parameter), "__in_chrg") ||
           g_str_equal(die_name(parameter), "__vtt_parm");
}

/* The order is that of the source. A clone's own list has another, and may have gaps. */
static void find_parameters(struct function *function, struct definitions *definitions)
{
    Dwarf_Die origin = die_origin(function->entry.subprogram);
    g_autoptr(GArray) declared = list_parameters(&origin);
    g_autoptr(GArray) concrete = list_parameters(&function->entry.subprogram);
    guint paired = 0;

    for (guint i = 0; i < declared->len; i++) {
        struct parameter parameter = {.declared = g_array_index(declared, Dwarf_Die, i)};

        for (guint k = 0; k < concrete->len && !parameter.concrete.addr; k++) {
            if (die_origin(g_array_index(concrete, Dwarf_Die, k)).addr ==
                die_origin(parameter.declared).addr)
                parameter.concrete = g_array_index(concrete, Dwarf_Die, k);
        }
        paired += parameter.concrete.addr != NULL;
        if (!parameter.concrete.addr && is_optional(&parameter.declared))
            continue;
        parameter.type = type_of(&parameter.declared, definitions);
        parameter.location =
            entry_location_find(&function->entry, &parameter.concrete, &parameter.type);
        g_array_append_val(function->parameters, parameter);
    }
    function->is_unconventional |= paired < concrete->len;
}

#define FOR_EACH_PARAMETER(each, function)                                                         \
    for (struct parameter * (each) = (void *)(function)->parameters->data;                         \
         (each) <                                                                                  \
         &g_array_index((function)->parameters, struct parameter, (function)->parameters->len);    \
         (each)++)

static const char *producer_of(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_producer, &attribute));

    return producer ? producer : "";
}

/* From release 8 on, GCC lists a variable's value before the first statement, even if it lasts for
 * no instruction. It does not after link-time optimisation, whose producer is "GNU GIMPLE". */
static bool lists_first_values(const char *producer)
{
    const char *release = g_str_has_prefix(producer, "GNU C") ? strchr(producer + 4, ' ') : NULL;

    return release && g_ascii_strtoull(release, NULL, 10) >= 8 && !strstr(producer, " -gno-") &&
           !strstr(producer, " -gstrict-dwarf") && !strstr(producer, " -fno-var-tracking");
}

/* GCC records its options, and the last level counts. LLVM marks the functions that it optimised;
 * where that mark is not allowed, the locations tell. */
static bool has_locations(struct function *function, const char *producer)
{
    Dwarf_Die *subprogram = &function->entry.subprogram;

    if (function->is_gcc) {
        const char *level = g_strrstr(producer, " -O");

        return (level ? level[3] != '0' : function->is_changed) &&
               !strstr(producer, " -fno-var-tracking ") &&
               !g_str_has_suffix(producer, " -fno-var-tracking");
    }
    FOR_EACH_PARAMETER (parameter, function) {
        if (!parameter->location.is_in_frame && parameter->type.kind != TYPE_RECORD)
            return true;
    }
    return dwarf_hasattr(subprogram, DW_AT_call_all_calls) ||
           dwarf_hasattr(subprogram, DW_AT_GNU_all_call_sites);
}

static bool uses_register(const struct storage *storage, int number)
{
    for (unsigned i = 0; i < storage->count; i++) {
        const struct dwell_place *place = &storage->parts[i].place;

        if (place->base == DWELL_BASE_REGISTER && (int)place->number == number)
            return true;
    }
    return false;
}

static bool is_on_stack(const struct function *function, const struct storage *storage)
{
    return uses_register(storage,
                         (int)convention_stack_arguments(function->entry.convention).number);
}

static bool contradicts(const struct function *function, const struct parameter *parameter)
{
    const struct entry_location *location = &parameter->location;

    if (parameter->conventional.count == 0)
        return false;
    if (function->has_locations && location->source_register >= 0)
        return !uses_register(&parameter->conventional, location->source_register);
    /* The ms_abi attribute shows only in where an unoptimised function saves its registers. */
    return is_on_stack(function, &location->storage) &&
           !is_on_stack(function, &parameter->conventional);
}

/* Whether DWARF shows that the argument arrives where the convention puts it. */
static bool confirms(const struct function *function, const struct parameter *parameter)
{
    if (is_on_stack(function, &parameter->conventional))
        return parameter->location.is_in_frame && parameter->type.kind != TYPE_RECORD;
    return parameter->location.source_register >= 0 && parameter->type.kind != TYPE_RECORD;
}

static struct storage lay_out(struct function *function, struct type result, bool is_prototyped)
{
    struct call_layout layout;
    struct storage returned = call_layout_begin(&layout, function->entry.convention, result);

    function->is_confirmed = true;
    FOR_EACH_PARAMETER (parameter, function) {
        parameter->conventional = call_layout_add(&layout, parameter->type);
        /* Without a prototype, a float arrives as a double. */
        if (!is_prototyped && parameter->type.kind == TYPE_FLOAT && parameter->type.bytes < 8)
            parameter->conventional.count = parameter->location.storage.count = 0;
        function->is_unconventional |= !function->is_changed && contradicts(function, parameter);
        function->is_confirmed &=
            confirms(function, parameter) && !contradicts(function, parameter);
    }
    return returned;
}

/* After `a = b`, both claim one register, and DWARF does not say whose it was. */
static bool shares_register(const struct function *function, const struct parameter *parameter)
{
    FOR_EACH_PARAMETER (other, function) {
        if (other != parameter && other->location.source_register >= 0 &&
            uses_register(&parameter->location.storage, other->location.source_register))
            return true;
    }
    return false;
}

static struct storage choose_storage(const struct function *function,
                                     const struct parameter *parameter)
{
    const struct entry_location *location = &parameter->location;

    if (function->is_unconventional || (function->is_changed && !function->is_confirmed) ||
        parameter->conventional.count == 0) {
        bool is_trusted = function->has_locations && !shares_register(function, parameter);

        return is_trusted ? location->storage : (struct storage){0};
    }
    /* LLVM lets callers pass garbage for an argument that the function does not use. */
    if (!function->is_gcc && function->has_locations && location->source_register < 0 &&
        !location->is_in_frame)
        return (struct storage){0};
    return parameter->conventional;
}

/* Assemblers and -g1 name functions, but describe no types. */
static bool is_described(struct function *function)
{
    Dwarf_Die *subprogram = &function->entry.subprogram, origin = die_origin(*subprogram), unit;

    if (!dwarf_diecu(&origin, &unit, NULL, NULL) || dwarf_srclang(&unit) == DW_LANG_Mips_Assembler)
        return false;
    if (function->parameters->len > 0 || dwarf_hasattr_integrate(subprogram, DW_AT_type) ||
        dwarf_hasattr_integrate(subprogram, DW_AT_prototyped))
        return true;
    FOR_EACH_CHILD (child, &unit) {
        if (dwarf_tag(&child) == DW_TAG_base_type || dwarf_tag(&child) == DW_TAG_imported_unit)
            return true;
    }
    return false;
}

/* The entry is at the start of the first range. Any other is code that was moved away. */
static bool begins_at(Dwarf_Die *subprogram, uint64_t address)
{
    Dwarf_Addr base, start, end;

    return dwarf_ranges(subprogram, 0, &base, &start, &end) > 0 && start == address;
}

struct result_search {
    struct signatures *signatures;
    int result_register;
};

static bool returns_result(uint64_t address, void *data)
{
    struct result_search *search = data;
    struct signatures *signatures = search->signatures;
    struct symbol symbol;

    if (signatures->caller_depth == CALLER_DEPTH_MAX ||
        !image_find_symbol(signatures->image, address, &symbol))
        return false;
    signatures->caller_depth++;

    g_autoptr(GArray) formals = signatures_find(signatures, &symbol);
    const struct formal *result = formals ? formals_find(formals, RESULT_NAME) : NULL;

    signatures->caller_depth--;
    return result && result->type.kind != TYPE_RECORD &&
           uses_register(&result->storage, search->result_register);
}

static bool keeps_result(struct signatures *signatures, const struct function *function,
                         const struct symbol *symbol, const struct formal *result)
{
    struct result_search search = {signatures, (int)result->storage.parts[0].place.number};
    bool is_float = result->type.kind == TYPE_FLOAT;

    if (function->is_unconventional || !function->is_changed)
        return !function->is_unconventional;
    /* Of a struct, single fields may have been dropped. */
    return result->storage.count == 1 && result->type.kind != TYPE_RECORD &&
           (!function->is_gcc ||
            callers_lose_result_register(signatures->callers, symbol, is_float)) &&
           callers_use_result(signatures->callers, symbol->address, is_float, returns_result,
                              &search);
}

GArray *signatures_find(struct signatures *signatures, const struct symbol *symbol)
{
    g_autoptr(GArray) parameters = g_array_new(FALSE, FALSE, sizeof(struct parameter));
    struct function function = {{signatures->convention, .address = symbol->address},
                                .parameters = parameters};
    struct debug_data *data = image_debug_data(signatures->image);
    Dwarf_Die unit, *subprogram = &function.entry.subprogram;

    if (!signatures->definitions)
        signatures->definitions = definitions_create(debug_data_lock(data));
    if (!debug_data_find_subprogram(data, symbol->address, &unit, subprogram) ||
        !begins_at(subprogram, symbol->address) || !dwarf_diecu(subprogram, &unit, NULL, NULL))
        return NULL;

    /* After link-time optimisation, only the origin has the function's own language. */
    Dwarf_Die origin = die_origin(*subprogram);
    int language = die_language(die_language(&origin) >= 0 ? &origin : subprogram);
    const char *producer = producer_of(&unit);

    function.is_gcc = g_str_has_prefix(producer, "GNU ");
    function.entry.trusts_constants = lists_first_values(producer);
    function.is_changed = is_clone(symbol->name);
    function.is_unconventional =
        !(language_is_c(language) || language_is_cxx(language)) ||
        die_number(subprogram, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal;
    find_parameters(&function, signatures->definitions);
    if (!is_described(&function))
        return NULL;
    function.has_locations = has_locations(&function, producer);
    /* GCC renames a function that it changes. LLVM may change any whose calls it all sees. */
    function.is_changed |= !function.is_gcc && function.has_locations && symbol->is_local &&
                           callers_exist(signatures->callers, symbol->address, subprogram);

    GArray *formals = formals_create();
    struct formal result = {.type = type_of(subprogram, signatures->definitions)};

    result.storage =
        lay_out(&function, result.type,
                !language_is_c(language) || dwarf_hasattr_integrate(subprogram, DW_AT_prototyped));
    FOR_EACH_PARAMETER (parameter, &function)
        formals_add(formals, die_name(&parameter->declared), parameter->type,
                    choose_storage(&function, parameter));
    if (result.type.kind != TYPE_VOID)
        formals_add(formals, RESULT_NAME, result.type,
                    keeps_result(signatures, &function, symbol, &result) ? result.storage
                                                                         : (struct storage){0});
    return formals;
}
