/* The blocks files of a process under --keep-last, which are numbered from 0. */
#pragma once

#include "common/base/text.h"
#include "common/format/format.h"

/* A process has no more of them at a time. */
enum { DWELL_SEGMENTS_MAX = 192, DWELL_SEGMENT_NAME_BYTES = DWELL_STEM_BYTES + 24 };

static inline const char *dwell_segment_name(char name[DWELL_SEGMENT_NAME_BYTES], const char *stem,
                                             uint32_t number)
{
    struct text text = text_over(name, DWELL_SEGMENT_NAME_BYTES);

    text_add_all(&text, stem, "-", NULL);
    text_add_hex(&text, number, 8);
    text_add(&text, DWELL_BLOCKS_SUFFIX);
    return name;
}
