#include "common/format/call_counts.h"

#include "common/format/ring.h"

/* Returns the calls of a batch and sets its origin, or returns 0 for another extension. */
static uint64_t take_extension(struct cursor *args, uint64_t *origin)
{
    uint8_t bytes[1 << DWELL_EXTENSION_SHIFT];
    uint64_t first = cursor_varint(args);
    struct cursor in = cursor_over(bytes, first % sizeof bytes);

    if (!cursor_copy(args, bytes, first % sizeof bytes) ||
        first >> DWELL_EXTENSION_SHIFT != DWELL_EXTENSION_BATCH)
        return 0;
    *origin = cursor_varint(&in);
    return cursor_varint(&in) & DWELL_BATCH_CALLS_MAX;
}

uint64_t dwell_count_calls(const uint16_t *ops, uint32_t steps, struct cursor args, uint64_t *calls,
                           uint32_t origins)
{
    static const uint8_t arguments[DWELL_OP_ENTER] = {[DWELL_OP_ABANDON] = 1,
                                                      [DWELL_OP_SUSPEND] = 2,
                                                      [DWELL_OP_REOPEN] = 2,
                                                      [DWELL_OP_KERNEL_TICKS] = 2};
    uint64_t counted = 0;

    for (const uint16_t *op = ops; op < ops + steps; op++) {
        uint64_t origin = UINT64_MAX, more = 1;

        if (*op >= DWELL_OP_ENTER)
            origin = *op - (uint64_t)DWELL_OP_ENTER;
        else if (*op == DWELL_OP_ENTER_WIDE)
            origin = cursor_varint(&args);
        else if (*op == DWELL_OP_EXTENSION)
            counted += more = take_extension(&args, &origin);
        else
            for (unsigned i = 0; i < arguments[*op]; i++)
                cursor_varint(&args);
        if (origin < origins)
            calls[origin] += more;
    }
    return counted;
}
