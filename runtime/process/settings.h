/* The DWELL_* variables, read once at the start. */
#pragma once

#include "common/format/format.h"
#include "common/launch/settings.h"

extern struct settings {
    /* Copies, with absolute paths. NULL if not set. */
    const char *values[DWELL_SETTING_COUNT];
    enum dwell_clock clock;
    uint32_t features;
    bool starts_paused;
    uint64_t keep_last_bytes;
    uint32_t ring_chunks;
    uint32_t queue_chunks; /* The same, rounded up to a power of two. */
} settings;

/* Returns the setting whose value makes no sense, or DWELL_SETTING_COUNT. */
enum dwell_setting settings_read(char *const *environment);
