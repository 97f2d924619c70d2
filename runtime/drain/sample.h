/* Reads back the steps that the encoder has made of one chunk, for overlap.c and throttle.c. */
#pragma once

#include "common/format/encoder.h"

struct sample {
    const struct dwell_encoder *encoder;
    size_t next_step, next_gap;
};

struct sample_step {
    uint64_t passed_ns; /* Since the last step, without the slow path's time. */
    bool is_timed;
    bool is_exit;
    uint64_t entered; /* The function's address, or 0. */
};

/* Call it before the chunk is added. */
static inline struct sample sample_begin(const struct dwell_encoder *encoder)
{
    return (struct sample){encoder, encoder->block.steps,
                           encoder->gaps.bytes / sizeof(struct dwell_gap) - encoder->gap_is_open};
}

static inline size_t sample_steps_left(const struct sample *sample)
{
    return sample->encoder->block.steps - sample->next_step;
}

static inline struct sample_step sample_take_step(struct sample *sample)
{
    const struct dwell_encoder *encoder = sample->encoder;
    const struct dwell_origin *origins = encoder->origins.data;
    uint16_t op = ((const uint16_t *)encoder->streams[DWELL_STREAM_OPS].data)[sample->next_step];
    uint64_t ticks =
        ((const uint8_t *)encoder->streams[DWELL_STREAM_TICKS].data)[sample->next_step++];
    struct sample_step step = {.is_timed = ticks != DWELL_TICKS_UNTIMED,
                               .is_exit = op == DWELL_OP_EXIT,
                               .entered =
                                   op >= DWELL_OP_ENTER ? origins[op - DWELL_OP_ENTER].address : 0};

    if (ticks == DWELL_TICKS_GAP)
        ticks = dwell_gap_program_ticks((const struct dwell_gap *)encoder->gaps.data +
                                        sample->next_gap++);
    step.passed_ns = step.is_timed ? ticks * DWELL_TICK_NS : 0;
    return step;
}

enum { SAMPLE_FUNCTIONS = 1 << 16 };

/* A function's index in a direct-mapped table of SAMPLE_FUNCTIONS entries. */
static inline size_t sample_index(uint64_t address)
{
    return (address >> 4 ^ address >> 20) % SAMPLE_FUNCTIONS;
}
