/* Follows a register through x86-64 code, to learn whether it is only ever called.
 *
 * Under -fno-plt, clang and rustc load a function's address once for several calls. The load may be
 * given a stub's address only if the program can never see the value. So any doubt, such as an
 * instruction that is not known here, means no. */
#pragma once

/* What follows an opcode, and what it does with control. */
#define X86_ONE_BYTE_OPCODES                                                                       \
    "mmmmbz??mmmmbz??mmmmbz??mmmmbz??mmmmbz??mmmmbz??mmmmbz??mmmmbz??" /* 00 */                    \
    "????????????????rrrrrrrrpppppppp???m????zZbB????jjjjjjjjjjjjjjjj" /* 40 */                    \
    "BZ?Bmmmmmmmm?m??.???????..??????????..??bz..????RRRRRRRRvvvvvvvv" /* 80 */                    \
    "BB?e??BZ?.??e???mmmm????xxxxxxxx????????cL?l????????e?tT??????mm" /* c0 */
#define X86_TWO_BYTE_OPCODES                                                                       \
    "???????????e?m??xxxxxxxxx?????xx????????xxmxmmxx????????????????" /* 00 */                    \
    "mmmmmmmmmmmmmmmmmxxxxxxxxxxxxxxxxxxxxxxxxxxxxxmxXXXXxxx?????xxmx" /* 40 */                    \
    "JJJJJJJJJJJJJJJJmmmmmmmmmmmmmmmm???mBm?????mBm?mmm?m??mmm?Bmmmmm" /* 80 */                    \
    "mmXmBBX?rrrrrrrrxxxxxxxmxxxxxxxxxxxxxxxxxxxxxxxx?xxxxxx?xxxxxxx?" /* c0 */
/*   .  nothing                   m  operands             x  operands that are not integers
 *   b  a byte                    B  operands and a byte  X  the same and a byte
 *   z  a word                    Z  operands and a word  t, T  operands, and for a test b or z
 *   r  a register in the opcode  p  pop                  v  a register and its value
 *   R  the same and a byte
 *   j, J  branch    l, L  jump   c  call                 e  the end of the path */

enum { X86_RAX = 0, X86_RBX = 3, X86_RBP = 5, X86_R11 = 11, X86_R12 = 12 };
enum { X86_LONGEST_BYTES = 32, X86_PATHS_MAX = 64, X86_STEPS_MAX = 2000 };

struct x86_instruction {
    const uint8_t *next;
    unsigned rex, opcode; /* The latter from 256 on if it has two bytes. */
    bool is_16_bits;
    char form;
    /* Register numbers from the operand bytes, or -1. */
    int reg, direct, base, index;
};

static inline void x86_read_operands(struct x86_instruction *in)
{
    unsigned modrm = *in->next++, mode = modrm >> 6, low = modrm & 7;
    bool has_sib = mode != 3 && low == 4;

    in->reg = (int)((modrm >> 3 & 7) | (in->rex & 4) << 1);
    if (has_sib) {
        in->index = (int)((*in->next >> 3 & 7) | (in->rex & 2) << 2);
        low = *in->next++ & 7;
    }
    if (mode == 0 && low == 5)
        in->next += 4;
    else
        *(mode == 3 ? &in->direct : &in->base) = (int)(low | (in->rex & 1) << 3);
    in->next += mode == 1 ? 1 : mode == 2 ? 4 : 0;
}

static inline size_t x86_immediate_bytes(const struct x86_instruction *in)
{
    bool is_test = (in->reg & 7) < 2;

    if (strchr("bBXRjl", in->form) || (in->form == 't' && is_test))
        return 1;
    if (in->form == 'v' && in->rex & 8)
        return 8;
    if (strchr("zZv", in->form) || (in->form == 'T' && is_test))
        return in->is_16_bits && !(in->rex & 8) ? 2 : 4;
    return strchr("JLc", in->form) ? 4 : 0;
}

static inline struct x86_instruction x86_decode(const uint8_t *at)
{
    struct x86_instruction in = {.next = at, .reg = -1, .direct = -1, .base = -1, .index = -1};

    for (; in.next < at + 8 && *in.next && strchr("\x66\xf0\xf2\xf3\x2e\x3e\x64", *in.next);
         in.next++)
        in.is_16_bits |= *in.next == 0x66;
    if (*in.next >> 4 == 4)
        in.rex = *in.next++;
    in.opcode = *in.next++;
    if (in.opcode == 0x0f)
        in.opcode = 256 + *in.next++;
    in.form = (X86_ONE_BYTE_OPCODES X86_TWO_BYTE_OPCODES)[in.opcode];
    /* With a prefix, the no-op exchanges two registers. */
    if (strchr("rRpv", in.form) || in.opcode == 0x90)
        in.direct = (int)((in.opcode & 7) | (in.rex & 1) << 3);
    else if (strchr("mxBXZtT", in.form))
        x86_read_operands(&in);
    in.next += x86_immediate_bytes(&in);
    return in;
}

/* In these, the field that would name a register extends the opcode. */
static inline bool x86_is_group(unsigned opcode)
{
    return opcode < 256 && opcode > 0 &&
           strchr("\x80\x81\x83\xc0\xc1\xc6\xc7\xd0\xd1\xd2\xd3\xf6\xf7\xfe\xff", (char)opcode);
}

