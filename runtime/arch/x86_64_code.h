/* What code.h asks for, on x86-64. */
#pragma once

#include "arch/storage.h"

#include <cpuid.h>
#include <emmintrin.h>

#define ARCH_REACH_BYTES ((uintptr_t)INT32_MAX)
enum { ARCH_STUB_BYTES = 32, ARCH_RESUME_OFFSET = 16, ARCH_VENEER_BYTES = 8 };

enum {
    X86_INDIRECT = 0xff,
    X86_CALL_THROUGH = 0x15,
    X86_JUMP_THROUGH = 0x25,
    X86_THROUGH_BYTES = 6,
    X86_LOAD = 0x8b,
    X86_RELATIVE = 0x05,
    X86_RELATIVE_MASK = 0xc7,
    X86_CALL = 0xe8,
    X86_JUMP = 0xe9,
    X86_CALL_BYTES = 5,
    ARCH_JUMP_BYTES = 5,
};

/* For a displacement that is the last four bytes of the instruction which ends at `end`. */
static inline uintptr_t x86_destination(uintptr_t end)
{
    int32_t distance;

    memcpy(&distance, (const void *)(end - sizeof distance), sizeof distance);
    return end + (uintptr_t)(intptr_t)distance;
}

static inline void x86_set_destination(char *end, const void *destination)
{
    int32_t distance = (int32_t)((const char *)destination - end);

    __builtin_memcpy(end - sizeof distance, &distance, sizeof distance);
}

/* `copy` will be moved to `place`. The trampoline has left the target in the red zone. */
static inline void arch_write_landing(char *copy, const char *place, const char *site,
                                      const char *return_code)
{
    static const char code[32] = "\xff\x54\x24\xe0" /* call *-32(%rsp) */
                                 "\xff\x35...."     /* push site */
                                 "\x50"             /* push %rax */
                                 "\x48\x8d\x05...." /* lea site, %rax */
                                 "\xe9...."         /* jmp return_code */
                                 "\xcc";

    __builtin_memcpy(copy, code, sizeof code);
    x86_set_destination(copy + 10, copy + (site - place));
    x86_set_destination(copy + 18, copy + (site - place));
    x86_set_destination(copy + 23, copy + (return_code - place));
}

static inline bool arch_ends_signal(uintptr_t address __attribute__((unused)))
{
    return false;
}

enum {
    ARCH_PATCH_RESUME_OFFSET = 29,
    ARCH_PATCH_END_BYTES = 13,
    ARCH_DWARF_STACK = 7,
    ARCH_DWARF_RETURN = 16,
};

/* Counts the call and falls into the moved instructions, or goes to the stub's `end`. */
static inline void arch_write_patch_start(char *stub, const char *end,
                                          const struct patch_operands *operands)
{
    static const char code[] = "\x50"                     /* push %rax */
                               "\x8b\x05...."             /* mov countdown_offset, %eax */
                               "\x64\x48\x03\x04\x25...." /* add %fs:own_countdowns, %rax */
                               "\x48\x8b\x00"             /* mov (%rax), %rax */
                               "\x48\x85\xc0"             /* test %rax, %rax */
                               "\x74."                    /* jz end */
                               "\xff\x08"                 /* decl (%rax) */
                               "\x78."                    /* js end */
                               "\x58";                    /* pop %rax */
    int32_t local =
        (int32_t)((const char *)operands->own_countdowns - (char *)__builtin_thread_pointer());

    __builtin_memcpy(stub, code, ARCH_PATCH_RESUME_OFFSET);
    x86_set_destination(stub + 7, operands->countdown_offset);
    __builtin_memcpy(stub + 12, &local, sizeof local);
    stub[23] = (char)(end - (stub + 24));
    stub[27] = (char)(end - (stub + 28));
}

static inline void arch_write_patch_end(char *end, const struct patch_operands *operands)
{
    static const char code[] = "\x48\x8d\x05...." /* lea function, %rax */
                               "\xff\x25....";    /* jmp *trampoline */

    __builtin_memcpy(end, code, ARCH_PATCH_END_BYTES);
    x86_set_destination(end + 7, operands->function);
    x86_set_destination(end + ARCH_PATCH_END_BYTES, operands->trampoline);
}

static inline uint32_t arch_patch_pushed_bytes(size_t offset)
{
    return offset > 0 ? 8 : 0;
}

static inline void arch_write_jump(char *from, const char *to)
{
    *from = (char)X86_JUMP;
    x86_set_destination(from + X86_CALL_BYTES, to);
}

enum { ARCH_CALL_BYTES_MAX = 7 };

static inline bool arch_may_follow_call(uintptr_t address)
{
    const uint8_t *end = (const uint8_t *)address;
    bool may = end[-X86_CALL_BYTES] == X86_CALL;

    /* Of the indirect instructions, a call has 2 in the middle field of its second byte. */
    for (const uint8_t *start = end - ARCH_CALL_BYTES_MAX; start < end - 1; start++)
        may |= start[0] == X86_INDIRECT && (start[1] >> 3 & 7) == 2;
    return may;
}

static inline uintptr_t arch_far_branch(uintptr_t at)
{
    uint8_t opcode = *(const uint8_t *)at;

    return opcode == X86_CALL || opcode == X86_JUMP ? x86_destination(at + ARCH_JUMP_BYTES) : 0;
}

static inline void arch_aim_far_branch(uintptr_t at, uintptr_t destination)
{
    x86_set_destination((char *)at + ARCH_JUMP_BYTES, (const void *)destination);
}

