/* Hands the runtime and its settings down to the programs that this one starts. */
#pragma once

#include "common/base/text.h"

/* The run that this process belongs to. */
uint64_t environment_find_run(void);
/* Puts the run and the settings, as they now are, in the process's own environment. With
 * `has_spoken`, descendants do not say again that they cannot record. */
void environment_publish(uint64_t run, bool has_spoken);
bool environment_has_warned(void);

/* A child's environment is built on the stack, since a vfork child may do nothing else. */
struct environment_size {
    size_t variables, preload_bytes;
};

/* `given` may be NULL. */
struct environment_size environment_measure(char *const *given);
char *const *environment_complete(char *const *given, char **variables, char *preload);
char *const *environment_without_runtime(char *const *given, char **variables, char *preload);
/* The file that a child's loader will be asked to preload. NULL if it has to search for it. */
const char *environment_runtime_path(void);

/* A shell command that puts back what the process's environment lacks, and then runs `command` in a
 * new shell. Its `start` is NULL if nothing is lacking. */
struct text environment_wrap_command(const char *command);
void environment_release_command(const struct text *wrapped);

/* For the programs that are started from now on. */
void environment_note_pause(bool is_paused);
