/* A recursive descent over the mangling grammar of the Itanium C++ ABI, with a function for each
 * production. It knows only where each part ends, and which parts a back reference can stand
 * for. */
#include "common/names/mangling.h"

#include "common/names/symbol_reader.h"

static production type, expression, argument, encoding, component, local_scope;

/* Names */

static void identifier(struct parser *parser)
{
    const char *start = parser->in;
    size_t length = skip_number(parser, DIGITS);

    parser->has_failed |= length == 0;
    length += (size_t)(parser->in - start);
    parser->in = start;
    copy(parser, length);
}

static void argument_list(struct parser *parser)
{
    bool was_in_conversion = parser->is_in_conversion;

    parser->is_in_conversion = false;
    copy(parser, 1);
    list(parser, argument, "E");
    parser->is_in_conversion = was_in_conversion;
}

static void optional_arguments(struct parser *parser)
{
    if (peek(parser, 0) == 'I')
        omit_if(parser, parser->is_short, argument_list);
}

static void parameter_number(struct parser *parser)
{
    if (copy_if(parser, "TL"))
        copy_through(parser, "_");
    copy_through(parser, "_");
}

/* A short name omits the arguments that a template parameter stands for, so it shows "T". */
static void template_parameter(struct parser *parser)
{
    omit_if(parser, parser->is_short, parameter_number);
    emit(parser, parser->is_short ? "1T" : "");
}

/* The demangler cannot leave out a lambda's parameters, so a short name has the lambda as a plain
 * identifier, such as "{lambda#1}". */
static void lambda(struct parser *parser)
{
    TEXT(label, 24);

    emit(parser, parser->is_short ? "" : "U");
    parser->in++;
    omit_if(parser, parser->is_short, argument_list);
    if (!parser->is_short) {
        copy_through(parser, "_");
        return;
    }
    text_add(&label, "{lambda#");
    text_add_decimal(&label, skip_index(parser, DIGITS) + 1);
    text_add(&label, "}");
    if (!parser->is_omitting)
        text_add_decimal(parser->out, label.length);
    emit(parser, label.start);
}

static void operator_name(struct parser *parser)
{
    if (copy_if(parser, "cv")) {
        parser->is_in_conversion = true;
        descend(parser, type);
        parser->is_in_conversion = false;
    } else {
        bool has_name = (sees(parser, 0, "l") && sees(parser, 1, "i")) || sees(parser, 1, DIGITS);

        parser->has_failed |= peek(parser, 0) < 'a' || peek(parser, 0) > 'z';
        copy(parser, 2);
        if (has_name)
            identifier(parser);
    }
}

/* Copies an abbreviation such as "Ss". Before a constructor or destructor the demangler would print
 * the template arguments of these classes, so a short name gets the bare class instead. */
static void abbreviation(struct parser *parser)
{
    static const char codes[] = "siod";
    static const char *const classes[] = {"St12basic_string", "St13basic_istream",
                                          "St13basic_ostream", "St14basic_iostream"};

    if (parser->is_short && sees(parser, 1, codes) && sees(parser, 2, "CD")) {
        emit(parser, classes[strchr(codes, parser->in[1]) - codes]);
        parser->in += 2;
    } else {
        copy(parser, 2);
    }
}

static void abi_tags(struct parser *parser)
{
    while (copy_if(parser, "B"))
        identifier(parser);
}

static void skip_discriminator(struct parser *parser)
{
    if (sees(parser, 0, "_") && sees(parser, 1, DIGITS))
        parser->in += 2;
    else if (sees(parser, 2, DIGITS) && skip_if(parser, "__"))
        skip_index(parser, DIGITS);
}

/* Names do not show the C++20 module that they belong to. */
static void skip_module(struct parser *parser)
{
    const char *start = parser->in;

    if (sees_reference(parser) && parser->symbol[skip_reference(parser).start] != 'W')
        parser->in = start;
    for (start = parser->in; skip_if(parser, "WP") || skip_if(parser, "W"); start = parser->in) {
        omit_if(parser, true, identifier);
        remember(parser, start, true);
    }
}

/* A class or a namespace that a back reference stands for, as the start of a longer name. */
static void repeated_prefix(struct parser *parser)
{
    if (peek(parser, 0) == 'Z')
        omit_if(parser, true, local_scope);
    skip_if(parser, "N");
    do
        component(parser);
    while (peek(parser, 0) && !sees(parser, 0, "E_"));
}

