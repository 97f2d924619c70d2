#include "plan_checks.h"

#include "common/base/cursor.h"
#include "os/os.h"
#include "plan/cfi.h"
#include "plan/planner.h"

#undef NDEBUG
#include <assert.h>
#include <stdlib.h>

#if defined(__x86_64__)
#include "plan/zydis.h"
#endif

enum { FUNCTIONS_MAX = 16, CODE_BYTES_MAX = 32, TAIL_BYTES = 64, RECIPE_BYTES = 700 };
enum { NO_SECTION, TEXT, DATA, FRAMES, RELOCATIONS, SYMBOLS, NAMES, SECTION_COUNT };
/* The first byte of a recipe, and of each function in it. */
enum { IS_FIXED = 1, IS_DAMAGED = 2 };
enum { IS_COLD = 1, HAS_NO_SYMBOL = 2, HAS_NO_FDE = 4, HAS_ROWS = 8 };

static const char names[] = "\0f.cold\0dlsym\0.eh_frame";
enum { PLAIN_NAME = 3, COLD_NAME = 1, IMPORT_NAME = 8, FRAMES_NAME = 14 };

struct fde {
    uint32_t bytes, back, start, code_bytes;
    uint8_t rows[8];
};

/* Addresses are offsets in the file. The code is last, where a sanitizer sees a read beyond it. */
struct image {
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    ElfW(Shdr) sections[SECTION_COUNT];
    ElfW(Sym) symbols[FUNCTIONS_MAX + 2];
    ElfW(Rela) relocations[2];
    uint8_t data[TAIL_BYTES];
    struct frames {
        uint8_t cie[24];
        struct fde fdes[FUNCTIONS_MAX];
        uint8_t tail[TAIL_BYTES];
    } frames;
    char names[sizeof names];
    _Alignas(16) uint8_t text[];
};

static uint8_t take_byte(struct cursor *recipe)
{
    uint8_t byte;

    cursor_copy(recipe, &byte, 1);
    return byte;
}

static size_t add_function(struct image *image, size_t number, size_t offset, struct cursor *recipe)
{
    uint8_t flags = take_byte(recipe);
    size_t bytes = take_byte(recipe) % CODE_BYTES_MAX + 1;
    uint32_t address = (uint32_t)(offsetof(struct image, text) + offset);
    struct fde *fde = &image->frames.fdes[number];

    cursor_copy(recipe, image->text + offset, bytes);
    if (!(flags & HAS_NO_SYMBOL))
        image->symbols[number + 2] = (ElfW(Sym)){
            flags & IS_COLD ? COLD_NAME : PLAIN_NAME, STT_FUNC, 0, TEXT, address, bytes};
    *fde = (struct fde){.bytes = sizeof *fde - sizeof fde->bytes,
                        .back = (uint32_t)((uint8_t *)&fde->back - image->frames.cie),
                        .start = address,
                        .code_bytes = flags & HAS_NO_FDE ? 0 : (uint32_t)bytes};
    if (flags & HAS_ROWS)
        cursor_copy(recipe, fde->rows + 1, sizeof fde->rows - 1);
    return bytes;
}

static void add_headers(struct image *image, size_t text_bytes)
{
#define SECTION(member, type, flags, bytes)                                                        \
    (ElfW(Shdr))                                                                                   \
    {                                                                                              \
        .sh_type = (type), .sh_flags = (flags), .sh_addr = offsetof(struct image, member),         \
        .sh_offset = offsetof(struct image, member), .sh_size = (bytes),                           \
        .sh_link = (type) == SHT_RELA ? SYMBOLS : NAMES                                            \
    }
    /* Version 1, "zR" and unsigned 4-byte addresses, and then the rows of a called function. */
    static const uint8_t cie[] = {20,
                                  0,
                                  0,
                                  0,
                                  0,
                                  0,
                                  0,
                                  0,
                                  1,
                                  'z',
                                  'R',
                                  0,
                                  1,
                                  0x78,
                                  CFI_RETURN_ADDRESS,
                                  1,
                                  3,
                                  0x0c,
                                  CFI_STACK_POINTER,
                                  CFI_CALL_BYTES,
                                  CFI_CALL_BYTES ? 0x80 | CFI_RETURN_ADDRESS : 0,
                                  CFI_CALL_BYTES / 8,
                                  0,
                                  0};
    ElfW(Shdr) *sections = image->sections;

    memcpy(image->frames.cie, cie, sizeof cie);
    memcpy(image->names, names, sizeof names);
    image->header.e_phoff = offsetof(struct image, segment);
    image->header.e_phnum = 1;
    image->header.e_shstrndx = NAMES;
    image->segment = (ElfW(Phdr)){.p_type = PT_LOAD,
                                  .p_flags = PF_R | PF_X,
                                  .p_vaddr = offsetof(struct image, text),
                                  .p_filesz = text_bytes};
    image->symbols[1].st_name = IMPORT_NAME;
    sections[TEXT] = SECTION(text, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, text_bytes);
    sections[DATA] = SECTION(data, SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, sizeof image->data);
    sections[FRAMES] = SECTION(frames, SHT_PROGBITS, SHF_ALLOC, sizeof image->frames);
    sections[FRAMES].sh_name = FRAMES_NAME;
    sections[RELOCATIONS] = SECTION(relocations, SHT_RELA, SHF_ALLOC, sizeof image->relocations);
    sections[SYMBOLS] = SECTION(symbols, SHT_SYMTAB, 0, sizeof image->symbols);
    sections[NAMES] = SECTION(names, SHT_STRTAB, 0, sizeof names);
}

