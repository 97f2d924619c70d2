#include "sampler/indirect.h"

#include "modules/modules.h"
#include "os/os.h"
#include "plan/scan.h"
#include "sampler/frame_table.h"

#include <string.h>

enum { CHOICES_MAX = 256, SHORT_FUNCTION_BYTES = 128 };

static INHERITED struct choice {
    uintptr_t start;
    const ElfW(Sym) * symbol;
    size_t rank;
    uintptr_t body; /* An address in another function that does its work, or 0. */
} choices[CHOICES_MAX];
static INHERITED size_t choice_count;

static struct choice *find_choice(uintptr_t start)
{
    for (struct choice *choice = choices; choice < choices + choice_count; choice++) {
        if (choice->start == start)
            return choice;
    }
    return NULL;
}

/* Of the names for the same code, the lowest is preferred: memcmp to bcmp, and sin to sinf64. */
static size_t rank_name(const char *name)
{
    enum { LONGER_THAN_ANY = 64 };
    bool is_standard = strncmp(name, "mem", 3) == 0 || strncmp(name, "str", 3) == 0;

    return strlen(name) + (is_standard ? 0 : *name == '_' ? 2 * LONGER_THAN_ANY : LONGER_THAN_ANY);
}

/* Without fast `rep movsb`, glibc chooses a memcpy() and a memset() that only begin the work, and
 * then branch into the variant for processors that have it. Other functions are not decoded, since
 * loading the decoder delays the start. */
static void find_body(const struct dynamic *dynamic, struct choice *choice)
{
    const char *name = dynamic->strings + choice->symbol->st_name;
    struct dl_find_object object;
    struct cfi_entry entry;

    if ((strcmp(name, "memcpy") == 0 || strcmp(name, "memset") == 0) &&
        _dl_find_object((void *)choice->start, &object) == 0 &&
        frame_table_find(&object, choice->start, &entry) &&
        entry.end - entry.start < SHORT_FUNCTION_BYTES)
        choice->body = scan_branch_out(entry.start, entry.end);
}

static void add_choices(const struct dynamic *dynamic)
{
    const ElfW(Sym) *end = dynamic->symbols + dynamic_symbol_count(dynamic);
    size_t first = choice_count;

    for (const ElfW(Sym) *symbol = dynamic->symbols; symbol < end; symbol++) {
        if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC || symbol->st_shndx == SHN_UNDEF)
            continue;

        struct choice found = {arch_resolve_ifunc(dynamic->bias + symbol->st_value), symbol,
                               rank_name(dynamic->strings + symbol->st_name), 0};
        struct choice *known = find_choice(found.start);

        if (!known && choice_count < CHOICES_MAX)
            choices[choice_count++] = found;
        else if (known && found.rank < known->rank)
            *known = found;
    }
    for (size_t i = first; i < choice_count; i++)
        find_body(dynamic, &choices[i]);
}

void indirect_resolve(void)
{
    for (const struct module *module = modules_first_loaded(); module;
         module = module->next_loaded) {
        if (module->was_at_start && !module->is_to_be_patched &&
            (strcmp(module->dynamic.soname, "libc.so.6") == 0 ||
             strcmp(module->dynamic.soname, "libm.so.6") == 0))
            add_choices(&module->dynamic);
    }
}

const ElfW(Sym) * indirect_find(uintptr_t start, uintptr_t end)
{
    const struct choice *choice = find_choice(start);

    for (size_t i = 0; !choice && i < choice_count; i++) {
        if (choices[i].body >= start && choices[i].body < end)
            choice = &choices[i];
    }
    return choice ? choice->symbol : NULL;
}
