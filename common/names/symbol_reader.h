/* The primitives that the grammar in mangling.c is written in. They read a mangled symbol, and copy
 * what they read unless it is inside an omitted part. After a failure the input reads as ended, so
 * no caller needs to check. */
#pragma once

#include "common/base/text.h"

#include <string.h>

/* These limit the time and the stack that a symbol can take. SHORT_PIECES_MAX limits the stack of
 * the demangler, which the runtime runs on short names. */
enum { STEPS_MAX = 1 << 20, DEPTH_MAX = 600, SUBSTITUTIONS_MAX = 1024, SHORT_PIECES_MAX = 150 };

/* A part of the symbol that a back reference can stand for. */
struct substitution {
    uint32_t start, length : 31;
    uint32_t is_prefix : 1; /* The start of a qualified name, or else a whole type. */
};

struct parser {
    const char *symbol, *in, *end;
    struct text *out;
    bool has_failed, is_omitting, is_repeating;
    bool is_short, has_gcc_scopes, is_in_conversion, is_friend; /* For the grammar. */
    unsigned depth, steps, pieces, count;
    struct substitution *substitutions;
};

typedef void production(struct parser *parser);

static inline char peek(const struct parser *parser, int ahead)
{
    return (char)(!parser->has_failed && ahead < parser->end - parser->in ? parser->in[ahead] : 0);
}

static inline bool sees(const struct parser *parser, int ahead, const char *set)
{
    return peek(parser, ahead) && strchr(set, peek(parser, ahead));
}

#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static inline void emit_bytes(struct parser *parser, const char *bytes, size_t count)
{
    if (parser->is_omitting || count == 0)
        return;
    text_add_bytes(parser->out, bytes, count);
    parser->has_failed |=
        parser->out->is_cut || (parser->is_short && ++parser->pieces > SHORT_PIECES_MAX);
}

static inline void emit(struct parser *parser, const char *text)
{
    emit_bytes(parser, text, strlen(text));
}

static inline void copy(struct parser *parser, size_t count)
{
    parser->has_failed |= count > (size_t)(parser->end - parser->in);
    if (parser->has_failed)
        return;
    emit_bytes(parser, parser->in, count);
    parser->in += count;
}

static inline bool skip_if(struct parser *parser, const char *code)
{
    for (int i = 0; code[i]; i++) {
        if (peek(parser, i) != code[i])
            return false;
    }
    parser->in += strlen(code);
    return true;
}

static inline bool copy_if(struct parser *parser, const char *code)
{
    bool is_there = skip_if(parser, code);

    emit(parser, is_there ? code : "");
    return is_there;
}

static inline void expect(struct parser *parser, const char *code)
{
    parser->has_failed |= !skip_if(parser, code);
    emit(parser, code);
}

static inline void copy_through(struct parser *parser, const char *last)
{
    while (peek(parser, 0) && peek(parser, 0) != *last)
        copy(parser, 1);
    expect(parser, last);
}

static inline uint32_t skip_number(struct parser *parser, const char *digits)
{
    uint64_t number = 0;

    for (; sees(parser, 0, digits) && number < INT32_MAX; parser->in++)
        number = number * strlen(digits) + (uint64_t)(strchr(digits, *parser->in) - digits);
    return number < INT32_MAX ? (uint32_t)number : INT32_MAX;
}

/* "_" is 0, "0_" is 1, and so on. */
static inline uint32_t skip_index(struct parser *parser, const char *digits)
{
    uint32_t index = sees(parser, 0, digits) ? skip_number(parser, digits) + 1 : 0;

    parser->has_failed |= !skip_if(parser, "_");
    return index;
}

/* Every recursion of the grammar passes through here, so this enforces the limits. */
static inline void descend(struct parser *parser, production *part)
{
    parser->has_failed |= parser->depth == DEPTH_MAX || ++parser->steps > STEPS_MAX;
    parser->depth++;
    if (!parser->has_failed)
        part(parser);
    parser->depth--;
}

static inline void omit_if(struct parser *parser, bool condition, production *part)
{
    bool was_omitting = parser->is_omitting;

    parser->is_omitting |= condition;
    descend(parser, part);
    parser->is_omitting = was_omitting;
}

static inline void list(struct parser *parser, production *item, const char *last)
{
    while (peek(parser, 0) && peek(parser, 0) != *last)
        descend(parser, item);
    expect(parser, last);
}

/* Makes the input from `start` the target of the next back reference number. */
static inline void remember(struct parser *parser, const char *start, bool is_prefix)
{
    if (!parser->is_repeating && parser->count < SUBSTITUTIONS_MAX)
        parser->substitutions[parser->count++] = (struct substitution){
            (uint32_t)(start - parser->symbol), (uint32_t)(parser->in - start), is_prefix};
}

static inline bool sees_reference(const struct parser *parser)
{
    return peek(parser, 0) == 'S' && sees(parser, 1, DIGITS CAPITALS "_");
}

/* Returns what a back reference stands for. An unknown reference gives an empty part, which is a
 * failure only if it has to be repeated. */
static inline struct substitution skip_reference(struct parser *parser)
{
    uint32_t index = skip_if(parser, "S") ? skip_index(parser, DIGITS CAPITALS) : UINT32_MAX;

    return index < parser->count ? parser->substitutions[index] : (struct substitution){0};
}

/* Expands a back reference, by parsing its target again. */
static inline void repeat(struct parser *parser, struct substitution substitution, production *part)
{
    const char *in = parser->in, *end = parser->end;
    bool was_repeating = parser->is_repeating;

    if (parser->is_omitting)
        return;
    parser->in = parser->symbol + substitution.start;
    parser->end = parser->in + substitution.length;
    parser->is_repeating = true;
    descend(parser, part);
    parser->in = in;
    parser->end = end;
    parser->is_repeating = was_repeating;
}
