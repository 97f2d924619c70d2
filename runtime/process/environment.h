/* Hands the runtime and its settings down to the programs that this one starts. */
#pragma once

#include "common/base/text.h"

/* The number of the run that this process belongs to. It is inherited, taken from the job, or
 * new. */
uint64_t environment_find_run(void);
/* Puts the run and the current settings in the process's own environment. `has_warned` tells
 * descendants that the user already knows that recording failed, so that they do not repeat the
 * message. */
void environment_publish(uint64_t run, bool has_warned);
bool environment_has_warned(void);

/* The sizes of the `variables` and `preload` arrays below. The caller puts them on its stack, since
 * a vfork child must not allocate. */
struct environment_size {
    size_t variables, preload_bytes;
};

/* `given` is the environment that the program passes to its child, and may be NULL. */
struct environment_size environment_measure(char *const *given);
/* Returns `given` with the runtime and its settings added, where they are missing. */
char *const *environment_complete(char *const *given, char **variables, char *preload);
/* Returns `given` with the runtime taken out of LD_PRELOAD. */
char *const *environment_without_runtime(char *const *given, char **variables, char *preload);
/* The file that a child's loader will preload, or NULL if the loader has to search for it. */
const char *environment_runtime_path(void);

/* For system() and popen(): a shell command that exports our variables that the environment lacks,
 * and then runs `command` in a new shell. Its `start` is NULL if nothing is lacking. */
struct text environment_wrap_command(const char *command);
void environment_release_command(const struct text *wrapped);

/* Makes the programs that are started from now on begin paused, or not. */
void environment_note_pause(bool is_paused);
