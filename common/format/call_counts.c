#include "common/format/call_counts.h"

#include "common/format/ring.h"

void dwell_take_arguments(uint32_t op, struct cursor *args, struct dwell_arguments *arguments)
{
    static const uint8_t counts[DWELL_OP_ENTER] = {
        [DWELL_OP_ABANDON] = 1,   [DWELL_OP_SUSPEND] = 2,      [DWELL_OP_REOPEN] = 2,
        [DWELL_OP_EXTENSION] = 1, [DWELL_OP_KERNEL_TICKS] = 2, [DWELL_OP_ENTER_WIDE] = 1};

    for (unsigned i = 0; i < 2; i++)
        arguments->values[i] = i < counts[op] ? cursor_varint(args) : 0;
    if (op != DWELL_OP_EXTENSION)
        return;
    arguments->values[1] = arguments->values[0] % sizeof arguments->bytes;
    arguments->values[0] >>= DWELL_EXTENSION_SHIFT;
    if (!cursor_copy(args, arguments->bytes, arguments->values[1]))
        arguments->values[1] = 0;
}

/* Returns the calls of a batch and sets its origin, or returns 0 for another extension. */
static uint64_t take_batch(const struct dwell_arguments *extension, uint64_t *origin)
{
    struct cursor in = cursor_over(extension->bytes, extension->values[1]);

    if (extension->values[0] != DWELL_EXTENSION_BATCH)
        return 0;
    *origin = cursor_varint(&in);
    return cursor_varint(&in) & DWELL_BATCH_CALLS_MAX;
}

uint64_t dwell_count_calls(const uint16_t *ops, uint32_t steps, struct cursor args, uint64_t *calls,
                           uint32_t origins)
{
    struct dwell_arguments arguments;
    uint64_t counted = 0;

    for (const uint16_t *op = ops; op < ops + steps; op++) {
        uint64_t origin = UINT64_MAX, more = 1;

        if (*op >= DWELL_OP_ENTER) {
            origin = *op - (uint64_t)DWELL_OP_ENTER;
        } else if (*op != DWELL_OP_EXIT) {
            dwell_take_arguments(*op, &args, &arguments);
            if (*op == DWELL_OP_ENTER_WIDE)
                origin = arguments.values[0];
            else if (*op == DWELL_OP_EXTENSION)
                counted += more = take_batch(&arguments, &origin);
        }
        if (origin < origins)
            calls[origin] += more;
    }
    return counted;
}
