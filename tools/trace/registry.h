/* How the walker turns the addresses in a block into functions and sites. */
#pragma once

#include "trace/function.h"

struct registry *registry_create(void);
void registry_destroy(struct registry *registry);

/* `known` is the caller's own memory of earlier answers, which spares it the lock. */
uint32_t registry_find_function(struct trace *trace, GHashTable *known,
                                const struct process *process, const struct dwell_origin *origin);
/* A function of its own for the frames of `id` that forked children inherit. */
uint32_t registry_find_inherited(struct trace *trace, uint32_t id);
uint32_t registry_find_site(struct trace *trace, const struct process *process,
                            const struct dwell_origin *origin);
/* The id of the first function that was filed under `name`, which stands for the group. */
uint32_t registry_find_group(struct trace *trace, const char *name, uint32_t function);

/* module.c */
bool module_find_symbol(struct trace *trace, struct module *module, const char *name,
                        uint64_t *address);
