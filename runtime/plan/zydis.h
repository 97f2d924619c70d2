/* Zydis, the decoder of x86-64 instructions. */
#pragma once

#include "common/format/patch.h"

#include <Zydis/Decoder.h>
#include <stdbool.h>
#include <stddef.h>

/* Maps the library, unless that has been done. Returns why it failed, or DWELL_PATCH_NONE. */
enum dwell_patch_reason zydis_load(void);
/* Returns false if the bytes are no instruction. With NULL for `operands`, the decoding is minimal:
 * it gives the length, the mnemonic and the raw fields. */
bool zydis_decode(const void *code, size_t bytes, ZydisDecodedInstruction *instruction,
                  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]);
