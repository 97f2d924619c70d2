/* One spec of `record --args`. docs/arguments.md has the syntax. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum step_kind { STEP_DOT, STEP_ARROW, STEP_INDEX, STEP_STAR };

struct step {
    enum step_kind kind;
    char *field;
    uint32_t index;
};

/* A parameter, or the result, and the way from it to a value. */
struct expression {
    char *text;   /* Without spaces, a cast or a length. */
    bool is_text; /* It is cast to `char *`. */
    char *formal;
    GArray *steps;             /* struct step, in the order in which they apply. */
    struct expression *length; /* What follows an `@`, or NULL. */
};

typedef struct value_spec {
    char *pattern;
    GPtrArray *expressions; /* If there are none, the spec asks for all parameters. */
    GArray *given;          /* A struct formal for each item that has a type. */
} ValueSpec;

/* The error is a DWELL_ERROR_USAGE that quotes the spec. */
struct value_spec *value_spec_parse(const char *text, GError **error);
void value_spec_destroy(struct value_spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ValueSpec, value_spec_destroy)

/* The name that its value has in a trace. */
const char *expression_name(const struct expression *expression);

bool value_spec_check(const char *text, GError **error);
