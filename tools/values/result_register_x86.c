/* The result registers are rax and xmm0, whose numbers are both 0. The tools do not link Zydis, so
 * that an installation does not need it. */
#include "values/result_register.h"

#include <glib.h>
#include <string.h>

enum { READ = 1, WRITE = 2, BOTH = READ | WRITE, XMM = 4 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { INSTRUCTION_BYTES_MAX = 15, ESCAPE = 0x0f, OPERAND_16 = 0x66, REP = 0xf3 };

/* An opcode with a ModRM byte, and what it does to the two operands that the byte names. */
static const struct form {
    uint16_t opcode, mask;
    uint8_t reg, rm, immediate_bytes;
} forms[] = {
    {0x38, 0xfffc, READ, READ, 0},                /* cmp */
    {0x00, 0xffc6, READ, BOTH, 0},                /* add, or, adc, sbb, and, sub, xor */
    {0x02, 0xffc6, BOTH, READ, 0},                /* The same, the other way round. */
    {0x63, 0xffff, WRITE, READ, 0},               /* movsxd */
    {0x69, 0xffff, WRITE, READ, 4},               /* imul */
    {0x6b, 0xffff, WRITE, READ, 1},               /* imul */
    {0x81, 0xffff, 0, READ, 4},                   /* Arithmetic with a constant. */
    {0x80, 0xfffc, 0, READ, 1},                   /* The same. */
    {0x84, 0xfffe, READ, READ, 0},                /* test */
    {0x88, 0xfffe, READ, WRITE, 0},               /* mov */
    {0x8a, 0xfffe, WRITE, READ, 0},               /* mov */
    {0x8d, 0xffff, WRITE, 0, 0},                  /* lea */
    {0xc0, 0xfffe, 0, BOTH, 1},                   /* Shifts. */
    {0xc6, 0xffff, 0, WRITE, 1},                  /* mov */
    {0xc7, 0xffff, 0, WRITE, 4},                  /* mov */
    {0xd0, 0xfffc, 0, BOTH, 0},                   /* Shifts. */
    {0x0f10, 0xffff, XMM | WRITE, XMM | READ, 0}, /* movsd */
    {0x0f11, 0xffff, XMM | READ, XMM | WRITE, 0}, /* movsd */
    {0x0f28, 0xffff, XMM | WRITE, XMM | READ, 0}, /* movaps */
    {0x0f29, 0xffff, XMM | READ, XMM | WRITE, 0}, /* movaps */
    {0x0f2a, 0xffff, XMM | WRITE, READ, 0},       /* cvtsi2sd */
    {0x0f2c, 0xfffe, WRITE, XMM | READ, 0},       /* cvtsd2si */
    {0x0f2e, 0xfffe, XMM | READ, XMM | READ, 0},  /* comisd */
    {0x0f40, 0xfff0, WRITE, READ, 0},             /* cmov */
    {0x0f57, 0xffff, XMM | WRITE, XMM | READ, 0}, /* xorps */
    {0x0f5a, 0xffff, XMM | WRITE, XMM | READ, 0}, /* cvtss2sd */
    {0x0f58, 0xfff8, XMM | BOTH, XMM | READ, 0},  /* addsd, mulsd, subsd, divsd */
    {0x0f6e, 0xffff, XMM | WRITE, READ, 0},       /* movq */
    {0x0f7e, 0xffff, XMM | READ, WRITE, 0},       /* movq, unless it has a REP. */
    {0x0f90, 0xfff0, 0, WRITE, 0},                /* setcc */
    {0x0faf, 0xffff, BOTH, READ, 0},              /* imul */
    {0x0fb6, 0xfff6, WRITE, READ, 0},             /* movzx, movsx */
    {0x0fef, 0xffff, XMM | WRITE, XMM | READ, 0}, /* pxor */
};

struct instruction {
    const uint8_t *next;
    unsigned prefix, rex, opcode;
    bool is_float; /* The register of interest is xmm0. */
    struct effect effect;
};

static void note_operand(struct instruction *in, unsigned number, unsigned use)
{
    if (number != 0 || in->is_float != !!(use & XMM))
        return;
    in->effect.reads |= use & READ;
    in->effect.writes |= use & WRITE;
}

static unsigned extend(const struct instruction *in, unsigned field, unsigned rex_bit)
{
    return (field & 7) | (in->rex & rex_bit ? 8 : 0);
}

static void take_memory_operand(struct instruction *in, unsigned mod, unsigned base)
{
    if ((base & 7) == 4) {
        note_operand(in, extend(in, *in->next >> 3, REX_X), READ);
        base = extend(in, *in->next++, REX_B);
    }
    if (mod == 0 && (base & 7) == 5)
        mod = 2;
    else
        note_operand(in, base, READ);
    in->next += mod == 2 ? 4 : mod;
}

static void take_operands(struct instruction *in, const struct form *form)
{
    unsigned modrm = *in->next++, mod = modrm >> 6;
    unsigned reg = extend(in, modrm >> 3, REX_R), rm = extend(in, modrm, REX_B);
    unsigned operation = in->opcode < 0x40 ? in->opcode >> 3 : reg & 7;
    /* These set a register whatever it held: sbb, sub or xor with itself, or -1, and 0. */
    bool cancels = reg == rm && ((in->opcode < 0x40 && operation != 0) || in->opcode == 0x0f57 ||
                                 in->opcode == 0x0fef);
    bool overrides = in->opcode == 0x83 &&
                     ((operation == 1 && *in->next == 0xff) || (operation == 4 && *in->next == 0));

    note_operand(in, reg, form->reg);
    if (mod == 3)
        note_operand(in, rm, overrides ? WRITE : form->rm);
    else
        take_memory_operand(in, mod, rm);
    in->effect.reads &= !(mod == 3 && cancels);
    in->next += form->immediate_bytes == 4 && in->prefix == OPERAND_16 ? 2 : form->immediate_bytes;
}

static enum flow take_instruction(struct instruction *in)
{
    unsigned opcode = in->opcode, full_bytes = in->prefix == OPERAND_16 ? 2 : 4;

