/* Reads call frame information from .eh_frame: where a function's frame and return address are at
 * each of its instructions. The bytes are not trusted. */
#pragma once

#include "common/base/cursor.h"

/* DWARF's numbers for the registers, and the frame of a function that has just been called. */
#if defined(__x86_64__)
enum { CFI_FRAME_POINTER = 6, CFI_STACK_POINTER = 7, CFI_RETURN_ADDRESS = 16, CFI_CALL_BYTES = 8 };
#else
enum {
    CFI_FRAME_POINTER = 29,
    CFI_RETURN_ADDRESS = 30,
    CFI_STACK_POINTER = 31,
    CFI_CALL_BYTES = 0
};
#endif
enum { CFI_EXPRESSION = 254, CFI_UNKNOWN = 255, CFI_REMEMBERED_MAX = 8 };

enum cfi_rule { CFI_IN_REGISTER, CFI_IN_FRAME, CFI_ELSEWHERE };

struct cfi_row {
    int32_t cfa_offset;
    int32_t return_offset; /* From the CFA, if the rule is CFI_IN_FRAME. */
    int32_t frame_offset;  /* The same for the frame pointer. */
    uint8_t cfa_register;  /* Or CFI_EXPRESSION or CFI_UNKNOWN. */
    uint8_t return_rule, frame_rule;
    bool has_saved_others; /* Some other register has had a rule. */
};

/* What the entries of several functions have in common: a CIE. */
struct cfi_common {
    size_t offset;
    uint64_t code_factor, data_factor;
    uint8_t pointer_encoding;
    bool is_valid, has_augmentation, is_signal_frame;
    struct cfi_row first_row;
};

struct cfi {
    const uint8_t *data;
    size_t bytes;
    uint64_t address;
    struct cfi_common common; /* The last that was read. */
};

/* An FDE, and a position in its table of rows. */
struct cfi_entry {
    uint64_t start, end;
    struct cursor program;
    struct cfi_common common;
    struct cfi_row row;
    uint64_t row_end;
    size_t remembered_count;
    struct cfi_row remembered[CFI_REMEMBERED_MAX];
};

/* The offset of the record after the one at `offset`, or 0 after the last. The first is at 0. */
size_t cfi_next(const struct cfi *cfi, size_t offset);
/* Returns false unless the record at `offset` is a valid FDE. */
bool cfi_read(struct cfi *cfi, size_t offset, struct cfi_entry *entry);
void cfi_advance(struct cfi_entry *entry, uint64_t address);

/* The addresses must not decrease from one call to the next. */
static inline const struct cfi_row *cfi_row_at(struct cfi_entry *entry, uint64_t address)
{
    if (address >= entry->row_end)
        cfi_advance(entry, address);
    return &entry->row;
}

/* Whether the entry begins as a function does that has just been called. */
bool cfi_begins_as_called(struct cfi_entry *entry);
