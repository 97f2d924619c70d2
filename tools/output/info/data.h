/* What a trace holds, for programs. */
#pragma once

#include "analysis/profile.h"

#include <stdio.h>

void info_write_json(FILE *stream, const struct profile *profile);
/* Writes a row for each thread, and for each process that has no thread. */
void info_write_csv(FILE *stream, const struct trace *trace);
