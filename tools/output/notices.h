/* What a reader must know before the numbers. Every view begins with these sentences. */
#pragma once

#include "output/table.h"
#include "trace/walk.h"

/* Follows a time for which duration_is_doubtful(), and a share that leaves out idle threads. */
enum { MARK_DOUBTFUL = '~', MARK_IDLE = '+' };
/* Follows a time that rests on too few of the kernel's ticks. */
enum { MARK_FEW_TICKS = '?' };

/* Whether a CPU or waiting time deserves that mark because the CPU clock was coarse. */
bool notices_find_rough(const struct trace *trace, int64_t time_ns);

/* How far the numbers can be trusted. A new sentence of that kind goes here. */
GPtrArray *notices_of_doubt(const struct trace *trace, const struct walk_summary *summary);
/* For people: those, and which part of the run this is about, unless that is all of it. */
void notices_write(FILE *stream, const struct trace *trace, const struct query *query,
                   const struct walk_summary *summary);
/* The same sentences as lines of at most `width` columns. */
char **notices_wrap(const GPtrArray *notices, int width);
/* For a view that ranks. `where` names what they waited in, or is NULL. NULL if none is idle. */
char *notice_of_idle_threads(const struct walk_summary *summary, const char *where);

/* After the last row: explains MARK_DOUBTFUL, if the table has it. */
void notices_explain_doubt(struct table *table);
