#include "trace/walk_values.h"

#include "trace/walk_state.h"

/* The steps that are left of a block. */
struct steps {
    const uint16_t *op, *end;
    struct cursor args;
};

static bool decode(const struct walk *walk, struct cursor in, struct value *value)
{
    uint64_t first = cursor_varint(&in);

    *value = (struct value){.form = first % (1 << DWELL_FORM_BITS)};
    if (value->form == DWELL_FORM_NUMBER)
        value->number = cursor_varint(&in);
    if (value->form >= DWELL_FORM_TEXT) {
        value->length = (uint32_t)cursor_left(&in);
        value->text = cursor_take(&in, value->length);
    }
    value->variable = g_hash_table_lookup(walk->thread->process->variables,
                                          GUINT_TO_POINTER(first >> DWELL_FORM_BITS));
    return value->variable && !in.failed;
}

/* Passes the next step. If it is a value, `bytes` are set to that value's. */
static uint32_t pass_step(struct steps *steps, struct cursor *bytes)
{
    static const uint8_t argument_counts[DWELL_OP_ENTER] = {
        [DWELL_OP_ABANDON] = 1,   [DWELL_OP_SUSPEND] = 2,      [DWELL_OP_REOPEN] = 2,
        [DWELL_OP_EXTENSION] = 1, [DWELL_OP_KERNEL_TICKS] = 2, [DWELL_OP_ENTER_WIDE] = 1};
    uint32_t op = *steps->op++;
    uint64_t argument = 0;

    *bytes = (struct cursor){0};
    for (int i = 0; op < DWELL_OP_ENTER && i < argument_counts[op]; i++)
        argument = cursor_varint(&steps->args);
    if (op == DWELL_OP_EXTENSION) {
        size_t length = argument % (1 << DWELL_EXTENSION_SHIFT);
        const void *start = cursor_take(&steps->args, length);

        if (start && argument >> DWELL_EXTENSION_SHIFT == DWELL_EXTENSION_VALUE)
            *bytes = cursor_over(start, length);
    }
    return op;
}

/* The steps of the thread's block `wanted`, if that is next to `block` and has values. */
static struct steps read_neighbour(const struct walk *walk, struct block_reader *reader,
                                   guint block, guint wanted)
{
    const GArray *blocks = walk->thread->blocks;
    const struct block_entry *entries = (const void *)blocks->data;

    if (wanted >= blocks->len || !entries[wanted].has_values ||
        entries[wanted].number - entries[block].number != wanted - block ||
        !block_read(reader, &entries[wanted], DWELL_DECODE_ALL))
        return (struct steps){0};
    return (struct steps){reader->block.ops, reader->block.ops + reader->block.header.steps,
                          reader->block.args};
}

bool walk_values_are_near(const struct walk *walk, guint block)
{
    const GArray *blocks = walk->thread->blocks;
    const struct block_entry *entry = &g_array_index(blocks, struct block_entry, block);

    return walk->cold->arguments->len > 0 || entry->has_values ||
           (block + 1 < blocks->len && entry[1].has_values);
}

void walk_values_take(struct walk *walk, struct cursor in)
{
    struct walk_cold *cold = walk->cold;
    struct value value;

    if (!decode(walk, in, &value) || value.variable->facts.is_return)
        return;
    /* Otherwise those before it are of a call that a signal handler has interrupted. */
    if (cold->arguments->len > 0 &&
        (value.variable->facts.function != cold->last_argument->facts.function ||
         value.variable->facts.number <= cold->last_argument->facts.number))
        g_byte_array_set_size(cold->arguments, 0);
    values_append(cold->arguments, &value);
    cold->last_argument = value.variable;
}

void walk_values_open(struct walk *walk, guint block)
{
    struct steps steps = read_neighbour(walk, walk->cold->reader, block, block - 1);
    const uint16_t *after_last_event = steps.end;
    struct cursor bytes;

    g_byte_array_set_size(walk->cold->arguments, 0);
    g_byte_array_set_size(walk->cold->open_arguments, 0);
    while (after_last_event != steps.op && !dwell_op_is_event(after_last_event[-1]))
        after_last_event--;
    while (steps.op != steps.end) {
        pass_step(&steps, &bytes);
        if (steps.op > after_last_event && cursor_left(&bytes) > 0)
            walk_values_take(walk, bytes);
    }
}

