#include "symbols/names.h"

#include "common/names/mangling.h"
#include "common/names/rust_name.h"
#include "common/names/short_name.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

enum { FULL_NAME_BYTES = 64 << 10, SAVED_TEMPLATES_MAX = 1 << 16 };

struct printer {
    GString *name;
    jmp_buf too_long;
};

char *name_without_suffix(const char *symbol)
{
    return g_strndup(symbol, dwell_length_without_suffix(symbol));
}

const char *name_suffix(const char *symbol)
{
    return symbol + dwell_length_without_suffix(symbol);
}

char *name_short(const char *symbol)
{
    TEXT(name, DWELL_SHORT_NAME_BYTES);

    dwell_add_short_name(&name, symbol);
    return g_strdup(name.start);
}

/* Template parameters can multiply a name's length at each level of nesting. The demangler cannot
 * be told to stop, but it holds no resources while it prints, so longjmp is safe. */
static void add_piece(const char *piece, size_t length, void *data)
{
    struct printer *printer = data;

    if (printer->name->len + length > FULL_NAME_BYTES)
        longjmp(printer->too_long, 1);
    g_string_append_len(printer->name, piece, (gssize)length);
}

static bool print_tree(GString *name, struct demangle_component *tree, int options)
{
    struct printer printer = {.name = name};

    if (setjmp(printer.too_long))
        return false;
    return cplus_demangle_print_callback(options, tree, add_piece, &printer);
}

/* For each reference to a template parameter, the demangler takes stack to save every template. */
static bool fits_the_stack(const char *simple)
{
    size_t templates = 0, references = 0;

    for (; *simple; simple++) {
        templates += *simple == 'I';
        references += (*simple == 'R' || *simple == 'O') && simple[1] == 'T';
    }
    return templates * references <= SAVED_TEMPLATES_MAX;
}

static bool print_rust_name(GString *name, const char *symbol)
{
    struct printer printer = {.name = name};

    if (setjmp(printer.too_long))
        return false;
    return rust_demangle_callback(symbol, DMGL_NO_OPTS, add_piece, &printer);
}

/* NULL for a symbol of another language. */
static char *demangle_rust(const char *symbol)
{
    TEXT(unused, 1);
    const char *suffix = dwell_add_rust_name(&unused, symbol);

    if (!suffix)
        return NULL;

    g_autofree char *mangled = g_strndup(symbol, (size_t)(suffix - symbol));
    g_autoptr(GString) name = g_string_new(NULL);

    if (!print_rust_name(name, mangled))
        return name_without_suffix(symbol);
    g_string_append_len(name, suffix, MAX(name_suffix(symbol) - suffix, 0));
    return g_string_free(g_steal_pointer(&name), FALSE);
}

static char *demangle(const char *symbol, int options)
{
    char *rust_name = demangle_rust(symbol);

    if (rust_name)
        return rust_name;
    if (!dwell_is_cxx_symbol(symbol))
        return name_short(symbol);

    g_autofree char *bare = name_without_suffix(symbol);
    g_autofree char *storage = g_malloc(FULL_NAME_BYTES);
    g_autofree void *nodes = NULL;
    g_autoptr(GString) name = g_string_new(NULL);
    struct text simple = text_over(storage, FULL_NAME_BYTES);
    const char *suffix = dwell_simplify_symbol(&simple, bare, DWELL_NAME_FULL);
    struct demangle_component *tree = NULL;

    /* The depth of a simplified symbol is limited already. */
    if (suffix && fits_the_stack(simple.start))
        tree = cplus_demangle_v3_components(simple.start, options | DMGL_NO_RECURSE_LIMIT, &nodes);
    if (!tree || !print_tree(name, tree, options))
        return g_steal_pointer(&bare);
    if (*suffix && options & DMGL_PARAMS)
        g_string_append_printf(name, " [clone %s]", suffix);
    return g_string_free(g_steal_pointer(&name), FALSE);
}

char *name_full(const char *symbol)
{
    return demangle(symbol, DMGL_PARAMS);
}

char *name_with_arguments(const char *symbol)
{
    return demangle(symbol, DMGL_NO_OPTS);
}
