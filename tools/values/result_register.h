/* What one instruction does to the first register in which results come back. Only common
 * instructions are recognised, and a read is reported only if the value matters to it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum flow {
    FLOW_UNKNOWN, /* The instruction may have read or written any register. */
    FLOW_ONWARD,  /* The next instruction runs, or may. */
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_RETURN,
};

struct effect {
    enum flow flow;
    unsigned bytes; /* 0 if not even that is known. */
    bool reads, writes;
};

struct instruction_set {
    unsigned alignment;
    /* Whether `code` may be a direct call or jump, and how far that goes from its first byte. */
    bool (*find_branch)(const uint8_t *code, size_t bytes, int64_t *distance);
    struct effect (*find_effect)(const uint8_t *code, size_t bytes, bool is_float);
};

extern const struct instruction_set x86_64_instructions, aarch64_instructions;