static void component(struct parser *parser)
{
    skip_module(parser);
    parser->is_friend |= skip_if(parser, "F") && !parser->is_omitting;
    skip_if(parser, "L"); /* Internal linkage. */
    if (sees(parser, 0, DIGITS)) {
        identifier(parser);
    } else if (sees_reference(parser)) {
        repeat(parser, skip_reference(parser), repeated_prefix);
    } else if (sees(parser, 0, "S")) {
        abbreviation(parser);
    } else if (sees(parser, 0, "I")) {
        optional_arguments(parser);
    } else if (sees(parser, 0, "T")) {
        template_parameter(parser);
    } else if (skip_if(parser, "CI")) { /* An inherited constructor, and its base. */
        emit(parser, "C");
        copy(parser, 1);
        omit_if(parser, true, type);
    } else if (sees(parser, 0, "CD") && sees(parser, 1, DIGITS)) {
        copy(parser, 2);
    } else if (copy_if(parser, "Dt") || copy_if(parser, "DT") || copy_if(parser, "DC")) {
        list(parser, expression, "E");
    } else if (copy_if(parser, "Ut")) {
        copy_through(parser, "_");
    } else if (sees(parser, 0, "U") && sees(parser, 1, "l")) {
        lambda(parser);
    } else {
        operator_name(parser);
    }
    omit_if(parser, parser->is_short, abi_tags);
    skip_if(parser, "M"); /* What follows is in this member's initialiser. */
}

static void member_qualifiers(struct parser *parser)
{
    skip_if(parser, "H"); /* An explicit object parameter. */
    while (sees(parser, 0, "rVKRO"))
        copy(parser, 1);
}

static void nested_name(struct parser *parser)
{
    const char *start;

    omit_if(parser, parser->is_short, member_qualifiers);
    for (start = parser->in; peek(parser, 0) && peek(parser, 0) != 'E';) {
        bool is_known = parser->in == start && peek(parser, 0) == 'S';

        component(parser);
        if (!is_known && peek(parser, 0) != 'E')
            remember(parser, start, true);
    }
    emit(parser, parser->has_failed ? "3..." : "");
    expect(parser, "E");
}

static void local_scope(struct parser *parser)
{
    expect(parser, "Z");
    descend(parser, encoding);
    expect(parser, "E");
    if (sees(parser, 1, DIGITS "_") && copy_if(parser, "d")) /* In a default argument. */
        copy_through(parser, "_");
    emit(parser, parser->has_failed ? "3..." : "");
}

static void name(struct parser *parser)
{
    const char *start = parser->in;

    if (copy_if(parser, "N")) {
        nested_name(parser);
    } else if (peek(parser, 0) == 'Z') {
        local_scope(parser);
        if (!copy_if(parser, "s")) /* A string has no name. */
            descend(parser, name);
        skip_discriminator(parser);
    } else {
        skip_module(parser);
        if (!copy_if(parser, "St") && sees_reference(parser)) {
            emit(parser, "N");
            component(parser);
            optional_arguments(parser);
            emit(parser, "E");
            return;
        }
        component(parser);
        if (peek(parser, 0) == 'I')
            remember(parser, start, true);
        optional_arguments(parser);
    }
}

/* Types */

static void function_part(struct parser *parser)
{
    if (sees(parser, 0, "Y") || (sees(parser, 0, "RO") && sees(parser, 1, "E")))
        copy(parser, 1);
    else
        type(parser);
}

static bool type_qualifier(struct parser *parser)
{
    if (copy_if(parser, "DO"))
        list(parser, expression, "E");
    else if (copy_if(parser, "Dw"))
        list(parser, type, "E");
    else
        return copy_if(parser, "r") || copy_if(parser, "V") || copy_if(parser, "K") ||
               copy_if(parser, "Do") || copy_if(parser, "Dx");
    return true;
}

static void dimension(struct parser *parser)
{
    if (sees(parser, 0, DIGITS))
        copy_through(parser, "_");
    else
        list(parser, expression, "_");
}

/* Returns whether there was a built-in type. Back references never stand for one. */
static bool builtin_type(struct parser *parser)
{
    if (sees(parser, 0, "abcdefghijlmnostvwxyz")) {
        copy(parser, 1);
    } else if (sees(parser, 0, "D") && sees(parser, 1, "acdefhinsu")) {
        copy(parser, 2);
    } else if (copy_if(parser, "DF")) {
        while (sees(parser, 0, DIGITS))
            copy(parser, 1);
        copy(parser, 1);
    } else {
        return false;
    }
    return true;
}

/* Reads a type that begins with a back reference. Returns whether it forms a new type, which later
 * back references can stand for. */
