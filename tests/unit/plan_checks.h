/* Checks of the planner and the relocator that hold for any input. The fuzzers share them with the
 * seeded tests, which also run on AArch64 and so do without GLib. A failed check aborts. */
#pragma once

#include "plan/plan_layout.h"

/* Builds an ELF file from any bytes. Free its `bytes`. It is damaged only if that is returned. */
bool make_up_module(const uint8_t *recipe, size_t bytes, struct elf_file *file);
/* Both return how many functions could be patched. */
size_t check_made_up_module(const uint8_t *recipe, size_t bytes);
size_t check_random_modules(uint64_t seed, size_t count);
/* For any code that moved_code_is_valid() accepts. */
void check_relocation_stays_in_bounds(const struct moved_code *moved);
