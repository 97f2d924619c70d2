/* What the planner has learnt about a module's code. All addresses are those of the file. */
#pragma once

#include "common/base/buffer.h"
#include "common/format/patch.h"
#include "modules/elf_file.h"
#include "plan/cfi.h"

/* The code from one function symbol, FDE or section up to the next. */
struct part {
    uint64_t start;
    uint32_t bytes;
    uint32_t own_bytes; /* Without the padding or the unknown code that follows. */
    uint32_t section;
    uint32_t fde;   /* Its offset in .eh_frame, if one starts here. */
    uint32_t owner; /* The number, from 1, of the entry that leads here without a call. */
    uint8_t reason;
    bool is_function; /* It has a symbol, and is not a cold part. */
    bool is_entry;    /* A function that begins as if called. It is its own owner. */
    bool is_plt, uses_return_address, jumps_out;
};

/* A way out of a part that is not a call or a return. */
struct exit {
    uint64_t target;
    uint32_t from, to;    /* Indexes of parts. `to` is filled in after the scan. */
    bool is_through_slot; /* `target` is a word that holds the address. */
};

struct survey {
    const struct elf_file *file;
    uint64_t start, end, code_start, code_end;
    bool is_fixed; /* The module is not position-independent. */
    bool may_change_own_code;
    bool lacks_memory;
    struct cfi cfi;
    struct dwell_buffer parts, exits, calls;
    uint8_t *marks; /* A bit for each address from `start` on: something refers to it. */
};

/* Returns why the module must be left alone, or NONE. Release the survey in either case. */
enum dwell_patch_reason survey_init(struct survey *survey, const struct elf_file *file);
void survey_release(struct survey *survey);

/* Whether the section is part of the module's memory, and has its bytes in the file. */
bool survey_has_section(const struct survey *survey, const ElfW(Shdr) * section);
/* The bytes from the start of a part to the end of its section. */
struct cursor survey_code(const struct survey *survey, const struct part *part);
/* The same for any address. It is empty if no section has the address. */
struct cursor survey_data(const struct survey *survey, uint64_t address);
struct part *survey_find_part(const struct survey *survey, uint64_t address);
/* Adds to a list of the survey, or sets `lacks_memory`. */
void survey_append(struct survey *survey, struct dwell_buffer *list, const void *item,
                   size_t bytes);
/* Sorts a list of uint64_t by their high halves, and keeps the order of equal ones. */
void survey_sort(struct survey *survey, struct dwell_buffer *list);
/* Notes that `from` may go to `target` other than by a call. */
void survey_add_jump(struct survey *survey, struct part *from, uint64_t target);
/* Notes an instruction of `from` that calls or jumps to `target` by a distance, for the plan. */
void survey_add_call(struct survey *survey, const struct part *from, uint64_t address,
                     uint64_t target);
void survey_add_jump_through(struct survey *survey, struct part *from, uint64_t slot);

static inline struct part *survey_parts(const struct survey *survey)
{
    return survey->parts.data;
}

static inline size_t survey_part_count(const struct survey *survey)
{
    return survey->parts.bytes / sizeof(struct part);
}

static inline bool survey_is_code(const struct survey *survey, uint64_t address)
{
    return address - survey->code_start < survey->code_end - survey->code_start;
}

static inline void survey_mark(struct survey *survey, uint64_t address)
{
    uint64_t bit = address - survey->start;

    if (bit < survey->end - survey->start)
        survey->marks[bit / 8] |= (uint8_t)(1 << bit % 8);
}

static inline bool survey_is_marked(const struct survey *survey, uint64_t address)
{
    uint64_t bit = address - survey->start;

    return bit < survey->end - survey->start && survey->marks[bit / 8] >> bit % 8 & 1;
}

/* The first reason stays. */
static inline void part_leave_alone(struct part *part, enum dwell_patch_reason reason)
{
    if (part->reason == DWELL_PATCH_NONE)
        part->reason = (uint8_t)reason;
}