    for (const struct form *form = forms; form < forms + G_N_ELEMENTS(forms); form++) {
        if ((opcode & form->mask) == form->opcode && !(opcode == 0x0f7e && in->prefix == REP)) {
            take_operands(in, form);
            return FLOW_ONWARD;
        }
    }
    if ((opcode & 0xffc6) == 0x04 ||
        (opcode & 0xfffe) == 0xa8) { /* With al or eax, and a constant. */
        note_operand(in, 0, READ);
        in->next += opcode & 1 ? full_bytes : 1;
    } else if (opcode == 0x98) { /* cdqe */
        note_operand(in, 0, BOTH);
    } else if ((opcode & 0xfff0) == 0x50) { /* A push may only make room. Then pop. */
        note_operand(in, extend(in, opcode, REX_B), opcode & 8 ? WRITE : 0);
    } else if ((opcode & 0xfff8) == 0xb8) { /* mov */
        note_operand(in, extend(in, opcode, REX_B), WRITE);
        in->next += in->rex & REX_W ? 8 : full_bytes;
    } else if ((opcode & 0xfff0) == 0x70 || opcode == 0xeb ||
               (opcode == 0x0f1e && *in->next == 0xfa)) {
        in->next++; /* A short jump, or endbr64. */
    } else if ((opcode & 0xfff0) == 0x0f80 || opcode == 0xe8 || opcode == 0xe9) {
        in->next += 4;
    } else if (opcode != 0xc3 && opcode != 0xc9) { /* ret, leave */
        return FLOW_UNKNOWN;
    }
    if (opcode == 0xe9 || opcode == 0xeb)
        return FLOW_JUMP;
    return opcode == 0xe8 ? FLOW_CALL : opcode == 0xc3 ? FLOW_RETURN : FLOW_ONWARD;
}

static struct effect find_effect(const uint8_t *code, size_t bytes, bool is_float)
{
    uint8_t copy[INSTRUCTION_BYTES_MAX + 1] = {0};
    struct instruction in = {.next = copy, .is_float = is_float};

    memcpy(copy, code, MIN(bytes, sizeof copy));
    if (*in.next == OPERAND_16 || *in.next == 0xf2 || *in.next == REP || *in.next == 0x64)
        in.prefix = *in.next++;
    if ((*in.next & 0xf0) == 0x40)
        in.rex = *in.next++;
    in.opcode = *in.next++;
    if (in.opcode == ESCAPE)
        in.opcode = ESCAPE << 8 | *in.next++;
    in.effect.flow = take_instruction(&in);
    in.effect.bytes = in.next - copy;
    return in.effect.flow != FLOW_UNKNOWN && in.effect.bytes <= bytes ? in.effect
                                                                      : (struct effect){0};
}

/* A tail call may be conditional, or short. */
static bool find_branch(const uint8_t *code, size_t bytes, int64_t *distance)
{
    unsigned opcode_bytes = bytes > 1 && code[0] == ESCAPE && (code[1] & 0xf0) == 0x80 ? 2 : 1;
    int32_t offset;

    if (bytes > 1 && (code[0] == 0xeb || (code[0] & 0xf0) == 0x70)) {
        *distance = 2 + (int8_t)code[1];
        return true;
    }
    if ((opcode_bytes == 1 && (code[0] & 0xfe) != 0xe8) || bytes < opcode_bytes + sizeof offset)
        return false;
    memcpy(&offset, code + opcode_bytes, sizeof offset);
    *distance = (int64_t)(opcode_bytes + sizeof offset) + offset;
    return true;
}

const struct instruction_set x86_64_instructions = {1, find_branch, find_effect};
