/* Reads a module's instructions for the planner. Each processor has its own file. */
#pragma once

#include "plan/moved_code.h"
#include "plan/survey.h"

struct scan;

/* Returns why the module must be left alone, or NONE and a scan that must be destroyed. */
enum dwell_patch_reason scan_create(struct survey *survey, struct scan **scan);
void scan_destroy(struct scan *scan);

/* Adds the part's jumps to the survey, marks the addresses that it refers to, and finds whether it
 * uses its return address. `frame` is the last FDE that starts no later than the part. */
void scan_part(struct scan *scan, struct part *part, struct cfi_entry *frame);
/* Does the same for jump tables, once every part has been scanned. */
void scan_tables(struct scan *scan);
/* The word of the GOT through which the PLT entry at `address` jumps, or 0. */
uint64_t scan_plt_entry(struct scan *scan, uint64_t address);
/* How far into a function its patch goes. */
uint8_t scan_patch_start(struct scan *scan, const struct part *part);
/* Chooses the instructions to move from there, or says why that cannot be done. */
enum dwell_patch_reason scan_entry(struct scan *scan, const struct part *part,
                                   struct moved_code *moved);

/* For code in memory: where its first branch that leaves it goes, or 0. */
uintptr_t scan_branch_out(uintptr_t start, uintptr_t end);