bool make_up_module(const uint8_t *recipe, size_t bytes, struct elf_file *file)
{
    struct image *image = calloc(1, sizeof *image + (size_t)FUNCTIONS_MAX * CODE_BYTES_MAX);
    struct cursor rest = cursor_over(recipe, bytes);
    uint8_t flags = take_byte(&rest);
    size_t count = take_byte(&rest) % FUNCTIONS_MAX + 1, text_bytes = 0;

    for (size_t i = 0; i < FUNCTIONS_MAX; i++) {
        if (i < count)
            text_bytes += add_function(image, i, text_bytes, &rest);
        else
            image->frames.fdes[i].bytes = sizeof(struct fde) - sizeof(uint32_t);
    }
    image->header.e_type = flags & IS_FIXED ? ET_EXEC : ET_DYN;
    add_headers(image, text_bytes);
    cursor_copy(&rest, image->data, sizeof image->data);
    cursor_copy(&rest, image->relocations, sizeof image->relocations);
    if (flags & IS_DAMAGED)
        cursor_copy(&rest, image->frames.tail, sizeof image->frames.tail);
    for (uint16_t place; flags & IS_DAMAGED && cursor_copy(&rest, &place, sizeof place);)
        ((uint8_t *)image)[sizeof image->header + place % (sizeof *image - sizeof image->header)] =
            take_byte(&rest);
    image = realloc(image, sizeof *image + text_bytes);
    *file = (struct elf_file){-1,
                              (const char *)image,
                              sizeof *image + text_bytes,
                              &image->header,
                              image->sections,
                              SECTION_COUNT};
    return flags & IS_DAMAGED;
}

void check_relocation_stays_in_bounds(const struct moved_code *moved)
{
    _Alignas(16) char code[RELOCATED_BYTES_MAX];
    size_t bytes = moved_code_relocate(moved, (uintptr_t)code - 4096, code);

    assert(bytes <= RELOCATED_BYTES_MAX);
    for (size_t offset = 0; offset < RELOCATED_BYTES_MAX; offset++) {
        struct original_place place = moved_code_original_place(moved, offset);

        assert(place.offset <= (uint32_t)moved->start + moved->bytes);
        assert(place.pushed_bytes == 0 || moved_code_has_call(moved));
    }
    assert(moved_code_relocate(moved, (uintptr_t)code - 8192, code) == bytes || bytes == 0 ||
           moved_code_relocate(moved, (uintptr_t)code - 8192, code) == 0);
}

#if defined(__x86_64__)
struct decoded {
    ZydisDecodedInstruction in;
    uintptr_t target; /* Of a relative operand, or 0. */
};

static bool decode(const void *code, size_t bytes, uintptr_t address, struct decoded *decoded)
{
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    const ZydisDecodedInstruction *in = &decoded->in;

    decoded->target = 0;
    if (!zydis_decode(code, bytes, &decoded->in, operands))
        return false;
    for (size_t i = 0; i < in->operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative)
            decoded->target = address + in->length + operand->imm.value.u;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP)
            decoded->target = address + in->length + (uint64_t)operand->mem.disp.value;
    }
    return true;
}

