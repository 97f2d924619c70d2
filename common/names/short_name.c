#include "common/names/short_name.h"

#include "common/names/mangling.h"
#include "common/names/rust_name.h"

#include <libiberty/demangle.h>
#include <string.h>

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *skip_range(const char *text, char first, char last)
{
    while (*text >= first && *text <= last)
        text++;
    return text;
}

static bool is_all_suffixes(const char *text)
{
    static const char *const words[] = {"isra", "constprop",  "part",   "cold",       "lto_priv",
                                        "llvm", "localalias", "__uniq", "specialized"};

    while (*text == '.') {
        const char *end = NULL;

        for (size_t i = 0; i < sizeof words / sizeof *words && !end; i++)
            end = after(text + 1, words[i]);
        end = end ? end : skip_range(text + 1, '0', '9');
        if (end == text + 1)
            return false;
        text = end;
    }
    return *text == '\0' || *text == '@';
}

size_t dwell_length_without_suffix(const char *symbol)
{
    size_t length = *symbol != '\0';

    while (!is_all_suffixes(symbol + length))
        length++;
    return length;
}

bool dwell_is_cxx_symbol(const char *symbol)
{
    return after(symbol, "_Z") != NULL;
}

static void add_piece(const char *piece, size_t length, void *name)
{
    text_add_bytes(name, piece, length);
}

/* The next three functions each add the name for one language's symbols, and return the rest of the
 * symbol. They return NULL for a symbol of another language. */

/* Not inlined, so that only C++ symbols need its large stack frame. */
static __attribute__((noinline)) const char *add_cxx_name(struct text *name, const char *symbol,
                                                          const char *end)
{
    TEXT(simple, DWELL_SHORT_SYMBOL_BYTES);
    const char *rest = dwell_simplify_symbol(&simple, symbol, DWELL_NAME_SHORT);

    if (simple.is_cut || !cplus_demangle_v3_callback(simple.start, DMGL_NO_OPTS, add_piece, name))
        return NULL;
    return rest && rest < end ? rest : end;
}

/* "__grid_MOD_relax". gfortran writes a module's name in lower case. */
static const char *add_gfortran_name(struct text *name, const char *symbol)
{
    const char *module = after(symbol, "__"), *mark = module ? strchr(module, 'M') : NULL;
    const char *procedure = mark && mark > module + 1 ? after(mark - 1, "_MOD_") : NULL;

    if (procedure) {
        text_add_bytes(name, module, (size_t)(mark - 1 - module));
        text_add(name, "::");
    }
    return procedure;
}

/* "_QMgridPrelax". In flang's symbols, a capital starts each module, submodule and procedure. */
static const char *add_flang_name(struct text *name, const char *symbol)
{
    const char *part = after(symbol, "_Q");

    while (part && *part && strchr("MSF", *part)) {
        const char *start = ++part;

        while (*part && skip_range(part, 'A', 'Z') == part)
            part++;
        text_add_bytes(name, start, (size_t)(part - start));
        text_add(name, part > start ? "::" : "");
    }
    return part && *part == 'P' && part[1] >= 'a' && part[1] <= 'z' ? part + 1 : NULL;
}

void dwell_add_short_name(struct text *name, const char *symbol)
{
    const char *end = symbol + dwell_length_without_suffix(symbol);
    const struct text before = *name;
    const char *rest = dwell_add_rust_name(name, symbol);

    if (!rest && dwell_is_cxx_symbol(symbol))
        rest = add_cxx_name(name, symbol, end);
    rest = rest ? rest : add_gfortran_name(name, symbol);
    rest = rest ? rest : add_flang_name(name, symbol);
    if (!rest || rest > end) {
        *name = before;
        rest = symbol;
    }
    text_add_bytes(name, rest, (size_t)(end - rest));
}
