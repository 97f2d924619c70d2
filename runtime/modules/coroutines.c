#include "modules/coroutines.h"

#include "common/base/buffer.h"
#include "modules/elf_file.h"
#include "os/os.h"

#include <string.h>

struct body {
    uintptr_t start, end;
};

/* A list with an entry for each module that has bodies. An entry's items are sorted by address. */
static INHERITED struct bodies {
    struct bodies *older;
    const struct module *module;
    size_t count;
    struct body items[];
} * _Atomic newest;

bool coroutines_exist(void)
{
    return atomic_load_explicit(&newest, memory_order_relaxed) != NULL;
}

static bool has_text(const char *text, size_t bytes, const char *part)
{
    size_t length = strlen(part);

    for (size_t i = 0; i + length <= bytes; i++) {
        if (text[i] == *part && memcmp(text + i, part, length) == 0)
            return true;
    }
    return false;
}

static bool is_from_clang(const struct elf_file *file)
{
    const ElfW(Shdr) *comment = elf_file_find_section(file, ".comment");

    return comment && has_text(elf_file_data(file, comment), comment->sh_size, "clang");
}

static void insert_in_order(struct dwell_buffer *found, struct body body)
{
    struct body *place = dwell_buffer_extend(found, sizeof body);

    for (; place && place != found->data && place[-1].start > body.start; place--)
        *place = place[-1];
    if (place)
        *place = body;
}

/* Collects the *.resume functions, unless they have hooks. They do have hooks if clang added those
 * after inlining. To tell, this looks for out-of-line copies of std::coroutine_handle's one-line
 * functions, which optimised code has only if the hooks were added before inlining. */
static void collect_bodies(const struct module *module, const struct elf_file *file,
                           const ElfW(Shdr) * table, struct dwell_buffer *found)
{
    static const char suffix[] = ".resume";
    const ElfW(Sym) *symbols = elf_file_data(file, table);
    bool has_handles = false;

    for (size_t i = 1; symbols && i < table->sh_size / sizeof *symbols; i++) {
        const char *name = elf_file_string(file, table->sh_link, symbols[i].st_name);
        uintptr_t start = module->record.bias + symbols[i].st_value;
        size_t length = ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC ? strlen(name) : 0;

        if (length >= sizeof suffix && strcmp(name + length + 1 - sizeof suffix, suffix) == 0)
            insert_in_order(found, (struct body){start, start + symbols[i].st_size});
        else if (!has_handles && strncmp(name, "_ZNSt", strlen("_ZNSt")) == 0)
            has_handles = has_text(name, length, "16coroutine_handle");
    }
    if (!has_handles)
        found->bytes = 0;
}

bool coroutines_prepare_module(struct module *module)
{
    struct dwell_buffer found = {0};
    struct bodies *bodies = newest;
    struct elf_file file;

    /* A forked child already has the entries that its parent made. */
    while (bodies && bodies->module != module)
        bodies = bodies->older;
    if (bodies || !elf_file_open(module, &file))
        return bodies != NULL;
    if (is_from_clang(&file)) {
        elf_file_prefer_debug_file(module, &file);
        for (size_t i = 0; i < file.section_count; i++) {
            if (file.sections[i].sh_type == SHT_SYMTAB)
                collect_bodies(module, &file, &file.sections[i], &found);
        }
    }
    elf_file_close(&file);
    if (found.bytes > 0 && (bodies = arena_alloc(sizeof *bodies + found.bytes))) {
        *bodies = (struct bodies){newest, module, found.bytes / sizeof *bodies->items};
        memcpy(bodies->items, found.data, found.bytes);
        /* Publishes the list. Pairs with the acquire in coroutines_find_body(). */
        atomic_store_explicit(&newest, bodies, memory_order_release);
    }
    dwell_buffer_release(&found);
    return bodies != NULL;
}

uintptr_t coroutines_find_body(uintptr_t address)
{
    /* Pairs with the release in coroutines_prepare_module(). */
    const struct bodies *bodies = atomic_load_explicit(&newest, memory_order_acquire);
    const struct body *body;

    while (bodies &&
           (address < bodies->items[0].start || address >= bodies->items[bodies->count - 1].end ||
            !bodies->module->is_loaded))
        bodies = bodies->older;
    if (!bodies)
        return 0;
    body = bodies->items;
    for (size_t count = bodies->count; count > 1; count -= count / 2)
        body += body[count / 2].start <= address ? count / 2 : 0;
    return address < body->end ? body->start : 0;
}