struct values walk_arguments(struct walk *walk, const struct call *call)
{
    const struct walk_cold *cold = walk->cold;

    if (cold->arguments->len == 0 || !(call->flags & CALL_NEW) ||
        !variable_belongs_to(walk->trace, cold->reader->known_functions, cold->last_argument,
                             call->function))
        return (struct values){0};
    return values_of(cold->arguments);
}

/* Looks at the first value before the next event. Returns false if the block has neither. */
static bool find_return_value(struct walk *walk, const struct call *call, struct steps steps)
{
    struct cursor bytes = {0};
    struct value value;

    while (cursor_left(&bytes) == 0) {
        if (steps.op == steps.end)
            return false;
        if (dwell_op_is_event(pass_step(&steps, &bytes)))
            return true;
    }
    if (decode(walk, bytes, &value) && value.variable->facts.is_return &&
        variable_belongs_to(walk->trace, walk->cold->reader->known_functions, value.variable,
                            call->function))
        values_append(walk->cold->return_value, &value);
    return true;
}

struct values walk_return_value(struct walk *walk, const struct call *call)
{
    struct walk_cold *cold = walk->cold;
    guint block = cold->next_block - 1;

    g_byte_array_set_size(cold->return_value, 0);
    if (!cold->has_values ||
        (call->flags & (CALL_ENDED | CALL_ABANDONED | CALL_UNFINISHED)) != CALL_ENDED)
        return (struct values){0};
    if (!find_return_value(walk, call,
                           (struct steps){walk->op, walk->ops_end, cold->reader->block.args})) {
        struct block_reader *reader = block_reader_take(walk->trace);

        find_return_value(walk, call, read_neighbour(walk, reader, block, block + 1));
        block_reader_return(walk->trace, reader);
    }
    return values_of(cold->return_value);
}

struct open_call {
    ptrdiff_t depth;
    int64_t start_ns;
    uint32_t function, argument_bytes;
};

/* Drops the calls that are deeper than `depth`, and returns the innermost that is left. */
static struct open_call unwind_open_calls(GByteArray *open, ptrdiff_t depth)
{
    struct open_call last;

    while (open->len > 0) {
        memcpy(&last, open->data + open->len - sizeof last, sizeof last);
        if (last.depth <= depth)
            return last;
        g_byte_array_set_size(open, open->len - sizeof last - last.argument_bytes);
    }
    return (struct open_call){0};
}

void walk_values_pass_event(struct walk *walk, bool is_entry)
{
    GByteArray *open = walk->cold->open_arguments;
    struct values arguments = is_entry ? walk_arguments(walk, walk->top) : (struct values){0};
    struct open_call call = {walk->top - walk->stack, walk->top->start_ns, walk->top->function,
                             (uint32_t)arguments.bytes};

    unwind_open_calls(open, call.depth - is_entry);
    if (arguments.bytes > 0) {
        g_byte_array_append(open, arguments.data, (guint)arguments.bytes);
        g_byte_array_append(open, (const guint8 *)&call, sizeof call);
    }
    g_byte_array_set_size(walk->cold->arguments, 0);
}

struct values walk_all_values(struct walk *walk, const struct call *call)
{
    GByteArray *open = walk->cold->open_arguments, *all = walk->cold->return_value;

    if (!walk->cold->has_values)
        return (struct values){0};

    struct open_call last = unwind_open_calls(open, call - walk->stack);

    walk_return_value(walk, call);
    /* A call that ended in a block without values is still listed. */
    if (last.depth == call - walk->stack && last.start_ns == call->start_ns &&
        last.function == call->function)
        g_byte_array_prepend(all, open->data + open->len - sizeof last - last.argument_bytes,
                             last.argument_bytes);
    return values_of(all);
}
