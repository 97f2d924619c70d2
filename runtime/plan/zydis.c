/* Distributions have Zydis only as a shared library. dlopen() would use the host's allocator, and
 * the runtime must stay one file that needs only libc. So the library's file is embedded at build
 * time, and loaded here, where the host's loader never sees it. */
#include "plan/zydis.h"

#include "modules/dynamic.h"
#include "os/os.h"
#include "plan/zydis_path.h"

#include <string.h>

__asm__(".pushsection .rodata.zydis, \"a\"\n"
        ".balign 16\n"
        ".globl zydis_file\n"
        ".hidden zydis_file\n"
        "zydis_file: .incbin \"" ZYDIS_PATH "\"\n"
        ".popsection");
extern const char zydis_file[] __attribute__((visibility("hidden")));

#define GUARD_MARK UINT64_C(0x7a79646973216477)

/* It follows the library's segments in memory. */
struct library {
    __typeof__(ZydisDecoderDecodeInstruction) *decode_minimal;
    __typeof__(ZydisDecoderDecodeFull) *decode_full;
    ZydisDecoder minimal, full;
};

static INHERITED const struct library *_Atomic loaded;

/* Where to go if an assertion fails. The thread may have no thread-local storage, so the guard is
 * found by its mark on the stack. */
struct guard {
    volatile uintptr_t mark;
    void *jump[5];
};

__attribute__((no_sanitize("address"))) static void leave_library(void)
{
    uintptr_t *word = __builtin_frame_address(0);

    while (*word != ((uintptr_t)word ^ GUARD_MARK))
        word++;
    __builtin_longjmp(((struct guard *)word)->jump, 1);
}

/* The decoder's other imports, such as __assert_fail(), only report faults. */
static uintptr_t find_import(const char *name)
{
    if (strcmp(name, "memset") == 0)
        return (uintptr_t)memset;
    if (strcmp(name, "memcpy") == 0)
        return (uintptr_t)memcpy;
    return (uintptr_t)leave_library;
}

static void relocate(const struct dynamic *dynamic, const ElfW(Rela) * first, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof *first; i++) {
        const ElfW(Sym) *symbol = &dynamic->symbols[ELF64_R_SYM(first[i].r_info)];
        bool is_import = symbol != dynamic->symbols && symbol->st_shndx == SHN_UNDEF;
        uintptr_t value = is_import
                              ? find_import(dynamic->strings + symbol->st_name)
                              : dynamic->bias + symbol->st_value + (uintptr_t)first[i].r_addend;

        /* Zydis packs its tables, so the word may not be aligned. */
        __builtin_memcpy((void *)(dynamic->bias + first[i].r_offset), &value, sizeof value);
    }
}

/* An even entry is an address, and an odd one a bitmap of the 63 words that follow. */
static void relocate_packed(const struct dynamic *dynamic)
{
    enum { PACKED_BYTES_TAG = 35, PACKED_TAG = 36 };
    const uint64_t *entries = dynamic_pointer(dynamic, PACKED_TAG);
    uintptr_t next = dynamic->bias;

    for (size_t i = 0; i < dynamic_value(dynamic->entries, PACKED_BYTES_TAG) / 8; i++) {
        bool is_bitmap = entries[i] & 1;
        uintptr_t *words = (uintptr_t *)(is_bitmap ? next : dynamic->bias + entries[i]);

        for (uint64_t bits = is_bitmap ? entries[i] >> 1 : 1; bits; bits &= bits - 1)
            words[__builtin_ctzll(bits)] += dynamic->bias;
        next = (uintptr_t)(words + (is_bitmap ? 63 : 1));
    }
}

static bool link_library(const struct dynamic *dynamic, struct library *library)
{
    __typeof__(ZydisDecoderInit) *init = dynamic_find_function(dynamic, "ZydisDecoderInit");
    __typeof__(ZydisDecoderEnableMode) *enable =
        dynamic_find_function(dynamic, "ZydisDecoderEnableMode");

    relocate(dynamic, dynamic_pointer(dynamic, DT_RELA),
             dynamic_value(dynamic->entries, DT_RELASZ));
    relocate(dynamic, dynamic->calls.first, dynamic->calls.count * sizeof(ElfW(Rela)));
    relocate_packed(dynamic);
    library->decode_minimal = dynamic_find_function(dynamic, "ZydisDecoderDecodeInstruction");
    library->decode_full = dynamic_find_function(dynamic, "ZydisDecoderDecodeFull");
    if (!init || !enable || !library->decode_minimal || !library->decode_full)
        return false;
    init(&library->full, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    library->minimal = library->full;
    enable(&library->minimal, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    return true;
}

enum dwell_patch_reason zydis_load(void)
{
    const ElfW(Ehdr) *header = (const void *)zydis_file;
    const ElfW(Phdr) *first = (const void *)(zydis_file + header->e_phoff);
    const struct library *none = NULL;
    struct dynamic dynamic = {0};
    struct library *library;
    size_t bytes = 0;
    bool may_run = true;
    char *memory;

    if (loaded)
        return DWELL_PATCH_NONE;
    for (const ElfW(Phdr) *segment = first; segment < first + header->e_phnum; segment++)
        bytes = MAX(bytes, os_whole_pages(segment->p_vaddr + segment->p_memsz));
    memory = os_map(bytes + sizeof *library);
    if (!memory)
        return DWELL_PATCH_NO_MEMORY;
    library = (struct library *)(memory + bytes);
    os_prefault(memory, bytes);
    for (const ElfW(Phdr) *segment = first; segment < first + header->e_phnum; segment++) {
        uintptr_t start = (uintptr_t)memory + segment->p_vaddr;
        uintptr_t page = start & ~(os_page_bytes() - 1);

        if (segment->p_type == PT_DYNAMIC)
            dynamic = dynamic_read((uintptr_t)memory, (const void *)start);
        if (segment->p_type != PT_LOAD)
            continue;
        memcpy((void *)start, zydis_file + segment->p_offset, segment->p_filesz);
        if (segment->p_flags & PF_X)
            may_run &= !os_protect(page, start + segment->p_memsz - page, PROT_READ | PROT_EXEC);
    }
    /* Sequentially consistent, like the loads of `loaded`, which then see the library whole. */
    if (!may_run || !dynamic.symbols || !link_library(&dynamic, library) ||
        !atomic_compare_exchange_strong(&loaded, &none, library))
        os_unmap(memory, bytes + sizeof *library);
    return loaded ? DWELL_PATCH_NONE : DWELL_PATCH_NO_RIGHT;
}

__attribute__((no_sanitize("address"))) bool
zydis_decode(const void *code, size_t bytes, ZydisDecodedInstruction *instruction,
             ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT])
{
    const struct library *library = loaded;
    volatile bool is_decoded = false;
    struct guard guard;

    guard.mark = (uintptr_t)&guard ^ GUARD_MARK;
    if (__builtin_setjmp(guard.jump) == 0)
        is_decoded = ZYAN_SUCCESS(
            operands ? library->decode_full(&library->full, code, bytes, instruction, operands)
                     : library->decode_minimal(&library->minimal, NULL, code, bytes, instruction));
    guard.mark = 0;
    return is_decoded;
}