/* Each relocated instruction must be the same operation on the same address. */
static void check_relocation(const struct moved_code *moved)
{
    enum { CALL_PREAMBLE_BYTES = 24 };
    char code[RELOCATED_BYTES_MAX];
    uintptr_t function = (uintptr_t)code - 4096;
    size_t bytes = moved_code_relocate(moved, function, code), from = 0, to = 0;
    struct decoded before, after;

    for (size_t i = 0; bytes > 0 && i < moved->count; i++) {
        bool is_call;

        assert(decode(moved->original + from, moved->bytes - from, function + moved->start + from,
                      &before));
        is_call = before.in.mnemonic == ZYDIS_MNEMONIC_CALL;
        assert(moved_code_original_place(moved, to).offset == moved->start + from);
        to += is_call ? CALL_PREAMBLE_BYTES : 0;
        assert(decode(code + to, bytes - to, (uintptr_t)code + to, &after));
        assert(after.in.mnemonic == (is_call ? ZYDIS_MNEMONIC_JMP : before.in.mnemonic));
        assert(after.target == before.target);
        from += before.in.length;
        to += after.in.length;
    }
    if (to < bytes) {
        assert(decode(code + to, bytes - to, (uintptr_t)code + to, &after));
        assert(after.in.mnemonic == ZYDIS_MNEMONIC_JMP && to + after.in.length == bytes);
        assert(after.target == function + moved->start + moved->bytes);
    }
}

/* Decodes the slow way, without the planner's shapes. */
static void check_branches(const struct elf_file *file, const struct planned_function *patched)
{
    const struct image *image = (const void *)file->bytes;
    uint64_t patch = patched->address + patched->moved.start;

    for (const ElfW(Sym) *symbol = image->symbols; symbol < image->symbols + FUNCTIONS_MAX + 2;
         symbol++) {
        struct decoded decoded;

        for (uint64_t at = symbol->st_value;
             at < symbol->st_value + symbol->st_size &&
             decode(file->bytes + at, file->size - at, at, &decoded);
             at += decoded.in.length) {
            if (!decoded.in.raw.imm[0].is_relative)
                continue;
            assert(decoded.target <= patch || decoded.target >= patch + patched->moved.bytes);
            assert(decoded.target != patch || symbol->st_value != patched->address ||
                   decoded.in.mnemonic == ZYDIS_MNEMONIC_CALL);
        }
    }
}
#endif

size_t check_made_up_module(const uint8_t *recipe, size_t bytes)
{
    struct elf_file file;
    bool is_damaged = make_up_module(recipe, bytes, &file);
    size_t patched = 0;
    struct plan plan;

    planner_make(&file, &file, &plan);
    assert(is_damaged || plan.reason == DWELL_PATCH_NONE);
    for (const struct planned_function *function = plan.functions;
         function && function < plan.functions + plan.count; function++) {
        const struct moved_code *moved = &function->moved;

        if (function->reason > DWELL_PATCH_READS_RETURN_ADDRESS)
            continue;
        patched++;
        check_relocation_stays_in_bounds(moved);
        assert(is_damaged || memcmp(file.bytes + function->address + moved->start, moved->original,
                                    moved->bytes) == 0);
#if defined(__x86_64__)
        check_relocation(moved);
        if (!is_damaged)
            check_branches(&file, function);
#endif
    }
    plan_clear(&plan, DWELL_PATCH_NONE);
    free((void *)file.bytes);
    return patched;
}

size_t check_random_modules(uint64_t seed, size_t count)
{
    /* Opcodes of x86-64 that matter here, and short distances. */
    static const uint8_t likely_bytes[] = {0x00, 0x00, 0x01, 0x05, 0x0f, 0x15, 0x24, 0x25, 0x48,
                                           0x55, 0x5d, 0x74, 0x84, 0x8b, 0x8d, 0x90, 0xc3, 0xe8,
                                           0xe9, 0xeb, 0xf0, 0xf8, 0xfc, 0xff, 0xff, 0x10};
    uint8_t recipe[RECIPE_BYTES];
    size_t patched = 0;

    while (count-- > 0) {
        for (size_t i = 0; i < sizeof recipe; i++) {
            seed = seed * UINT64_C(6364136223846793005) + 1;
            recipe[i] = seed >> 62 ? likely_bytes[(seed >> 32) % sizeof likely_bytes]
                                   : (uint8_t)(seed >> 48);
        }
        patched += check_made_up_module(recipe, sizeof recipe);
    }
    return patched;
}
