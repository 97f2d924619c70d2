#include "store/segments.h"

#include "os/os.h"
#include "process/settings.h"
#include "store/header.h"

enum { SEGMENTS_PER_LIMIT = 8, SEGMENTS_MAX = 64, NAME_BYTES = DWELL_STEM_BYTES + 24 };

static PER_PROCESS struct series {
    struct segment segments[SEGMENTS_MAX];
    uint32_t first, end;
    bool last_is_open;
} series;

static struct segment *segment_at(uint32_t number)
{
    return &series.segments[number % SEGMENTS_MAX];
}

static const char *segment_name(char name[NAME_BYTES], const char *stem, uint32_t number)
{
    struct text text = text_over(name, NAME_BYTES);

    text_add_all(&text, stem, "-", NULL);
    text_add_hex(&text, number, 8);
    text_add(&text, DWELL_BLOCKS_SUFFIX);
    return name;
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
    char name[NAME_BYTES];

    outcome->kept_from_ns = MAX(outcome->kept_from_ns, segment_at(series.first)->end_ns);
    /* The header is saved before the file is deleted, or a reader could report the file as lost. */
    header_save();
    os_unlink(folder, segment_name(name, stem, series.first++));
}

void segments_make_room(int folder, const char *stem, size_t bytes)
{
    while (series.first + 1 != series.end &&
           (total_bytes(false) + bytes > settings.keep_last_bytes ||
            series.end - series.first == SEGMENTS_MAX))
        drop_oldest(folder, stem);
}

int segments_choose(int folder, const char *stem, size_t bytes, struct segment **segment)
{
    uint64_t limit = settings.keep_last_bytes, last_bytes = block_bytes(segment_at(series.end - 1));
    char name[NAME_BYTES];

    if (series.first == series.end || last_bytes >= limit / SEGMENTS_PER_LIMIT ||
        last_bytes + bytes > limit) {
        segments_close();
        *segment_at(series.end++) = (struct segment){0};
    }
    *segment = segment_at(series.end - 1);
    if (!series.last_is_open)
        (*segment)->fd = os_open(folder, segment_name(name, stem, series.end - 1),
                                 O_WRONLY | O_CREAT | O_NOFOLLOW);
    series.last_is_open = (*segment)->fd >= 0;
    return MIN((*segment)->fd, 0);
}

void segments_move(int folder, const char *stem, int new_folder, uint32_t uid)
{
    char name[NAME_BYTES];

    for (uint32_t number = series.first; number != series.end; number++) {
        segment_name(name, stem, number);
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
