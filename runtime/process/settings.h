/* The DWELL_* variables, read once at the start. */
#pragma once

#include "common/format/format.h"
#include "common/launch/settings.h"

extern struct settings {
    /* Copies of the values, with paths made absolute. NULL for a variable that is not set. */
    const char *values[DWELL_SETTING_COUNT];
    enum dwell_clock clock;
    uint32_t features;
    bool starts_paused, may_sample;
    uint32_t budget_hundredths; /* Of a percent. */
    uint64_t keep_last_bytes;
    uint32_t max_snapshots;
    uint32_t ring_chunks;
    uint32_t queue_chunks; /* `ring_chunks`, rounded up to a power of two. */
} settings;

/* Returns the first setting with an invalid value, or DWELL_SETTING_COUNT if all are valid. */
enum dwell_setting settings_read(char *const *environment);
