/* What code.h asks for, on AArch64. */
#pragma once

#define ARCH_REACH_BYTES ((uintptr_t)1 << 27)

enum {
    A64_REGISTERS = 32,
    A64_VENEER_BYTES = 32,
    ARCH_STUB_BYTES = 64,
    ARCH_RESUME_OFFSET = 16,
    ARCH_VENEER_BYTES = A64_REGISTERS * A64_VENEER_BYTES,
};

/* Instructions with all their operands 0, and the bits that tell them from others. */
#define A64_ADRP 0x90000000U
#define A64_ADRP_MASK 0x9f000000U
#define A64_LDR 0xf9400000U
#define A64_LDR_MASK 0xffc00000U
#define A64_LDR_LITERAL 0x58000000U
#define A64_ADD 0x91000000U
#define A64_SUB 0xcb000000U
#define A64_CBZ 0xb4000000U
#define A64_CBNZ 0xb5000000U
#define A64_B 0x14000000U
#define A64_BL 0x94000000U
#define A64_B_MASK 0xfc000000U
#define A64_BR 0xd61f0000U
#define A64_BLR 0xd63f0000U
#define A64_RET 0xd65f0000U
#define A64_BR_MASK 0xfffffc1fU
#define A64_STORE 0x08000000U
#define A64_STORE_MASK 0x0ac00000U
#define A64_CONTROL 0x14000000U
#define A64_CONTROL_MASK 0x1c000000U
#define A64_MOV_X16 0xaa0003f0U
#define A64_MOV_X16_MASK 0xffe0ffffU
#define A64_NOP 0xd503201fU
#define A64_AUTIASP 0xd50323bfU
#define A64_AUTIBSP 0xd50323ffU
#define A64_FIRST_KEPT 19
#define A64_LINK 30

static inline uint32_t a64_load(unsigned to, unsigned base)
{
    return A64_LDR | base << 5 | to;
}

static inline uint32_t a64_load_literal(unsigned to, unsigned words_ahead)
{
    return A64_LDR_LITERAL | words_ahead << 5 | to;
}

static inline uint32_t a64_branch(uint32_t kind, const void *from, const void *to)
{
    return kind | ((uint32_t)(((const char *)to - (const char *)from) / 4) & ~A64_B_MASK);
}

static inline unsigned a64_base(uint32_t instruction)
{
    return instruction >> 5 & (A64_REGISTERS - 1);
}