static bool substituted_type(struct parser *parser)
{
    const char *start = parser->in;
    struct substitution substitution = skip_reference(parser);
    bool has_arguments = peek(parser, 0) == 'I';

    if (substitution.is_prefix) {
        parser->in = start;
        name(parser);
        return has_arguments || parser->symbol[substitution.start] == 'W';
    }
    repeat(parser, substitution, type);
    optional_arguments(parser);
    return has_arguments;
}

static void type(struct parser *parser)
{
    const char *start = parser->in;
    bool is_new = true;

    while (type_qualifier(parser))
        continue;
    if (copy_if(parser, "F")) {
        list(parser, function_part, "E");
    } else if (parser->in != start || copy_if(parser, "P") || copy_if(parser, "R") ||
               copy_if(parser, "O") || copy_if(parser, "C") || copy_if(parser, "G") ||
               copy_if(parser, "Dp")) {
        descend(parser, type);
    } else if (builtin_type(parser)) {
        is_new = false;
    } else if (sees_reference(parser)) {
        is_new = substituted_type(parser);
    } else if (sees(parser, 0, "S") && !sees(parser, 1, "t")) {
        is_new = sees(parser, 2, "IB");
        component(parser);
        optional_arguments(parser);
    } else if (copy_if(parser, "M")) {
        descend(parser, type);
        descend(parser, type);
    } else if (copy_if(parser, "A") || copy_if(parser, "Dv_") || copy_if(parser, "Dv")) {
        dimension(parser);
        descend(parser, type);
    } else if (copy_if(parser, "DB") || copy_if(parser, "DU")) {
        dimension(parser);
    } else if (skip_if(parser, "Dk") || skip_if(parser, "DK")) { /* A constrained auto. */
        emit(parser, "Da");
        omit_if(parser, true, name);
    } else if (sees(parser, 0, "uU") && sees(parser, 1, DIGITS)) { /* A vendor's extension. */
        copy(parser, 1);
        identifier(parser);
        optional_arguments(parser);
        if (*start == 'U')
            descend(parser, type);
    } else if (parser->is_in_conversion && sees(parser, 0, "T")) {
        template_parameter(parser); /* Any arguments after it are the operator's. */
    } else {
        parser->in += sees(parser, 0, "T") && sees(parser, 1, "sue") ? 2 : 0; /* As in "struct". */
        name(parser);
    }
    if (is_new)
        remember(parser, start, false);
}

/* Template arguments and expressions */

static void parameter_declaration(struct parser *parser)
{
    if (copy_if(parser, "Tk"))
        name(parser);
    else if (copy_if(parser, "Tn"))
        type(parser);
    else if (copy_if(parser, "Tt"))
        list(parser, argument, "E");
    else
        copy(parser, 2);
}

static void argument(struct parser *parser)
{
    if (skip_if(parser, "Q")) /* A requires clause. */
        omit_if(parser, true, expression);
    else if (sees(parser, 0, "T") && sees(parser, 1, "yknpt"))
        omit_if(parser, true, parameter_declaration);
    else if (copy_if(parser, "X"))
        list(parser, expression, "E");
    else if (sees(parser, 0, "IJ"))
        argument_list(parser);
    else if (sees(parser, 0, "L"))
        expression(parser);
    else
        type(parser);
}

static void requirement(struct parser *parser)
{
    if (copy_if(parser, "T"))
        type(parser);
    else if (copy_if(parser, "R"))
        name(parser);
    else if (copy_if(parser, "X") || copy_if(parser, "Q"))
        expression(parser);
    else
        expect(parser, "N");
}

/* GCC gives the scope of a dependent name as a type. clang gives a list of names. */
static void dependent_scope(struct parser *parser)
{
    if (!parser->has_gcc_scopes && sees(parser, 0, DIGITS)) {
        list(parser, expression, "E");
    } else if (!parser->has_gcc_scopes && sees(parser, 1, "TD") && copy_if(parser, "N")) {
        type(parser);
        list(parser, expression, "E");
    } else {
        type(parser);
    }
}

static void operand(struct parser *parser, char kind)
{
    switch (kind) {
    case 'e':
        return descend(parser, expression);
    case 'E':
        return list(parser, expression, "E");
    case 't':
        return descend(parser, type);
    case 'A':
        return list(parser, argument, "E");
    case 'R':
        return list(parser, requirement, "E");
    case 'P':
        return list(parser, type, "_");
    case 'N':
        return list(parser, expression, "_");
    case 's':
        return descend(parser, dependent_scope);
    case 'o':
        return operator_name(parser);
    case 'i':
        return optional_arguments(parser);
    case 'c': /* One expression, or a list. */
        return operand(parser, copy_if(parser, "_") ? 'E' : 'e');
    case 'n': /* An initialiser, if there is one. */
        return copy_if(parser, "E") ? (void)0 : descend(parser, expression);
    default:
        return copy_through(parser, kind == 'v' ? "E" : "_");
    }
}

