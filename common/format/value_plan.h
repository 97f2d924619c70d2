/* A value plan says where the arguments and return values of some functions of one module are, and
 * what they mean. `dwell plan-values` makes it from the module's debug data. The runtime follows
 * it, and describes each value in the trace as a struct dwell_variable.
 *
 * A plan is a struct dwell_value_plan, then its values, and then its strings, each with a NUL. */
#pragma once

#include <assert.h>
#include <stdint.h>

#define DWELL_VALUE_PLAN_MAGIC UINT64_C(0x6c61766c6c657764) /* "dwellval" */

enum {
    DWELL_LOADS_MAX = 7,
    DWELL_FUNCTION_VALUES_MAX = 32,
    DWELL_STRING_BYTES_MAX = 240,
};

enum dwell_base {
    DWELL_BASE_NONE, /* The value cannot be known. */
    /* The low 64 bits of the register whose DWARF number is `number`. An argument is read just
     * before the function's first instruction, and a return value just after its last. The stack
     * pointer, the registers that a call may change and all vector registers can be read. */
    DWELL_BASE_REGISTER,
    DWELL_BASE_CONSTANT, /* `number` itself. */
    DWELL_BASE_ADDRESS,  /* `number` is an address in the module's file. */
};

/* A way to 64 bits. Start with the base. For each of the `loads`, add the next offset and read the
 * memory there. Then add the last offset, which is offsets[loads]. */
struct dwell_place {
    uint64_t number;
    int32_t offsets[DWELL_LOADS_MAX + 1];
    uint8_t base; /* enum dwell_base */
    uint8_t loads;
    uint8_t last_load_bytes; /* From 1 to 8. Each load before the last reads a pointer. */
    /* Of the result, only `bits` bits from this one up are kept. */
    uint8_t first_bit, bits;
    uint8_t unused[3];
};
static_assert(sizeof(struct dwell_place) == 48, "file format");

enum dwell_value_type {
    DWELL_VALUE_SIGNED,
    DWELL_VALUE_UNSIGNED,
    DWELL_VALUE_BOOLEAN,
    DWELL_VALUE_FLOAT, /* IEEE 754, of 32 or 64 bits. */
    DWELL_VALUE_POINTER,
    /* The place gives the address of text that ends with a NUL, or after `length` if that has a
     * base. */
    DWELL_VALUE_C_STRING,
    DWELL_VALUE_SIZED_STRING, /* The same, but only `length` ends it. */
    /* The place gives the address of a std::string of libc++, whose layout depends on its length.
     */
    DWELL_VALUE_LIBCXX_STRING,
    DWELL_VALUE_TYPES,
};

/* Values are sorted by function. Those of one function are in the order in which they are shown,
 * with the return value last. */
struct dwell_value {
    uint64_t function; /* The address of its entry in the module's file. */
    struct dwell_place place, length;
    /* Offsets among the strings. The name is as the source or the user has it, such as "fd" or
     * "c->cmd->name", and "return" for the return value. The labels are those of an enum, such as
     * "0=RED -1=NONE", and otherwise empty. */
    uint32_t name, labels;
    uint8_t type; /* enum dwell_value_type */
    uint8_t is_return;
    uint8_t unused[6];
};
static_assert(sizeof(struct dwell_value) == 120, "file format");

struct dwell_value_plan {
    uint64_t magic;
    uint32_t value_count;
    uint32_t string_bytes;
};

/* The head of a DWELL_RECORD_VARIABLE. Its name and its labels follow, each with a NUL. */
struct dwell_variable {
    uint64_t function; /* Its address in the process. */
    uint32_t epoch;
    uint32_t number;
    uint32_t reason; /* An enum dwell_patch_reason. Unless that is NONE, it has no values. */
    uint8_t type;    /* enum dwell_value_type */
    uint8_t bits;
    uint8_t is_return;
    uint8_t unused;
};
static_assert(sizeof(struct dwell_variable) == 24, "file format");