/* An adrp at `from`. This and the next put an address in a register. */
static inline uint32_t a64_page(unsigned to, uintptr_t from, uintptr_t address)
{
    uint64_t pages = (address >> 12) - (from >> 12);

    return A64_ADRP | (uint32_t)((pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5) | to;
}

static inline uint32_t a64_add_within_page(unsigned to, uintptr_t address)
{
    return A64_ADD | (uint32_t)(address & 0xfff) << 10 | to << 5 | to;
}

/* `copy` will be moved to `place`. The trampoline has left the target in x17. */
static inline void arch_write_landing(char *copy, const char *place, const char *site,
                                      const char *return_code)
{
    const uint32_t code[] = {A64_BLR | 17 << 5, a64_page(16, (uintptr_t)place + 4, (uintptr_t)site),
                             a64_add_within_page(16, (uintptr_t)site),
                             a64_branch(A64_B, place + 12, return_code)};

    __builtin_memcpy(copy, code, sizeof code);
}

static inline bool arch_ends_signal(uintptr_t address)
{
    static const uint32_t code[] = {0xd2801168, 0xd4000001}; /* mov x8, rt_sigreturn; svc 0 */

    return memcmp((const void *)address, code, sizeof code) == 0;
}

enum {
    ARCH_PATCH_RESUME_OFFSET = 60,
    ARCH_PATCH_END_BYTES = 32,
    ARCH_DWARF_STACK = 31,
    /* Not x30, which still holds the function's own return address. GCC's unwinder has this column
     * for the frames of signals. */
    ARCH_DWARF_RETURN = 96,
};

/* Counts the call and falls into the moved instructions, or goes to the stub's `end`. The store
 * fails if a signal handler has run since the load. Its status needs a third register. */
static inline void arch_write_patch_start(char *stub, const char *end,
                                          const struct patch_operands *operands)
{
    static const uint32_t authenticate[] = {
        [KEY_NONE] = A64_NOP, [KEY_A] = A64_AUTIASP, [KEY_B] = A64_AUTIBSP};
    uintptr_t offset = (uintptr_t)operands->countdown_offset;
    uint32_t end_word = (uint32_t)(end - stub) / 4, within_page = (offset & 0xfff) / 4 << 10;
    const uint32_t code[ARCH_PATCH_RESUME_OFFSET / 4] = {
        authenticate[operands->signing_key],
        0xd53bd051,                                 /* mrs x17, tpidr_el0 */
        a64_load_literal(16, end_word + 6 - 2),     /* ldr x16, the offset of own_countdowns */
        0xf8706a31,                                 /* ldr x17, [x17, x16] */
        a64_page(16, (uintptr_t)stub + 16, offset), /* adrp x16, countdown_offset */
        0xb9400210 | within_page,                   /* ldr w16, [x16, :lo12:countdown_offset] */
        0xf8706a30,                                 /* ldr x16, [x17, x16] */
        A64_CBZ | (end_word - 7) << 5 | 16,         /* cbz x16, end */
        0xf81f0fe0,                                 /* str x0, [sp, -16]! */
        0x885f7e11,                                 /* 1: ldxr w17, [x16] */
        0x51000631,                                 /* sub w17, w17, 1 */
        0x88007e11,                                 /* stxr w0, w17, [x16] */
        0x35ffffa0,                                 /* cbnz w0, 1b */
        0xf84107e0,                                 /* ldr x0, [sp], 16 */
        0x37f80011 | (end_word - 14) << 5,          /* tbnz w17, 31, end */
    };

    __builtin_memcpy(stub, code, sizeof code);
}

static inline void arch_write_patch_end(char *end, const struct patch_operands *operands)
{
    uintptr_t function = (uintptr_t)operands->function;
    const struct {
        uint32_t code[4];
        const void *trampoline;
        ptrdiff_t own_countdowns;
    } code = {{a64_page(16, (uintptr_t)end, function), a64_add_within_page(16, function),
               a64_load_literal(17, 2), A64_BR | 17 << 5},
              *(const void *const *)operands->trampoline,
              (const char *)operands->own_countdowns - (char *)__builtin_thread_pointer()};

    __builtin_memcpy(end, &code, ARCH_PATCH_END_BYTES);
}

static inline uint32_t arch_patch_pushed_bytes(size_t offset)
{
    return offset > 32 && offset <= 52 ? 16 : 0;
}

static inline void arch_write_jump(char *from, const char *to)
{
    *(uint32_t *)from = a64_branch(A64_B, from, to);
}

enum { ARCH_JUMP_BYTES = 4 };

static inline uintptr_t arch_far_branch(uintptr_t at)
{
    uint32_t instruction = at % 4 == 0 ? *(const uint32_t *)at : 0;
    uint32_t kind = instruction & A64_B_MASK;

    return kind == A64_B || kind == A64_BL ? at + (uintptr_t)((int32_t)(instruction << 6) >> 4) : 0;
}

static inline void arch_aim_far_branch(uintptr_t at, uintptr_t destination)
{
    *(uint32_t *)at =
        a64_branch(*(uint32_t *)at & A64_B_MASK, (const void *)at, (const void *)destination);
}

/* An instruction that comes before the jump may sign the return address, so none is passed over. */
static inline uintptr_t arch_jump_at_entry(uintptr_t entry)
{
    return (*(const uint32_t *)entry & A64_B_MASK) == A64_B ? arch_far_branch(entry) : 0;
}

/* chkfeat clears the bit if a guarded control stack is on. On older processors it does nothing. */
static inline bool arch_has_shadow_stack(void)
{
    register uint64_t features __asm__("x16") = 1;

    __asm__ volatile("hint 40" : "+r"(features));
    return features == 0;
}

/* A PLT entry passes the address of its slot to the loader in x16. */
static inline void arch_write_stub(char *stub, const void *route, void *const *target, void **slot,
                                   uint32_t relocation __attribute__((unused)))
{
    const struct {
        uint32_t enter[4], resume[4];
        const void *route, *target, *slot;
    } code = {
        {a64_load_literal(16, 8), a64_load(17, 16), A64_BR | 17 << 5},
        {a64_load_literal(17, 6), a64_load_literal(16, 7), a64_load(17, 17), A64_BR | 17 << 5},
        route,
        target,
        slot};

    memcpy(stub, &code, sizeof code);
}

static inline uintptr_t arch_direct_call(uintptr_t at, struct span code)
{
    return span_holds(code, at, 4) && arch_far_branch(at) && *(const uint32_t *)at >> 31
               ? arch_far_branch(at)
               : 0;
}

enum { ARCH_CALL_BYTES_MAX = 4 };

/* The second is BLR, with or without authentication. */
static inline bool arch_may_follow_call(uintptr_t address)
{
    uint32_t instruction;

    memcpy(&instruction, (const void *)(address - sizeof instruction), sizeof instruction);
    return (instruction & A64_B_MASK) == A64_BL || (instruction & 0xfefff000) == 0xd63f0000;
}

/* What each register seems to hold, reading the code from top to bottom. */
struct a64_registers {
    uintptr_t pages[A64_REGISTERS], slots[A64_REGISTERS];
    uint32_t has_page, has_slot;
};

static inline void a64_follow(struct a64_registers *held, uintptr_t at, uint32_t instruction)
{
    unsigned to = instruction & (A64_REGISTERS - 1), base = a64_base(instruction);
    unsigned from = instruction >> 16 & (A64_REGISTERS - 1);
    uint32_t lost = 1U << to, page = 0, slot = 0;

    if ((instruction & A64_ADRP_MASK) == A64_ADRP) {
        int64_t pages = (int32_t)(instruction << 8) >> 13 << 2 | (int32_t)(instruction >> 29 & 3);

        held->pages[to] = (at & ~(uintptr_t)0xfff) + (uintptr_t)(pages * 0x1000);
        page = lost;
    } else if ((instruction & A64_LDR_MASK) == A64_LDR && held->has_page >> base & 1) {
        held->slots[to] = held->pages[base] + (instruction >> 10 & 0xfff) * sizeof(void *);
        slot = lost;
    } else if ((instruction & A64_MOV_X16_MASK) == A64_MOV_X16 && held->has_slot >> from & 1) {
        /* For a tail call. */
        held->slots[to] = held->slots[from];
        slot = lost;
    } else if ((instruction & A64_CONTROL_MASK) == A64_CONTROL) {
        bool leaves = (instruction & A64_B_MASK & ~(A64_B ^ A64_BL)) == A64_B ||
                      (instruction & A64_BR_MASK) == A64_BR ||
                      (instruction & A64_BR_MASK) == A64_BLR ||
                      (instruction & A64_BR_MASK) == A64_RET;

        lost = leaves ? (1U << A64_FIRST_KEPT) - 1 : 0;
    } else if ((instruction & A64_STORE_MASK) == A64_STORE) {
        lost = 0;
    }
    held->has_page = (held->has_page & ~lost) | page;
    held->has_slot = (held->has_slot & ~lost) | slot;
}

/* Where the instruction is that `at` had before any patching. */
static inline uintptr_t a64_moved_to(uintptr_t at, struct span stubs)
{
    uintptr_t stub = arch_jump_at_entry(at);

    if (!span_holds(stubs, stub, ARCH_PATCH_RESUME_OFFSET + 8))
        return at;
    /* A stub that authenticates the return address signs it again first. */
    return stub + ARCH_PATCH_RESUME_OFFSET + (*(const uint32_t *)stub == A64_NOP ? 0 : 4);
}

/* A call goes through a register, so this is a guess, which the veneer checks. A jump counts only
 * if it closely follows the load: a switch may have values in the registers that a veneer uses. */
static inline void arch_find_slot_uses(const struct slot_search *search)
{
    struct a64_registers held;

    held.has_page = held.has_slot = 0;
    for (uintptr_t at = (search->code.start + 3) & ~(uintptr_t)3; at + 4 <= search->code.end;
         at += 4) {
        uintptr_t moved = a64_moved_to(at, search->stubs);
        uint32_t instruction = *(const uint32_t *)at;
        unsigned through = a64_base(instruction);
        bool is_call = (instruction & A64_BR_MASK) == A64_BLR ||
                       ((instruction & A64_BR_MASK) == A64_BR && through < A64_FIRST_KEPT);

        if (is_call && held.has_slot >> through & 1 &&
            span_holds(search->slots, held.slots[through], sizeof(void *)) &&
            !search->take((struct slot_use){at, (void **)held.slots[through]}, search->data))
            return;
        a64_follow(&held, moved, *(const uint32_t *)moved);
    }
}

/* The veneer goes to the stub if the register does hold what the slot does. */
static inline void arch_redirect_use(struct slot_use use, char *veneers, const char *stub)
{
    uint32_t *instruction = (uint32_t *)use.instruction;
    unsigned through = a64_base(*instruction), spare = through == 16 ? 17 : 16;
    char *veneer = veneers + through * A64_VENEER_BYTES;
    const struct {
        uint32_t code[6];
        void **slot;
    } check = {{a64_load_literal(spare, 6), a64_load(spare, spare),
                A64_SUB | through << 16 | spare << 5 | spare, A64_CBNZ | 2 << 5 | spare,
                a64_branch(A64_B, veneer + 16, stub), A64_BR | through << 5},
               use.slot};

    memcpy(veneer, &check, sizeof check);
    __builtin___clear_cache(veneer, veneer + sizeof check);
    *instruction =
        a64_branch((*instruction & A64_BR_MASK) == A64_BLR ? A64_BL : A64_B, instruction, veneer);
    __builtin___clear_cache((char *)instruction, (char *)(instruction + 1));
}

static inline bool arch_keeps_convention(const ElfW(Sym) * symbol)
{
    return !(symbol->st_other & STO_AARCH64_VARIANT_PCS);
}

struct wide_vectors {
    char none;
};

static inline void arch_save_wide_vectors(struct wide_vectors *saved __attribute__((unused)))
{
}

static inline void arch_restore_wide_vectors(const struct wide_vectors *saved
                                             __attribute__((unused)))
{
}
