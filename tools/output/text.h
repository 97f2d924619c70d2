/* Formats numbers and names for people, and makes any text safe to print. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Returned by value, so that printf("%s", text_duration(ns).text) needs no freeing. */
struct short_text {
    char text[40];
};

struct short_text text_duration(int64_t ns);     /* "12.3 ms": three digits, in ns, us, ms or s */
struct short_text text_count(int64_t count);     /* "1,234,567" */
struct short_text text_calls(uint64_t count);    /* "1 call", "2,000 calls" */
struct short_text text_size(int64_t bytes);      /* "1.50 MB", in powers of 1024 */
struct short_text text_percent(double fraction); /* "12.3%" */
/* "1 run", "2,000 runs". */
char *text_quantity(int64_t count, const char *singular, const char *plural);

/* Appends a formatted string to a list whose free function is g_free(). */
void text_list_add(GPtrArray *texts, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether a character may appear unescaped in any output. Three kinds may not: control characters,
 * which terminals obey, characters that change the direction of writing, which can disguise the
 * text around them, and noncharacters, which XML forbids. */
bool text_can_show(gunichar character);
bool text_is_printable(const char *text);
/* A copy in which invalid bytes and unsafe characters are written as \xNN, \uNNNN or \UNNNNNNNN.
 * Parameters named `printable` expect such text. */
char *text_printable(const char *text);
/* How many terminal columns printable text takes. */
int text_width(const char *printable);
int text_first_width(const char *printable); /* Of its first character. */
char *text_expand_tabs(const char *line);
/* Printable text that Markdown shows as it is, also in a table's cell. */
char *text_markdown(const char *text);
/* Printable text that a shell reads as the one word `text`. */
char *text_shell_word(const char *text);
/* Whether `typed` is at most `typos` edits from `name`. An edit adds, drops or changes a letter, or
 * swaps two neighbours. */
bool text_is_near(const char *typed, const char *name, int typos);

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_GREEN, STYLE_YELLOW };

/* The terminal's width, or 100 if `stream` is not one. */
int text_columns(FILE *stream);
/* True on a terminal, unless NO_COLOR is set or TERM is dumb. */
bool text_wants_colour(FILE *stream);
/* The escape sequence that starts a style. STYLE_PLAIN's ends one. */
const char *text_style(enum style style);
/* Writes a paragraph of printable text and a newline, wrapped at spaces to fit `width`. The cursor
 * must be at column `indent`, where further lines start too. */
void text_wrap(FILE *stream, const char *printable, int indent, int width);
