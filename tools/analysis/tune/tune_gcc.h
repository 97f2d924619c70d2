/* Expresses the chosen functions as GCC's lists of excluded functions and files. */
#pragma once

#include "analysis/tune/plan.h"

/* Fills `gcc_functions`, `gcc_files`, and the WAY_GCC fields of the rows. */
void tuning_plan_for_gcc(struct tuning *tuning);
