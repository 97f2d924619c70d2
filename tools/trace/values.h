/* The arguments and return values that `record --args` saved.
 *
 * A visitor that sets `wants_values` gets them from the functions in walk_values.h.
 * A call may lack some or all of them, as when it was inlined, never returned, or
 * was interrupted by a signal just as they were saved. Those are unknown. */
#pragma once

#include "common/format/ring.h"
#include "common/format/value_plan.h"
#include "trace/function.h"

#include <string.h>

/* A parameter of a function, a field that was chosen of one, or what the function returns. It lives
 * as long as the trace. */
struct recorded_variable {
    const struct process *process;
    struct dwell_variable facts;
    const char *name;   /* Such as "fd", "c->cmd->name" or "return". */
    const char *labels; /* As in struct dwell_value. */
};

struct value {
    const struct recorded_variable *variable;
    /* The bits of a number. A string whose text could not be read has its address. */
    uint64_t number;
    enum dwell_value_form form;
    uint32_t length;
    const char *text; /* Any `length` bytes, and then a NUL. It is last, and is not packed. */
};

/* A list of values, packed in bytes that can be copied and joined, with any alignment. Zeroed, it
 * is empty. */
struct values {
    const void *data;
    size_t bytes;
};

void values_append(GByteArray *list, const struct value *value);
/* Appends to a list that is NULL until it has a value. */
void values_add(GByteArray **list, struct values more);
/* Takes the first value off the list, and returns false if there is none. */
bool values_next(struct values *rest, struct value *value);
/* Sets `value` to the one with this name. If there is none, it is unknown and has no variable. */
void values_find(struct values list, const char *name, struct value *value);

/* Sets `arguments` and `returned` to the two parts of a call's list. */
void values_split(struct values list, struct values *arguments, struct values *returned);

static inline bool values_equal(struct values a, struct values b)
{
    return a.bytes == b.bytes && (a.bytes == 0 || memcmp(a.data, b.data, a.bytes) == 0);
}

/* `list` may be NULL. */
static inline struct values values_of(const GByteArray *list)
{
    return list ? (struct values){list->data, list->len} : (struct values){0};
}

/* For a DWELL_FORM_NUMBER of the matching type. */
int64_t value_signed(const struct value *value);
double value_real(const struct value *value);
/* The enumerator that a number stands for, or NULL. */
char *value_label(const struct value *value);

/* Takes the head of a DWELL_RECORD_VARIABLE. Returns false if it is damaged. */
struct cursor;
bool variables_add(struct trace *trace, struct process *process, struct cursor *in);
uint32_t variable_function(struct trace *trace, GHashTable *known,
                           const struct recorded_variable *variable);
/* Whether calls of `function` have values of this variable. A clone may hold another's hooks. */
bool variable_belongs_to(struct trace *trace, GHashTable *known,
                         const struct recorded_variable *variable, uint32_t function);

/* The names of each function's variables: each name once, with "return" last. */
struct variable_names *variable_names_create(struct trace *trace);
void variable_names_destroy(struct variable_names *index);
/* The index owns the array. Any thread may ask. */
GPtrArray *variable_names_of(const struct variable_names *index, uint32_t function);
/* A new array of the same, for all functions that match a pattern. */
GPtrArray *variables_names_matching(struct trace *trace, const char *pattern);
/* A sentence for each function whose values were asked for, but could not be recorded. */
GPtrArray *variables_explain_missing(struct trace *trace);
