/* Follows a register through the code, to learn whether it is only ever called.
 *
 * Under -fno-plt, clang and rustc load a function's address once for several calls. The load may be
 * given a stub's address only if the program can never see the value. So any doubt means no. */
#include "plan/slot_uses.h"

#include "plan/zydis.h"

enum { PATHS_MAX = 64, STEPS_MAX = 2000, FUNCTION_ALIGNMENT = 16 };

struct instruction {
    ZydisDecodedInstruction in;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode(struct span code, uintptr_t at, struct instruction *instruction)
{
    return span_holds(code, at, 1) &&
           zydis_decode((const void *)at, code.end - at, &instruction->in, instruction->operands);
}

/* Whether `named` is the 64-bit register `held`, or a part of it. */
static bool overlaps(ZydisRegister named, ZydisRegister held)
{
    unsigned number = held - ZYDIS_REGISTER_RAX;

    /* ah to bh come between bl and spl. */
    return named == held || named == ZYDIS_REGISTER_EAX + number ||
           named == ZYDIS_REGISTER_AX + number || named == ZYDIS_REGISTER_AH + number ||
           (number < 4 && named == ZYDIS_REGISTER_AL + number);
}

enum effect { GOES_ON, CALLS, CALLS_LAST, DROPS, DOUBT };

static enum effect effect_on(const struct instruction *instruction, ZydisRegister held)
{
    const ZydisDecodedOperand *first = instruction->operands;
    ZydisMnemonic mnemonic = instruction->in.mnemonic;
    bool names_it = instruction->in.operand_count > 0 &&
                    first->type == ZYDIS_OPERAND_TYPE_REGISTER && overlaps(first->reg.value, held);
    enum effect effect = GOES_ON;

    if (names_it && (mnemonic == ZYDIS_MNEMONIC_CALL || mnemonic == ZYDIS_MNEMONIC_JMP))
        return mnemonic == ZYDIS_MNEMONIC_CALL ? CALLS : CALLS_LAST;
    if (mnemonic == ZYDIS_MNEMONIC_JMP && first->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return DOUBT;
    if (mnemonic == ZYDIS_MNEMONIC_RET || mnemonic == ZYDIS_MNEMONIC_UD2 ||
        mnemonic == ZYDIS_MNEMONIC_INT3 || mnemonic == ZYDIS_MNEMONIC_HLT)
        return DROPS;
    if (names_it && mnemonic == ZYDIS_MNEMONIC_XOR && first->size >= 32 &&
        first[1].type == ZYDIS_OPERAND_TYPE_REGISTER && first[1].reg.value == first->reg.value)
        return DROPS;
    for (const ZydisDecodedOperand *operand = first;
         mnemonic != ZYDIS_MNEMONIC_NOP && operand < first + instruction->in.operand_count;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            (overlaps(operand->mem.base, held) || overlaps(operand->mem.index, held)))
            return DOUBT;
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER || !overlaps(operand->reg.value, held))
            continue;
        if (operand->actions != ZYDIS_OPERAND_ACTION_WRITE || operand->size < 32)
            return DOUBT;
        effect = DROPS;
    }
    return effect;
}

struct paths {
    uintptr_t starts[PATHS_MAX];
    size_t count;
};

static bool add_path(struct paths *paths, uintptr_t start)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (paths->starts[i] == start)
            return true;
    }
    if (paths->count == PATHS_MAX)
        return false;
    paths->starts[paths->count++] = start;
    return true;
}

/* Whether a call that ends at `at` is the last thing in its function, and so does not return: there
 * follows padding up to a round address, and then a prologue. Without padding, a push may pass an
 * argument, but hardly one of rbp. */
static bool meets_prologue(struct span code, uintptr_t at)
{
    enum { PUSH = 0x50, PUSH_RBP = 0x55 };
    ZydisDecodedInstruction in;

    for (bool is_padded = false;
         span_holds(code, at, 1) && zydis_decode((const void *)at, code.end - at, &in, NULL);
         is_padded = true, at += in.length) {
        if (at % FUNCTION_ALIGNMENT == 0)
            return *(const uint8_t *)at == PUSH_RBP ||
                   (is_padded &&
                    (in.mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
                     (in.mnemonic == ZYDIS_MNEMONIC_PUSH && (in.opcode & ~7) == PUSH)));
        if (in.mnemonic != ZYDIS_MNEMONIC_NOP)
            break;
    }
    return false;
}

/* For the registers that a callee must keep, none of which passes an argument. */
static bool is_only_called(struct span code, uintptr_t start, ZydisRegister held,
                           struct instruction *instruction)
{
    const ZydisDecodedInstruction *in = &instruction->in;
    struct paths paths = {{start}, 1};
    unsigned calls = 0, steps = 0;

    for (size_t i = 0; i < paths.count; i++) {
        for (uintptr_t at = paths.starts[i];;) {
            enum effect effect;
            bool is_call;

            if (++steps > STEPS_MAX || !decode(code, at, instruction))
                return false;
            effect = effect_on(instruction, held);
            is_call = in->mnemonic == ZYDIS_MNEMONIC_CALL;
            at += in->length;
            if (effect == DOUBT || (in->raw.imm[0].is_relative && !is_call &&
                                    !add_path(&paths, at + in->raw.imm[0].value.u)))
                return false;
            calls += effect == CALLS || effect == CALLS_LAST;
            if (effect == DROPS || in->mnemonic == ZYDIS_MNEMONIC_JMP ||
                (is_call && meets_prologue(code, at)))
                break;
        }
    }
    return calls > 0;
}

bool slot_use_is_call(struct slot_use use, struct span code)
{
    uintptr_t next = use.instruction + X86_THROUGH_BYTES;
    struct instruction instruction;
    ZydisRegister held;
    enum effect effect;

    if (*(const uint8_t *)use.instruction == X86_INDIRECT)
        return true;
    /* A load has a prefix. */
    if (zydis_load() != DWELL_PATCH_NONE || !decode(code, use.instruction - 1, &instruction) ||
        instruction.in.opcode != X86_LOAD || instruction.in.operand_width != 64)
        return false;
    held = instruction.operands[0].reg.value;
    if (held == ZYDIS_REGISTER_RBX || held == ZYDIS_REGISTER_RBP || held >= ZYDIS_REGISTER_R12)
        return is_only_called(code, next, held, &instruction);
    if ((held != ZYDIS_REGISTER_RAX && held != ZYDIS_REGISTER_R11) ||
        !decode(code, next, &instruction))
        return false;
    effect = effect_on(&instruction, held);
    return effect == CALLS || effect == CALLS_LAST;
}
