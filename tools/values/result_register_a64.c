/* The result registers are x0 and v0, whose numbers are both 0. */
#include "values/result_register.h"

#include <glib.h>
#include <string.h>

enum { READ = 1, WRITE = 2, VECTOR = 4, INSTRUCTION_BYTES = 4 };

/* What an instruction does to the registers that its fields at bits 0, 5, 10 and 16 name. */
static const struct form {
    uint32_t mask, bits;
    uint8_t uses[4];
    enum flow flow;
} forms[] = {
    {0xfc000000, 0x94000000, {0}, FLOW_CALL},                         /* bl */
    {0xfc000000, 0x14000000, {0}, FLOW_JUMP},                         /* b */
    {0xffffffff, 0xd65f03c0, {0}, FLOW_RETURN},                       /* ret */
    {0xff000010, 0x54000000, {0}, FLOW_ONWARD},                       /* b.cond */
    {0xfffff01f, 0xd503201f, {0}, FLOW_ONWARD},                       /* nop, autiasp */
    {0x7c000000, 0x34000000, {READ}, FLOW_ONWARD},                    /* cbz, tbz */
    {0x1f000000, 0x10000000, {WRITE}, FLOW_ONWARD},                   /* adrp */
    {0x1f800000, 0x12800000, {WRITE}, FLOW_ONWARD},                   /* movz */
    {0x1c000000, 0x10000000, {WRITE, READ}, FLOW_ONWARD},             /* With a constant. */
    {0x1e000000, 0x0a000000, {WRITE, READ, 0, READ}, FLOW_ONWARD},    /* add, orr, mov */
    {0x1fe00000, 0x1a800000, {WRITE, READ, 0, READ}, FLOW_ONWARD},    /* csel */
    {0x1f000000, 0x1b000000, {WRITE, READ, READ, READ}, FLOW_ONWARD}, /* madd */
    {0x3ec00000, 0x28000000, {READ, READ, READ}, FLOW_ONWARD},        /* stp */
    {0x3e400000, 0x28400000, {WRITE, READ, WRITE}, FLOW_ONWARD},      /* ldp */
    {0x3e400000, 0x2c400000, {VECTOR | WRITE, READ, VECTOR | WRITE}, FLOW_ONWARD}, /* ldp */
    {0x3fc00000, 0x39000000, {READ, READ}, FLOW_ONWARD},                           /* str */
    {0x3fc00000, 0x39400000, {WRITE, READ}, FLOW_ONWARD},                          /* ldr */
    {0x3f600c00, 0x38400400, {WRITE, READ}, FLOW_ONWARD},          /* ldr, with an update. */
    {0x3f400000, 0x3d000000, {VECTOR | READ, READ}, FLOW_ONWARD},  /* str */
    {0x3f400000, 0x3d400000, {VECTOR | WRITE, READ}, FLOW_ONWARD}, /* ldr */
    {0x7f3efc00, 0x1e220000, {VECTOR | WRITE, READ}, FLOW_ONWARD}, /* scvtf */
    {0x7f3e0000, 0x1e020000, {VECTOR | WRITE, READ}, FLOW_ONWARD}, /* scvtf, with a scale. */
    {0x7f3efc00, 0x1e380000, {WRITE, VECTOR | READ}, FLOW_ONWARD}, /* fcvtzs */
    {0xff207c00, 0x1e204000, {VECTOR | WRITE, VECTOR | READ}, FLOW_ONWARD}, /* fmov, fcvt */
    {0xff20fc00, 0x1e202000, {0, VECTOR | READ}, FLOW_ONWARD},              /* fcmp */
    {0xff200c00,
     0x1e200800,
     {VECTOR | WRITE, VECTOR | READ, 0, VECTOR | READ},
     FLOW_ONWARD}, /* fadd */
};

static uint32_t read_word(const uint8_t *code)
{
    uint32_t word;

    memcpy(&word, code, sizeof word);
    return word;
}

static struct effect find_effect(const uint8_t *code, size_t bytes, bool is_float)
{
    static const uint8_t shifts[] = {0, 5, 10, 16};

    if (bytes < INSTRUCTION_BYTES)
        return (struct effect){0};

    struct effect effect = {.bytes = INSTRUCTION_BYTES};
    const struct form *form = forms, *end = forms + G_N_ELEMENTS(forms);
    uint32_t word = read_word(code);

    while (form < end && (word & form->mask) != form->bits)
        form++;
    for (size_t i = 0; form < end && i < sizeof shifts; i++) {
        bool is_result = (word >> shifts[i] & 31) == 0 && is_float == !!(form->uses[i] & VECTOR);

        effect.reads |= is_result && form->uses[i] & READ;
        effect.writes |= is_result && form->uses[i] & WRITE;
        effect.flow = form->flow;
    }
    return effect;
}

static bool find_branch(const uint8_t *code, size_t bytes, int64_t *distance)
{
    uint32_t word = bytes >= INSTRUCTION_BYTES ? read_word(code) : 0;

    /* b and bl count instructions in their low 26 bits. */
    *distance = (int32_t)(word << 6) / 16;
    return (word & 0x7c000000) == 0x14000000;
}

const struct instruction_set aarch64_instructions = {INSTRUCTION_BYTES, find_branch, find_effect};
