#include "values/signature.h"

#include "symbols/debug_data.h"
#include "values/die.h"
#include "values/entry_location.h"

#include <string.h>

struct parameter {
    Dwarf_Die declared, concrete; /* The second has the location. It is zero if it is missing. */
    struct type type;
    struct storage conventional;
    struct entry_location location;
};

struct function {
    struct function_entry entry;
    GArray *parameters;
    bool has_locations; /* The compiler has followed the variables from the entry on. */
    /* The convention holds for no argument, or perhaps not for all. */
    bool is_changed, may_be_changed;
};

static void clear_variable(void *variable)
{
    g_free(((struct variable *)variable)->name);
}

GArray *variables_create(void)
{
    GArray *variables = g_array_new(FALSE, FALSE, sizeof(struct variable));

    g_array_set_clear_func(variables, clear_variable);
    return variables;
}

const struct variable *variables_find(const GArray *variables, const char *name)
{
    for (guint i = 0; i < variables->len; i++) {
        if (g_str_equal(g_array_index(variables, struct variable, i).name, name))
            return &g_array_index(variables, struct variable, i);
    }
    return NULL;
}

/* A parameter without a name of its own, as in a pack, is called by its position. */
static void add_variable(GArray *variables, const char *name, struct type type,
                         struct storage storage)
{
    struct variable variable = {*name && !variables_find(variables, name)
                                    ? g_strdup(name)
                                    : g_strdup_printf("arg%u", variables->len + 1),
                                type, storage};

    g_array_append_val(variables, variable);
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

GArray *signature_from_spec(const GArray *given, const struct convention *convention,
                            const struct symbol *symbol)
{
    const struct variable *result = variables_find(given, RESULT_NAME);
    GArray *variables = variables_create();
    struct call_layout layout;
    struct storage returned = call_layout_begin(
        &layout, convention, result ? result->type : (struct type){.kind = TYPE_VOID});

    layout.is_lost = is_clone(symbol->name);
    for (guint i = 0; i < given->len; i++) {
        const struct variable *variable = &g_array_index(given, struct variable, i);

        if (variable != result)
            add_variable(variables, variable->name, variable->type,
                         call_layout_add(&layout, variable->type));
    }
    if (result && result->type.kind != TYPE_VOID)
        add_variable(variables, RESULT_NAME, result->type,
                     layout.is_lost ? (struct storage){0} : returned);
    return variables;
}

static Dwarf_Die origin_of(Dwarf_Die die)
{
    for (int depth = 0; depth < DIE_DEPTH_MAX && die_follow(&die, DW_AT_abstract_origin); depth++)
        continue;
    return die;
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
    Dwarf_Die origin = origin_of(function->entry.subprogram);
    g_autoptr(GArray) declared = list_parameters(&origin);
    g_autoptr(GArray) concrete = list_parameters(&function->entry.subprogram);
    guint paired = 0;

    for (guint i = 0; i < declared->len; i++) {
        struct parameter parameter = {.declared = g_array_index(declared, Dwarf_Die, i)};

        for (guint k = 0; k < concrete->len && !parameter.concrete.addr; k++) {
            if (origin_of(g_array_index(concrete, Dwarf_Die, k)).addr ==
                origin_of(parameter.declared).addr)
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
    function->is_changed |= paired < concrete->len;
}

#define FOR_EACH_PARAMETER(each, function)                                                         \
    for (struct parameter * (each) = (void *)(function)->parameters->data;                         \
         (each) <                                                                                  \
         &g_array_index((function)->parameters, struct parameter, (function)->parameters->len);    \
         (each)++)

static const char *producer_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die unit;
    const char *producer = dwarf_formstring(
        dwarf_attr_integrate(dwarf_diecu(die, &unit, NULL, NULL), DW_AT_producer, &attribute));

    return producer ? producer : "";
}

/* GCC records its options, and the last level counts. LLVM marks the functions that it optimised;
 * where that mark is not allowed, the locations tell. */
static bool has_locations(struct function *function, const char *producer)
{
    Dwarf_Die *subprogram = &function->entry.subprogram;

    if (function->entry.is_gcc) {
        const char *level = g_strrstr(producer, " -O");

        return (level ? level[3] != '0' : function->is_changed) &&
               !g_regex_match_simple(" -fno-var-tracking( |$)", producer, 0, 0);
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
    bool is_confirmed = true;

    FOR_EACH_PARAMETER (parameter, function) {
        parameter->conventional = call_layout_add(&layout, parameter->type);
        /* Without a prototype, a float arrives as a double. */
        if (!is_prototyped && parameter->type.kind == TYPE_FLOAT && parameter->type.bytes < 8)
            parameter->conventional.count = parameter->location.storage.count = 0;
        function->is_changed |= contradicts(function, parameter);
        is_confirmed &= confirms(function, parameter);
    }
    /* No debug data says whether a result that no caller uses was dropped. */
    if (function->is_changed || function->may_be_changed)
        returned.count = 0;
    function->is_changed |= function->may_be_changed && !is_confirmed;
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

    if (function->is_changed || parameter->conventional.count == 0) {
        bool is_trusted = function->has_locations && !shares_register(function, parameter);

        return is_trusted ? location->storage : (struct storage){0};
    }
    /* LLVM lets callers pass garbage for an argument that the function does not use. */
    if (!function->entry.is_gcc && function->has_locations && location->source_register < 0 &&
        !location->is_in_frame)
        return (struct storage){0};
    return parameter->conventional;
}

/* Assemblers and -g1 name functions, but describe no types. */
static bool is_described(struct function *function)
{
    Dwarf_Die *subprogram = &function->entry.subprogram, origin = origin_of(*subprogram), unit;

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

GArray *signature_from_debug_data(struct debug_data *data, struct definitions *definitions,
                                  const struct convention *convention, const struct symbol *symbol)
{
    g_autoptr(GArray) parameters = g_array_new(FALSE, FALSE, sizeof(struct parameter));
    struct function function = {{convention, .address = symbol->address}, .parameters = parameters};
    Dwarf_Die unit, *subprogram = &function.entry.subprogram;

    if (!debug_data_find_subprogram(data, symbol->address, &unit, subprogram) ||
        !begins_at(subprogram, symbol->address))
        return NULL;

    /* After link-time optimisation, only the origin has the function's own language. */
    Dwarf_Die origin = origin_of(*subprogram);
    int language = die_language(die_language(&origin) >= 0 ? &origin : subprogram);
    const char *producer = producer_of(subprogram);

    function.entry.is_gcc = g_str_has_prefix(producer, "GNU ");
    function.is_changed =
        is_clone(symbol->name) || !(language_is_c(language) || language_is_cxx(language)) ||
        die_number(subprogram, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal;
    find_parameters(&function, definitions);
    if (!is_described(&function))
        return NULL;
    function.has_locations = has_locations(&function, producer);
    /* GCC renames a function that it changes. LLVM does not. */
    function.may_be_changed = !function.entry.is_gcc && function.has_locations && symbol->is_local;

    GArray *variables = variables_create();
    struct type result = type_of(subprogram, definitions);
    struct storage returned =
        lay_out(&function, result,
                !language_is_c(language) || dwarf_hasattr_integrate(subprogram, DW_AT_prototyped));

    FOR_EACH_PARAMETER (parameter, &function)
        add_variable(variables, die_name(&parameter->declared), parameter->type,
                     choose_storage(&function, parameter));
    if (result.kind != TYPE_VOID)
        add_variable(variables, RESULT_NAME, result, returned);
    return variables;
}
