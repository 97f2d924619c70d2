/* One instruction is moved. x16 is free at a function's entry, since a linker's veneer may use it.
 */
#include "plan/moved_code.h"

#include "plan/encodings_aarch64.h"

enum { X16 = 16, WORDS_MAX = 6 };

struct relocation {
    uintptr_t destination;
    uint32_t words[WORDS_MAX];
    uint8_t offsets[WORDS_MAX]; /* Where the function would be before each. */
    size_t count;
    bool is_out_of_reach;
};

static void put(struct relocation *out, size_t offset, uint32_t word)
{
    out->offsets[out->count] = (uint8_t)offset;
    out->words[out->count++] = word;
}

static uintptr_t next_address(const struct relocation *out)
{
    return out->destination + out->count * A64_BYTES;
}

static void put_jump(struct relocation *out, size_t offset, uintptr_t target)
{
    uint64_t distance = target - next_address(out);

    out->is_out_of_reach |= distance + ARCH_REACH_BYTES >= 2 * ARCH_REACH_BYTES;
    put(out, offset, A64_B | ((uint32_t)(distance / A64_BYTES) & ~A64_B_MASK));
}

static void put_address(struct relocation *out, size_t offset, unsigned to, uintptr_t address)
{
    uint64_t pages = (address >> 12) - (next_address(out) >> 12);

    out->is_out_of_reach |= pages + (1 << 20) >= 1 << 21;
    put(out, offset, a64_page(to, next_address(out), address));
    /* Here register 31 would be sp, and not the zero register. */
    if (to != A64_SP)
        put(out, offset, a64_add_within_page(to, address));
}

/* The load from [x16] that does what a load of a literal does. */
static uint32_t load_through_x16(uint32_t literal)
{
    /* w, x, signed word, prefetch; s, d, q, none. */
    static const uint32_t loads[] = {0xb9400000, 0xf9400000, 0xb9800000, 0xf9800000,
                                     0xbd400000, 0xfd400000, 0x3dc00000, 0};

    return loads[(literal >> 26 & 1) << 2 | literal >> 30] | X16 << 5 | a64_target(literal);
}

static uint32_t original_word(const struct moved_code *moved)
{
    uint32_t word;

    __builtin_memcpy(&word, moved->original, sizeof word);
    return word;
}

static void relocate(struct relocation *out, const struct moved_code *moved, uintptr_t address)
{
    uint32_t word = original_word(moved);
    size_t offset = moved->start, next = offset + A64_BYTES;
    uintptr_t target = a64_destination(word, address + offset);
    enum a64_kind kind = a64_kind_of(word);

    if (moved->signing_key != KEY_NONE)
        put(out, 0, moved->signing_key == KEY_A ? A64_PACIASP : A64_PACIBSP);
    if (kind == A64_IS_JUMP) {
        put_jump(out, offset, target);
        return;
    }
    if (kind == A64_IS_BRANCH || kind == A64_IS_TEST) {
        put(out, offset, (word & ~((kind == A64_IS_TEST ? 0x3fffU : 0x7ffffU) << 5)) | 2 << 5);
        put_jump(out, next, address + next);
        put_jump(out, offset, target);
        return;
    }
    if (kind == A64_IS_ADDRESS || kind == A64_IS_PAGE) {
        put_address(out, offset, a64_target(word), target);
    } else if (kind == A64_IS_LITERAL) {
        put_address(out, offset, X16, target);
        put(out, offset, load_through_x16(word));
    } else {
        put(out, offset, word);
    }
    put_jump(out, next, address + next);
}

size_t moved_code_relocate(const struct moved_code *moved, uintptr_t address,
                           char to[RELOCATED_BYTES_MAX])
{
    struct relocation out = {.destination = (uintptr_t)to};

    relocate(&out, moved, address);
    if (out.is_out_of_reach)
        return 0;
    memcpy(to, out.words, out.count * A64_BYTES);
    return out.count * A64_BYTES;
}

struct original_place moved_code_original_place(const struct moved_code *moved, size_t offset)
{
    struct relocation out = {0};
    size_t index = offset / A64_BYTES;

    relocate(&out, moved, 0);
    return (struct original_place){out.offsets[index < out.count ? index : out.count - 1], 0};
}

/* A function that begins with a call has not saved its return address, and is left alone. */
bool moved_code_has_call(const struct moved_code *moved __attribute__((unused)))
{
    return false;
}

bool moved_code_is_valid(const struct moved_code *moved)
{
    enum a64_kind kind = a64_kind_of(original_word(moved));

    return moved->bytes == A64_BYTES && moved->signing_key <= KEY_B &&
           (moved->start == PATCH_START_MAX ||
            (moved->start == 0 && moved->signing_key == KEY_NONE)) &&
           kind != A64_IS_CALL && kind != A64_IS_TRAP;
}