static inline uintptr_t arch_jump_at_entry(uintptr_t entry)
{
    entry +=
        __builtin_memcmp((const void *)entry, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; /* endbr64 */
    return *(const uint8_t *)entry == X86_JUMP ? arch_far_branch(entry) : 0;
}

/* Without one, the instruction does nothing. */
static inline bool arch_has_shadow_stack(void)
{
    uint64_t pointer = 0;

    __asm__ volatile("rdsspq %0" : "+r"(pointer));
    return pointer != 0;
}

/* mold's PLT passes the number of the relocation to the loader in r11. */
static inline void arch_write_stub(char *stub, const void *route, void *const *target,
                                   void **slot __attribute__((unused)), uint32_t relocation)
{
    static const char code[ARCH_STUB_BYTES] = "\x4c\x8d\x1d...." /* lea route, %r11 */
                                              "\x41\xff\x23"     /* jmp *(%r11) */
                                              "\xcc\xcc\xcc\xcc\xcc\xcc"
                                              "\x41\xbb...." /* mov $relocation, %r11d */
                                              "\xff\x25...." /* jmp *target */
                                              "\xcc";

    memcpy(stub, code, sizeof code);
    x86_set_destination(stub + 7, route);
    memcpy(stub + ARCH_RESUME_OFFSET + 2, &relocation, sizeof relocation);
    x86_set_destination(stub + ARCH_RESUME_OFFSET + 12, target);
}

static inline uintptr_t arch_direct_call(uintptr_t at, struct span code)
{
    return span_holds(code, at, X86_CALL_BYTES) && *(const uint8_t *)at == X86_CALL
               ? x86_destination(at + X86_CALL_BYTES)
               : 0;
}

/* Returns false to end the search. */
static inline bool x86_offer_use(const struct slot_search *search, uintptr_t at)
{
    const uint8_t *bytes = (const uint8_t *)at;
    uintptr_t slot;

    if (!span_holds(search->code, at, X86_THROUGH_BYTES))
        return true;
    if (bytes[0] == X86_INDIRECT
            ? bytes[1] != X86_CALL_THROUGH && bytes[1] != X86_JUMP_THROUGH
            : bytes[0] != X86_LOAD || (bytes[1] & X86_RELATIVE_MASK) != X86_RELATIVE)
        return true;
    slot = x86_destination(at + X86_THROUGH_BYTES);
    return !span_holds(search->slots, slot, sizeof(void *)) ||
           search->take((struct slot_use){at, (void **)slot}, search->data);
}

static inline __m128i x86_bytes_equal(uintptr_t at, int mask, int value)
{
    return _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)at) & _mm_set1_epi8((char)mask),
                          _mm_set1_epi8((char)value));
}

/* Searches bytes, without knowing where instructions begin. A match needs an opcode and the exact
 * displacement of a slot, and those six bytes do not turn up by chance. */
static inline void arch_find_slot_uses(const struct slot_search *search)
{
    uintptr_t at = search->code.start;

    for (; at + sizeof(__m128i) < search->code.end; at += sizeof(__m128i)) {
        __m128i opcodes =
            x86_bytes_equal(at, 0xff, X86_INDIRECT) | x86_bytes_equal(at, 0xff, X86_LOAD);

        for (int found = _mm_movemask_epi8(
                 opcodes & x86_bytes_equal(at + 1, X86_RELATIVE_MASK, X86_RELATIVE));
             found; found &= found - 1) {
            if (!x86_offer_use(search, at + (uintptr_t)__builtin_ctz((unsigned)found)))
                return;
        }
    }
    while (at < search->code.end && x86_offer_use(search, at))
        at++;
}

/* Here the veneer is just a second slot, which holds the address of the stub. */
static inline void arch_redirect_use(struct slot_use use, char *veneer, const char *stub)
{
    memcpy(veneer, &stub, sizeof stub);
    x86_set_destination((char *)use.instruction + X86_THROUGH_BYTES, veneer);
}

static inline bool arch_keeps_convention(const ElfW(Sym) * symbol __attribute__((unused)))
{
    return true;
}

/* XSAVE's standard layout, as far as zmm31. */
struct wide_vectors {
    _Alignas(64) char bytes[2688];
};

/* The upper halves of the first 16 vectors, the masks, and the other 16 vectors. */
enum {
    X86_WIDE_STATE = 1 << 2 | 1 << 5 | 1 << 6 | 1 << 7,
    X86_XSAVE_HEADER = 512,
    X86_XSAVE_HEADER_BYTES = 64
};

static inline bool x86_has_xsave(void)
{
    static INHERITED _Atomic uint32_t features;
    uint32_t a, b, c, d;

    if (features == 0) {
        __cpuid(1, a, b, c, d);
        features = c;
    }
    return features & bit_OSXSAVE;
}

static inline void arch_save_wide_vectors(struct wide_vectors *saved)
{
    memset(saved->bytes + X86_XSAVE_HEADER, 0, X86_XSAVE_HEADER_BYTES);
    if (x86_has_xsave())
        __asm__ volatile("xsave64 %0" : "+m"(*saved) : "a"(X86_WIDE_STATE), "d"(0) : "memory");
}

static inline void arch_restore_wide_vectors(const struct wide_vectors *saved)
{
    if (x86_has_xsave())
        __asm__ volatile("xrstor64 %0" : : "m"(*saved), "a"(X86_WIDE_STATE), "d"(0) : "memory");
}
