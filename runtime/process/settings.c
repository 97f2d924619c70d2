#include "process/settings.h"

#include "common/format/ring.h"
#include "os/os.h"

#include <string.h>

enum { DEFAULT_BUFFER_BYTES = 5 << 20, RING_CHUNKS_MIN = 2, RING_CHUNKS_MAX = 1024 };
enum { DEFAULT_BUDGET_HUNDREDTHS = 500, DEFAULT_MAX_SNAPSHOTS = 5 };

INHERITED struct settings settings;

/* Copies a list of paths and makes each absolute, since the program may change directory before a
 * child reads them. */
static const char *copy_absolute_paths(const char *list, const char *separators)
{
    size_t capacity = 1, length;
    struct text paths;
    char *storage;

    for (const char *rest = list; text_next_item(&rest, separators, &length);)
        capacity += length + PATH_MAX;
    storage = arena_alloc(capacity);
    if (!storage)
        return NULL;
    paths = text_over(storage, capacity);
    for (const char *path; (path = text_next_item(&list, separators, &length));) {
        text_add_bytes(&paths, separators, paths.length > 0);
        os_add_absolute(&paths, path, length);
    }
    return storage;
}

static void copy_values(char *const *environment)
{
    for (size_t i = 0; i < DWELL_SETTING_COUNT; i++) {
        const char *value = dwell_find_variable(environment, dwell_setting_variables[i]);

        if (!value || !*value)
            continue;
        if (i == DWELL_SETTING_OUTPUT || i == DWELL_SETTING_EXCLUDE_FROM)
            settings.values[i] =
                copy_absolute_paths(value, i == DWELL_SETTING_OUTPUT ? "" : DWELL_LIST_SEPARATORS);
        else
            settings.values[i] = arena_string(value);
    }
}

static bool is_on(enum dwell_setting setting)
{
    return settings.values[setting] && strcmp(settings.values[setting], "0") != 0;
}

static uint32_t read_features(void)
{
    static const struct {
        enum dwell_setting setting;
        enum dwell_feature feature;
    } features[] = {
        {DWELL_SETTING_THROTTLE, DWELL_FEATURE_THROTTLE},
        {DWELL_SETTING_LIBCALLS, DWELL_FEATURE_LIBCALLS},
        {DWELL_SETTING_LIBCALLS_ONLY, DWELL_FEATURE_LIBCALLS},
        {DWELL_SETTING_LOCKS, DWELL_FEATURE_LOCKS},
        {DWELL_SETTING_SAMPLE, DWELL_FEATURE_SAMPLE},
        {DWELL_SETTING_NO_SAMPLE, DWELL_FEATURE_NO_SAMPLE},
        {DWELL_SETTING_USER_SYS, DWELL_FEATURE_USER_SYS},
        {DWELL_SETTING_CALL_SITES, DWELL_FEATURE_CALL_SITES},
        {DWELL_SETTING_UNWIND, DWELL_FEATURE_UNWIND},
        {DWELL_SETTING_KEEP_LAST, DWELL_FEATURE_KEEP_LAST},
        {DWELL_SETTING_EXCLUDE, DWELL_FEATURE_FILTER},
        {DWELL_SETTING_EXCLUDE_FROM, DWELL_FEATURE_FILTER},
        {DWELL_SETTING_MODULE, DWELL_FEATURE_FILTER},
    };
    uint32_t found = is_on(DWELL_SETTING_NO_PATCH) ? 0 : DWELL_FEATURE_PATCH;

    for (size_t i = 0; i < COUNT_OF(features); i++)
        found |= is_on(features[i].setting) ? features[i].feature : 0;
    if (settings.clock >= DWELL_CLOCK_WALL)
        found &= ~(uint32_t)DWELL_FEATURE_USER_SYS;
    if (settings.clock == DWELL_CLOCK_NONE || settings.clock == DWELL_CLOCK_EXACT)
        found &= ~(uint32_t)DWELL_FEATURE_THROTTLE;
    return found;
}

static bool read_size(enum dwell_setting setting, uint64_t *bytes)
{
    return !settings.values[setting] || dwell_parse_size(settings.values[setting], bytes);
}

enum dwell_setting settings_read(char *const *environment)
{
    uint64_t buffer_bytes = DEFAULT_BUFFER_BYTES;
    const char *clock;

    copy_values(environment);
    clock = settings.values[DWELL_SETTING_CLOCK];
    if (clock && dwell_parse_clock(clock) < 0)
        return DWELL_SETTING_CLOCK;
    if (!read_size(DWELL_SETTING_KEEP_LAST, &settings.keep_last_bytes))
        return DWELL_SETTING_KEEP_LAST;
    if (!read_size(DWELL_SETTING_BUFFER, &buffer_bytes))
        return DWELL_SETTING_BUFFER;
    settings.budget_hundredths = DEFAULT_BUDGET_HUNDREDTHS;
    if (settings.values[DWELL_SETTING_BUDGET] &&
        !dwell_parse_percent(settings.values[DWELL_SETTING_BUDGET], &settings.budget_hundredths))
        return DWELL_SETTING_BUDGET;
    settings.max_snapshots = DEFAULT_MAX_SNAPSHOTS;
    if (settings.values[DWELL_SETTING_MAX_SNAPSHOTS] &&
        !dwell_parse_count(settings.values[DWELL_SETTING_MAX_SNAPSHOTS], &settings.max_snapshots))
        return DWELL_SETTING_MAX_SNAPSHOTS;
    settings.clock = clock ? (enum dwell_clock)dwell_parse_clock(clock) : DWELL_CLOCK_AUTO;
    settings.features = read_features();
    /* Samples divide CPU time, so they need that clock. */
    settings.may_sample = !is_on(DWELL_SETTING_NO_SAMPLE) && settings.clock < DWELL_CLOCK_WALL;
    settings.starts_paused = is_on(DWELL_SETTING_PAUSED);
    settings.ring_chunks =
        (uint32_t)MAX(MIN(buffer_bytes / DWELL_CHUNK_BYTES, RING_CHUNKS_MAX), RING_CHUNKS_MIN);
    for (settings.queue_chunks = 1; settings.queue_chunks < settings.ring_chunks;)
        settings.queue_chunks *= 2;
    return DWELL_SETTING_COUNT;
}
