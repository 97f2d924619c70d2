/* The parts of `dwell info`. */
#pragma once

#include "analysis/profile.h"
#include "output/table.h"

/* Indexed by enum process_ending. */
extern const char *const process_ending_names[];

/* The recording options that were in force, but for the clock and the filters. */
GPtrArray *info_list_options(const struct trace *trace);
uint64_t info_count_calls(const struct process *process);

/* info_text.c. Unless `shows_all`, long lists are cut short. */
void info_write_text(FILE *stream, const struct profile *profile, bool shows_all);

/* info_data.c. The CSV has a row for each thread, and for each process that has none. */
void info_write_json(FILE *stream, const struct profile *profile);
void info_write_csv(FILE *stream, const struct trace *trace);
