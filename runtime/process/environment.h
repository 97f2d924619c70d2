/* Hands the runtime and its settings down to the programs that this one starts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The run that this process belongs to. */
uint64_t environment_find_run(void);
/* Puts the run and the settings, as they now are, in the process's own environment. With
 * `has_spoken`, descendants do not say again that they cannot record. */
void environment_publish(uint64_t run, bool has_spoken);
bool environment_says_spoken(void);

/* A child's environment is built on the stack, since a vfork child may do nothing else. */
struct environment_size {
    size_t variables, preload_bytes;
};

/* `given` may be NULL. */
struct environment_size environment_measure(char *const *given);
char *const *environment_complete(char *const *given, char **variables, char *preload);

/* For the programs that are started from now on. */
void environment_note_pause(bool is_paused);