static inline bool x86_overwrites(const struct x86_instruction *in, int held)
{
    bool is_load = in->opcode == X86_LOAD || in->opcode == 0x8d || in->opcode == 0x63 ||
                   in->opcode == 256 + 0xb6 || in->opcode == 256 + 0xb7;

    if (in->is_16_bits)
        return false;
    if (is_load)
        return in->reg == held && in->direct != held;
    if (in->opcode == 0x31)
        return in->reg == held && in->direct == held;
    return in->direct == held && (in->form == 'p' || in->form == 'v' || in->opcode == 0xc7 ||
                                  (in->opcode == 0x89 && in->reg != held));
}

enum x86_effect { X86_GOES_ON, X86_CALLS, X86_CALLS_LAST, X86_DROPS, X86_DOUBT };

/* These extend X86_INDIRECT. */
enum { X86_THEN_CALL = 2, X86_THEN_JUMP = 4 };

static inline bool x86_is_call(const struct x86_instruction *in)
{
    return in->form == 'c' || (in->opcode == X86_INDIRECT && (in->reg & 7) == X86_THEN_CALL);
}

static inline enum x86_effect x86_effect_on(const struct x86_instruction *in, int held)
{
    int extension = in->opcode == X86_INDIRECT ? in->reg & 7 : 0;
    bool is_named = in->direct == held || (in->reg == held && !x86_is_group(in->opcode));

    if (in->form == '?' || in->base == held || in->index == held)
        return X86_DOUBT;
    if (in->form == 'e' || x86_overwrites(in, held))
        return X86_DROPS;
    if (in->direct == held && (extension == X86_THEN_CALL || extension == X86_THEN_JUMP))
        return extension == X86_THEN_CALL ? X86_CALLS : X86_CALLS_LAST;
    if (extension == X86_THEN_JUMP)
        return X86_DOUBT;
    return is_named && in->form != 'x' && in->form != 'X' ? X86_DOUBT : X86_GOES_ON;
}

struct x86_paths {
    uintptr_t starts[X86_PATHS_MAX];
    size_t count;
};

static inline bool x86_add_path(struct x86_paths *paths, uintptr_t start)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (paths->starts[i] == start)
            return true;
    }
    if (paths->count == X86_PATHS_MAX)
        return false;
    paths->starts[paths->count++] = start;
    return true;
}

/* Whether a call that ends at `at` is the last thing in its function, and so does not return: there
 * follows padding up to a round address, and then a prologue. Without padding, a push may pass an
 * argument, but hardly one of rbp. */
static inline bool x86_meets_prologue(struct span code, uintptr_t at)
{
    enum { NOP = 0x90, LONG_NOP = 256 + 0x1f, END_BRANCH = 256 + 0x1e, PUSH = 0x50 };

    for (bool is_padded = false; span_holds(code, at, X86_LONGEST_BYTES); is_padded = true) {
        struct x86_instruction in = x86_decode((const uint8_t *)at);

        if (at % 16 == 0)
            return ((in.opcode & ~7U) == PUSH || in.opcode == END_BRANCH) &&
                   (is_padded || in.direct == X86_RBP);
        if (in.opcode != NOP && in.opcode != LONG_NOP)
            break;
        at = (uintptr_t)in.next;
    }
    return false;
}

static inline bool x86_follow_branch(struct x86_paths *paths, const struct x86_instruction *in)
{
    uintptr_t next = (uintptr_t)in->next;

    if (strchr("jl", in->form))
        return x86_add_path(paths, next + (uintptr_t)(int8_t)in->next[-1]);
    return !strchr("JL", in->form) || x86_add_path(paths, x86_destination(next));
}

/* For the registers that a callee must keep: no instruction uses those without naming them, and
 * none passes an argument. */
static inline bool x86_is_only_called(struct span code, uintptr_t start, int held)
{
    struct x86_paths paths = {{start}, 1};
    unsigned calls = 0, steps = 0;

    for (size_t i = 0; i < paths.count; i++) {
        for (uintptr_t at = paths.starts[i];;) {
            struct x86_instruction in;
            enum x86_effect effect;

            if (!span_holds(code, at, X86_LONGEST_BYTES) || ++steps > X86_STEPS_MAX)
                return false;
            in = x86_decode((const uint8_t *)at);
            effect = x86_effect_on(&in, held);
            at = (uintptr_t)in.next;
            if (effect == X86_DOUBT || !x86_follow_branch(&paths, &in))
                return false;
            calls += effect == X86_CALLS || effect == X86_CALLS_LAST;
            if (effect == X86_DROPS || effect == X86_CALLS_LAST || strchr("lL", in.form) ||
                (x86_is_call(&in) && x86_meets_prologue(code, at)))
                break;
        }
    }
    return calls > 0;
}

/* `load` is the address of the instruction's prefix. */
static inline bool x86_load_is_only_called(struct span code, uintptr_t load)
{
    struct x86_instruction in, next;
    enum x86_effect effect;

    if (!span_holds(code, load, X86_LONGEST_BYTES))
        return false;
    in = x86_decode((const uint8_t *)load);
    if (in.opcode != X86_LOAD || !(in.rex & 8))
        return false;
    if (in.reg == X86_RBX || in.reg == X86_RBP || in.reg >= X86_R12)
        return x86_is_only_called(code, (uintptr_t)in.next, in.reg);
    next = x86_decode(in.next);
    effect = x86_effect_on(&next, in.reg);
    return (in.reg == X86_RAX || in.reg == X86_R11) &&
           (effect == X86_CALLS || effect == X86_CALLS_LAST);
}
