/* Builds strings in fixed storage, without stdio or an allocator, so that the runtime can too. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The string is always NUL-terminated. What does not fit is dropped, and sets `is_cut`. */
struct text {
    char *start;
    size_t length, capacity;
    bool is_cut;
};

#define TEXT(name, bytes)                                                                          \
    char name##_storage[bytes];                                                                    \
    struct text name = text_over(name##_storage, sizeof name##_storage)

struct text text_over(char *storage, size_t capacity);
void text_add(struct text *text, const char *string);
/* Adds each string, up to a NULL. */
void text_add_all(struct text *text, ...) __attribute__((sentinel));
void text_add_bytes(struct text *text, const char *bytes, size_t count);
void text_add_decimal(struct text *text, uint64_t number);
void text_add_hex(struct text *text, uint64_t number, unsigned digits);

/* The next item of a list, or NULL after the last. Empty items are skipped. */
const char *text_next_item(const char **list, const char *separators, size_t *length);
/* The part of `path` after its last slash. */
const char *text_file_name(const char *path);
bool text_ends_with(const char *string, const char *suffix);
