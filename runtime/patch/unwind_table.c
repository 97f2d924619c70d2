#include "patch/unwind_table.h"

#include "arch/code.h"
#include "os/os.h"

enum {
    TABLES = 256,
    DW_EH_PE_absptr = 0,
    DW_EH_PE_omit = 0xff,
    DW_CFA_def_cfa = 0x0c,
    DW_CFA_val_expression = 0x16,
    DW_OP_const8u = 0x0e,
};

struct __attribute__((packed, aligned(8))) table {
    struct __attribute__((packed)) common_entry {
        uint32_t length, id;
        uint8_t version, augmentation[2], code_alignment, data_alignment, return_column, padding[2];
    } common;
    struct __attribute__((packed)) frame_entry {
        uint32_t length, common_distance;
        uint64_t start, bytes;
        uint8_t stack_rule[3], return_rule[4];
        uint64_t return_address;
        uint8_t padding;
    } frame;
    uint32_t end;
    struct __attribute__((packed)) {
        uint8_t version, encodings[3];
        const void *entries;
    } header;
};

void *unwind_table_make(uintptr_t address, uintptr_t original, uint32_t pushed_bytes)
{
    /* They are used in turn, since any number of threads and signal handlers may be unwinding. */
    static INHERITED struct table tables[TABLES];
    static INHERITED _Atomic uint32_t made;
    struct table *table =
        &tables[atomic_fetch_add_explicit(&made, 1, memory_order_relaxed) % TABLES];

    /* "S" says that the function was interrupted, and did not make a call. An unwinder then takes
     * its address as it is, and tells its frame from its caller's even if it has no size. */
    *table = (struct table){
        .common = {sizeof table->common - 4, 0, 1, "S", 1, 1, ARCH_DWARF_RETURN, {0}},
        .frame = {sizeof table->frame - 4,
                  sizeof table->common + 4,
                  address,
                  1,
                  {DW_CFA_def_cfa, ARCH_DWARF_STACK, (uint8_t)pushed_bytes},
                  {DW_CFA_val_expression, ARCH_DWARF_RETURN, 9, DW_OP_const8u},
                  original,
                  0},
        .header = {1, {DW_EH_PE_absptr, DW_EH_PE_omit, DW_EH_PE_omit}, table}};
    return &table->header;
}
