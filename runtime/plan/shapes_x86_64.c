#include "plan/shapes_x86_64.h"

#include "plan/zydis.h"

enum { NODES_MAX = SHAPE_IS_KNOWN, RBX = 3, RSP = 4, RBP = 5, R12 = 12, RIP = 16, NO_BASE = 17 };

bool shapes_init(struct shapes *shapes)
{
    *shapes = (struct shapes){os_map(NODES_MAX * sizeof *shapes->nodes), 1};
    return shapes->nodes != NULL;
}

void shapes_release(struct shapes *shapes)
{
    if (shapes->nodes)
        os_unmap(shapes->nodes, NODES_MAX * sizeof *shapes->nodes);
}

/* The register to which a memory operand adds its displacement and nothing else. */
static unsigned sole_base(const ZydisDecodedInstruction *in)
{
    const ZydisDecodedInstructionRaw *raw = &in->raw;
    bool is_vex = in->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX;
    unsigned high_base = is_vex ? !raw->vex.B : raw->rex.B;
    unsigned high_index = is_vex ? !raw->vex.X : raw->rex.X;

    if (!(in->attributes & ZYDIS_ATTRIB_HAS_MODRM) || raw->modrm.mod == 3)
        return NO_BASE;
    if (raw->modrm.mod == 0 && raw->modrm.rm == RBP)
        return RIP;
    if (!is_vex && in->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return NO_BASE;
    if (raw->modrm.rm != RSP)
        return high_base << 3 | raw->modrm.rm;
    if (raw->sib.index != RSP || high_index || (raw->modrm.mod == 0 && raw->sib.base == RBP))
        return NO_BASE;
    return high_base << 3 | raw->sib.base;
}

/* The opcode says in which direction a move goes between the ModRM byte's two operands. */
static bool moves_rsp(const ZydisDecodedInstruction *in, bool is_source)
{
    const ZydisDecodedInstructionRaw *raw = &in->raw;

    if (in->mnemonic != ZYDIS_MNEMONIC_MOV || !raw->rex.W || (in->opcode | 2) != 0x8b)
        return false;
    if ((in->opcode == 0x89) == is_source)
        return raw->modrm.reg == RSP && !raw->rex.R && (!is_source || raw->modrm.mod == 3);
    return raw->modrm.mod == 3 && raw->modrm.rm == RSP && !raw->rex.B;
}

/* A compiler keeps an earlier stack pointer in the frame, or in a register that calls preserve. */
static bool restores_rsp(const ZydisDecodedInstruction *in, unsigned base)
{
    const ZydisDecodedInstructionRaw *raw = &in->raw;
    unsigned source =
        in->opcode == 0x89 ? raw->rex.R << 3 | raw->modrm.reg : raw->rex.B << 3 | raw->modrm.rm;

    return raw->modrm.mod == 3 ? source == RBX || source == RBP || source >= R12 : base == RSP;
}

static enum shape_kind kind_of_direct(const ZydisDecodedInstruction *in)
{
    bool is_conditional = in->opcode_map == ZYDIS_OPCODE_MAP_0F || in->opcode >> 4 == 7;

    if (in->mnemonic == ZYDIS_MNEMONIC_CALL)
        return SHAPE_CALL;
    if (in->mnemonic == ZYDIS_MNEMONIC_JMP)
        return SHAPE_JUMP;
    return is_conditional ? SHAPE_BRANCH : SHAPE_UNMOVABLE_BRANCH;
}

static enum shape_kind kind_of(const ZydisDecodedInstruction *in, unsigned base)
{
    const ZydisDecodedInstructionRaw *raw = &in->raw;
    bool names_rsp =
        raw->modrm.rm == RSP && !raw->rex.B && (raw->modrm.mod == 3 || raw->sib.base == RSP);

    if (raw->imm[0].is_relative)
        return kind_of_direct(in);
    if (base == RIP && in->address_width != 64)
        return SHAPE_UNMOVABLE;
    switch (in->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return base == RIP ? SHAPE_RELATIVE_DATA : SHAPE_PADDING;
    case ZYDIS_MNEMONIC_INT3:
        return SHAPE_PADDING;
    case ZYDIS_MNEMONIC_RET:
        return SHAPE_RETURN;
    case ZYDIS_MNEMONIC_POP:
        return base == RIP ? SHAPE_RELATIVE_DATA : SHAPE_AT_RSP;
    case ZYDIS_MNEMONIC_CALL:
        return raw->modrm.reg != 2 || names_rsp ? SHAPE_UNMOVABLE : SHAPE_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return base == RSP ? SHAPE_AT_RSP : SHAPE_INDIRECT_JUMP;
    /* The kernel or a signal handler would see where these are. */
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return SHAPE_UNMOVABLE;
    case ZYDIS_MNEMONIC_LEA:
        if (base == RIP)
            return SHAPE_RELATIVE_ADDRESS;
        /* An epilogue may set the stack pointer in this way. */
        if (raw->modrm.reg == RSP && !raw->rex.R)
            return SHAPE_PLAIN;
        break;
    default:
        break;
    }
    if (base == RIP)
        return SHAPE_RELATIVE_DATA;
    if (moves_rsp(in, false) && !restores_rsp(in, base))
        return SHAPE_SETS_RSP;
    if (base == RSP || moves_rsp(in, true))
        return SHAPE_AT_RSP;
    if (base == RBP)
        return SHAPE_AT_RBP;
    return raw->imm[0].size == 64 ? SHAPE_WIDE_CONSTANT : SHAPE_PLAIN;
}

static unsigned field(unsigned offset, unsigned bits)
{
    unsigned size = bits == 8    ? FIELD_8
                    : bits == 32 ? FIELD_32
                    : bits == 64 ? FIELD_64
                                 : FIELD_NONE;

    return offset << 8 | size << 12;
}

static shape_t shape_of(const ZydisDecodedInstruction *in)
{
    const ZydisDecodedInstructionRaw *raw = &in->raw;
    unsigned base = sole_base(in);
    enum shape_kind kind = kind_of(in, base);
    unsigned shape = SHAPE_IS_KNOWN | kind << 4 | in->length;

    if (raw->imm[0].is_relative || kind == SHAPE_WIDE_CONSTANT)
        return (shape_t)(shape | field(raw->imm[0].offset, raw->imm[0].size));
    if (kind == SHAPE_AT_RSP && in->mnemonic == ZYDIS_MNEMONIC_POP)
        return (shape_t)shape;
    if ((kind == SHAPE_INDIRECT_CALL || kind == SHAPE_INDIRECT_JUMP) && base != RIP)
        return (shape_t)(shape | field(raw->modrm.offset, 0));
    return (shape_t)(shape | field(raw->disp.offset, raw->disp.size) |
                     (raw->imm[0].size == 32 ? SHAPE_ENDS_IN_IMM32 : 0));
}

static void remember(struct shapes *shapes, const uint8_t *code, size_t bytes, shape_t shape)
{
    uint16_t *entry = &shapes->nodes[0][code[0]];

    for (size_t i = 1; i < bytes; i++) {
        if (*entry & SHAPE_IS_KNOWN || (*entry == 0 && shapes->node_count == NODES_MAX))
            return;
        if (*entry == 0)
            *entry = (uint16_t)shapes->node_count++;
        entry = &shapes->nodes[*entry][code[i]];
    }
    *entry = shape;
}

shape_t shapes_learn(struct shapes *shapes, const uint8_t *code, size_t bytes)
{
    ZydisDecodedInstruction in;
    size_t deciding_bytes;
    shape_t shape;

    if (!zydis_decode(code, bytes, &in, NULL))
        return 0;
    shape = shape_of(&in);
    deciding_bytes = in.raw.disp.size     ? in.raw.disp.offset
                     : in.raw.imm[0].size ? in.raw.imm[0].offset
                                          : in.length;
    /* 3DNow! has its opcode last. */
    if (in.encoding != ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        remember(shapes, code, deciding_bytes, shape);
    return shape;
}