/* Copies an operator, and returns a letter of operand() for each of its operands. An operator that
 * is not in the table has two expressions. */
static const char *operands_of(struct parser *parser)
{
    static const struct {
        const char *codes, *operands;
    } operators[] = {
        {"tr fpT", ""},
        {"pp_ mm_ pp mm ps ng ad de co nt sz az te nx sp sZ tw dl da aw gs", "e"},
        {"sr", "se"},
        {"fp", "_"},
        {"cl cp il pi", "E"},
        {"ti st at dn", "t"},
        {"dc sc cc rc", "te"},
        {"qu dX", "eee"},
        {"tl", "tE"},
        {"cv", "tc"},
        {"nw na", "Ntn"},
        {"on", "oi"},
        {"fl fr", "oe"},
        {"fL fR", "oee"},
        {"sP", "A"},
        {"so mc", "tev"},
        {"rq", "R"},
        {"rQ", "PR"},
    };

    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++) {
        const char *codes = operators[i].codes;
        size_t length;

        for (const char *code; (code = text_next_item(&codes, " ", &length));) {
            if (strncmp(parser->in, code, length) == 0) {
                copy(parser, length);
                return operators[i].operands;
            }
        }
    }
    operator_name(parser);
    return "ee";
}

static void expression(struct parser *parser)
{
    if (copy_if(parser, "L_Z")) {
        list(parser, encoding, "E");
    } else if (copy_if(parser, "L")) {
        type(parser);
        copy_through(parser, "E");
    } else if (sees(parser, 0, DIGITS "T")) {
        component(parser);
        optional_arguments(parser);
    } else if (sees(parser, 2, DIGITS) && copy_if(parser, "fL")) { /* An outer parameter. */
        copy_through(parser, "_");
    } else if (sees(parser, 1, DIGITS) && copy_if(parser, "u")) { /* A vendor's extension. */
        identifier(parser);
        list(parser, argument, "E");
    } else {
        for (const char *kind = operands_of(parser); *kind; kind++)
            operand(parser, *kind);
    }
}

/* Whole symbols */

static void signature(struct parser *parser)
{
    if (skip_if(parser, "Ua9enable_if"))
        omit_if(parser, true, argument_list);
    while (peek(parser, 0) && !sees(parser, 0, "E.@"))
        argument(parser);
}

static void call_offset(struct parser *parser)
{
    if (peek(parser, 0) == 'v')
        copy_through(parser, "_");
    copy_through(parser, "_");
}

static void encoding(struct parser *parser)
{
    if (copy_if(parser, "Tc")) {
        call_offset(parser);
        call_offset(parser);
    } else if (sees(parser, 1, "hv") && copy_if(parser, "T")) {
        call_offset(parser);
        /* A special name, such as a guard variable or a TLS wrapper. */
    } else if (sees(parser, 0, "TG")) {
        copy(parser, sees(parser, 0, "G") && sees(parser, 1, "T") ? 3 : 2);
    }
    name(parser);
    omit_if(parser, parser->is_short, signature);
}

static struct parser parse(struct text *simple, const char *symbol, enum dwell_name_detail detail)
{
    struct substitution substitutions[SUBSTITUTIONS_MAX];
    struct parser parser = {.has_failed = true};

    /* GCC and clang mangle dependent scopes differently, and a symbol does not say which made it.
     * So both ways are tried. */
    for (int attempt = 0; attempt < 2 && parser.has_failed; attempt++) {
        parser = (struct parser){.symbol = symbol,
                                 .in = symbol,
                                 .end = symbol + strlen(symbol),
                                 .out = simple,
                                 .is_short = detail == DWELL_NAME_SHORT,
                                 .has_gcc_scopes = attempt > 0,
                                 .substitutions = substitutions};
        *simple = text_over(simple->start, simple->capacity);
        expect(&parser, "_Z");
        encoding(&parser);
        parser.has_failed |= peek(&parser, 0) == 'E';
    }
    parser.substitutions = NULL;
    return parser;
}

const char *dwell_simplify_symbol(struct text *simple, const char *symbol,
                                  enum dwell_name_detail detail)
{
    struct parser parser = parse(simple, symbol, detail);

    return parser.has_failed ? NULL : parser.in;
}

bool dwell_is_hidden_friend(const char *symbol)
{
    TEXT(simple, DWELL_SHORT_SYMBOL_BYTES);

    return parse(&simple, symbol, DWELL_NAME_SHORT).is_friend;
}
