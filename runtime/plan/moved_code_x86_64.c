#include "plan/moved_code.h"

#include <string.h>

enum { JUMP_BYTES = 5, INSTRUCTION_BYTES_MAX = 15, CALL_TO_JUMP = 0x30 };

/* Writes relocated code, or only walks through it to find an original place. */
struct relocation {
    const struct moved_code *moved;
    uintptr_t address, destination;
    uint8_t code[2 * RELOCATED_BYTES_MAX];
    size_t bytes;
    bool is_out_of_reach;
    size_t wanted_offset;
    struct original_place wanted;
};

/* Begins an instruction, before which the function would be at `offset`. */
static void begin(struct relocation *out, size_t offset, uint32_t pushed_bytes)
{
    if (out->bytes <= out->wanted_offset)
        out->wanted = (struct original_place){(uint32_t)offset, pushed_bytes};
}

static void put(struct relocation *out, const void *code, size_t bytes)
{
    memcpy(out->code + out->bytes, code, bytes);
    out->bytes += bytes;
}

/* Sets a displacement in the last instruction, which is `back` bytes from its end. */
static void aim(struct relocation *out, size_t back, uintptr_t target)
{
    int64_t distance = (int64_t)(target - (out->destination + out->bytes));
    int32_t narrow = (int32_t)distance;

    out->is_out_of_reach |= narrow != distance;
    __builtin_memcpy(out->code + out->bytes - back, &narrow, sizeof narrow);
}

static void put_jump(struct relocation *out, uintptr_t target)
{
    put(out, "\xe9....", JUMP_BYTES);
    aim(out, 4, target);
}

static bool is_call(const struct moved_instruction *instruction)
{
    return instruction->kind >= MOVED_CALL;
}

static bool is_short(const struct moved_instruction *instruction)
{
    return instruction->bytes - instruction->field == 1;
}

/* The callee must find the original return address. A real call comes first all the same, so that
 * the processor's prediction of later returns stays in step. A call of the very next instruction
 * would not count for that, so the return address lies between the two. */
static void push_return_address(struct relocation *out, size_t offset, uintptr_t return_address)
{
    put(out, "\xe8\x08\0\0\0", 5); /* call 1f */
    put(out, &return_address, sizeof return_address);
    begin(out, offset, 8);
    put(out, "\x48\x8d\x64\x24\x08", 5); /* 1: lea 8(%rsp), %rsp */
    begin(out, offset, 0);
    put(out, "\xff\x35\xed\xff\xff\xff", 6); /* push -19(%rip) */
    begin(out, offset, 8);
}

static void move(struct relocation *out, const struct moved_instruction *instruction, size_t offset)
{
    const uint8_t *code = out->moved->original + offset - out->moved->start;
    size_t back = instruction->bytes - instruction->field;
    uintptr_t next = out->address + offset + instruction->bytes;
    int32_t distance = 0;

    if (instruction->kind != MOVED_PLAIN && instruction->kind != MOVED_INDIRECT_CALL) {
        distance = (int8_t)code[instruction->field]; /* NOLINT(bugprone-signed-char-misuse) */
        if (!is_short(instruction))
            __builtin_memcpy(&distance, code + instruction->field, sizeof distance);
    }
    begin(out, offset, 0);
    if (is_call(instruction))
        push_return_address(out, offset, next);
    if (instruction->kind == MOVED_JUMP || instruction->kind == MOVED_CALL) {
        put_jump(out, next + (uintptr_t)distance);
    } else if (instruction->kind == MOVED_BRANCH) {
        const uint8_t branch[6] = {0x0f, 0x80 | (code[instruction->field - 1] & 15)};

        put(out, branch, sizeof branch);
        aim(out, 4, next + (uintptr_t)distance);
    } else {
        put(out, code, instruction->bytes);
        if (instruction->kind == MOVED_RELATIVE || instruction->kind == MOVED_RELATIVE_CALL)
            aim(out, back, next + (uintptr_t)distance);
        if (is_call(instruction))
            out->code[out->bytes - back - (instruction->kind == MOVED_RELATIVE_CALL)] ^=
                CALL_TO_JUMP;
    }
}

static void relocate(struct relocation *out)
{
    const struct moved_code *moved = out->moved;
    size_t offset = moved->start;

    for (size_t i = 0; i < moved->count; offset += moved->instructions[i++].bytes)
        move(out, &moved->instructions[i], offset);
    /* Fewer bytes than a jump end with a jump or a return of their own. */
    if (offset - moved->start >= JUMP_BYTES && !moved_code_has_call(moved) &&
        moved->instructions[moved->count - 1].kind != MOVED_JUMP) {
        begin(out, offset, 0);
        put_jump(out, out->address + offset);
    }
}

size_t moved_code_relocate(const struct moved_code *moved, uintptr_t address,
                           char to[RELOCATED_BYTES_MAX])
{
    struct relocation out = {.moved = moved, .address = address, .destination = (uintptr_t)to};

    relocate(&out);
    if (out.is_out_of_reach || out.bytes > RELOCATED_BYTES_MAX)
        return 0;
    memcpy(to, out.code, out.bytes);
    return out.bytes;
}

struct original_place moved_code_original_place(const struct moved_code *moved, size_t offset)
{
    struct relocation out = {.moved = moved, .wanted_offset = offset};

    relocate(&out);
    return out.wanted;
}

bool moved_code_has_call(const struct moved_code *moved)
{
    return moved->count > 0 && is_call(&moved->instructions[moved->count - 1]);
}

static bool has_valid_field(const struct moved_instruction *instruction)
{
    int back = instruction->bytes - instruction->field;

    switch (instruction->kind) {
    case MOVED_PLAIN:
        return true;
    case MOVED_BRANCH:
    case MOVED_JUMP:
    case MOVED_CALL:
        return instruction->field > 0 && (back == 1 || back == 4);
    case MOVED_RELATIVE:
    case MOVED_RELATIVE_CALL:
        return instruction->field > 0 && back >= 4;
    default:
        return instruction->kind == MOVED_INDIRECT_CALL && back > 0;
    }
}

bool moved_code_is_valid(const struct moved_code *moved)
{
    size_t bytes = 0;

    if (moved->count == 0 || moved->count > MOVED_INSTRUCTIONS_MAX ||
        (moved->start != 0 && moved->start != PATCH_START_MAX))
        return false;
    for (size_t i = 0; i < moved->count; i++) {
        const struct moved_instruction *instruction = &moved->instructions[i];

        if (bytes >= JUMP_BYTES || instruction->bytes == 0 ||
            instruction->bytes > INSTRUCTION_BYTES_MAX || !has_valid_field(instruction))
            return false;
        bytes += instruction->bytes;
        if (is_call(instruction) && bytes < JUMP_BYTES)
            return false;
    }
    return moved->bytes == (bytes < JUMP_BYTES ? JUMP_BYTES : bytes);
}
