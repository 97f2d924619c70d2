/* Which MPI or Slurm job the calling process belongs to. */
#pragma once

#include <stdint.h>

/* A number that all ranks of one job share; 0 outside a job. */
uint64_t dwell_job_number(char *const *environment);
/* The process's rank in its job, or -1 outside a job. */
int32_t dwell_job_rank(char *const *environment);
