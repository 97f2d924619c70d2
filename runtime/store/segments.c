#include "store/segments.h"

#include "common/format/segment.h"
#include "os/os.h"
#include "process/settings.h"
#include "store/header.h"

enum { SEGMENTS_PER_LIMIT = 8, HOLD_LIMITS = 4, HOLD_BYTES_MIN = 64 << 20 };

static PER_PROCESS struct series {
    struct segment segments[DWELL_SEGMENTS_MAX];
    uint32_t first, end;
    bool last_is_open;
    uint64_t held_from_ns;
} series;

static struct segment *segment_at(uint32_t number)
{
    return &series.segments[number % DWELL_SEGMENTS_MAX];
}

static uint64_t block_bytes(const struct segment *segment)
{
    return segment->bytes - segment->preface_bytes;
}

static uint64_t total_bytes(bool has_prefaces)
{
    uint64_t bytes = 0;

    for (uint32_t number = series.first; number != series.end; number++)
        bytes += has_prefaces ? segment_at(number)->bytes : block_bytes(segment_at(number));
    return bytes;
}

void segments_close(void)
{
    if (series.last_is_open)
        os_close(segment_at(series.end - 1)->fd);
    series.last_is_open = false;
}

static void drop_oldest(int folder, const char *stem)
{
    struct dwell_outcome *outcome = &header_copy()->outcome;
    char name[DWELL_SEGMENT_NAME_BYTES];

    outcome->kept_from_ns = MAX(outcome->kept_from_ns, segment_at(series.first)->end_ns);
    /* The header is saved before the file is deleted, or a reader could report the file as lost. */
    header_save();
    os_unlink(folder, dwell_segment_name(name, stem, series.first++));
}

static uint64_t hold_bytes(void)
{
    return MAX(HOLD_LIMITS * settings.keep_last_bytes, HOLD_BYTES_MIN);
}

/* Whether the oldest segment stays although the blocks would take `bytes` in all. */
static bool keeps_oldest(int folder, uint64_t bytes)
{
    const struct segment *oldest = segment_at(series.first);
    bool is_held = series.held_from_ns && oldest->end_ns >= series.held_from_ns;
    /* Such a segment may be most of what is kept, so it stays until newer ones make up for it. */
    bool is_missed =
        oldest->has_grown && bytes - block_bytes(oldest) < settings.keep_last_bytes / 2;

    return bytes <= settings.keep_last_bytes ||
           ((is_held || is_missed) && bytes <= hold_bytes() &&
            os_check_room(folder, settings.keep_last_bytes, 0) == 0);
}

void segments_make_room(int folder, const char *stem, size_t bytes)
{
    while (series.end - series.first > 1 && (!keeps_oldest(folder, total_bytes(false) + bytes) ||
                                             series.end - series.first == DWELL_SEGMENTS_MAX))
        drop_oldest(folder, stem);
}

void segments_hold(int folder, const char *stem, uint64_t from_ns)
{
    series.held_from_ns = from_ns;
    segments_make_room(folder, stem, 0);
    header_copy()->outcome.blocks_bytes = total_bytes(true);
}

bool segments_hold_is_nearly_full(void)
{
    return total_bytes(false) > hold_bytes() - hold_bytes() / 4;
}

int segments_choose(int folder, const char *stem, size_t bytes, struct segment **segment)
{
    /* In a long hold, segments grow with what is held, so that their number stays bounded. */
    bool grows = series.end - series.first >= DWELL_SEGMENTS_MAX / 2;
    uint64_t limit = MAX(settings.keep_last_bytes, grows ? total_bytes(false) : 0);
    uint64_t last_bytes = block_bytes(segment_at(series.end - 1));
    char name[DWELL_SEGMENT_NAME_BYTES];

    if (series.first == series.end || last_bytes >= limit / SEGMENTS_PER_LIMIT ||
        last_bytes + bytes > limit) {
        segments_close();
        *segment_at(series.end++) = (struct segment){0};
    }
    *segment = segment_at(series.end - 1);
    (*segment)->has_grown |= grows;
    if (!series.last_is_open)
        (*segment)->fd = os_open(folder, dwell_segment_name(name, stem, series.end - 1),
                                 O_WRONLY | O_CREAT | O_NOFOLLOW);
    series.last_is_open = (*segment)->fd >= 0;
    return MIN((*segment)->fd, 0);
}

void segments_move(int folder, const char *stem, int new_folder, uint32_t uid)
{
    char name[DWELL_SEGMENT_NAME_BYTES];

    for (uint32_t number = series.first; number != series.end; number++) {
        dwell_segment_name(name, stem, number);
        os_set_owner(folder, name, uid);
        os_rename(folder, name, new_folder, name);
    }
}

void segments_note_block(uint64_t end_ns)
{
    struct segment *last = segment_at(series.end - 1);

    last->end_ns = MAX(last->end_ns, end_ns);
    header_copy()->outcome.blocks_bytes = total_bytes(true);
}
