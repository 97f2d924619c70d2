#include "common/base/text.h"

#include <stdarg.h>
#include <string.h>

struct text text_over(char *storage, size_t capacity)
{
    *storage = '\0';
    return (struct text){.start = storage, .capacity = capacity};
}

void text_add_bytes(struct text *text, const char *bytes, size_t count)
{
    size_t room = text->capacity - 1 - text->length;

    if (count > room) {
        text->is_cut = true;
        count = room;
    }
    memcpy(text->start + text->length, bytes, count);
    text->length += count;
    text->start[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_all(struct text *text, ...)
{
    va_list strings;

    va_start(strings, text);
    for (const char *string; (string = va_arg(strings, const char *));)
        text_add(text, string);
    va_end(strings);
}

void text_add_decimal(struct text *text, uint64_t number)
{
    char digits[20];
    size_t first = sizeof digits;

    do
        digits[--first] = (char)('0' + number % 10);
    while (number /= 10);
    text_add_bytes(text, digits + first, sizeof digits - first);
}

void text_add_hex(struct text *text, uint64_t number, unsigned digits)
{
    while (digits-- > 0)
        text_add_bytes(text, &"0123456789abcdef"[number >> 4 * digits & 15], 1);
}

const char *text_next_item(const char **list, const char *separators, size_t *length)
{
    const char *start = *list;

    while (start && *start && strchr(separators, *start))
        start++;
    if (!start || !*start)
        return NULL;
    for (*list = start; **list && !strchr(separators, **list);)
        ++*list;
    *length = (size_t)(*list - start);
    return start;
}

const char *text_file_name(const char *path)
{
    for (const char *slash; (slash = strchr(path, '/'));)
        path = slash + 1;
    return path;
}

bool text_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);

    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}
