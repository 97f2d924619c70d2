/* The runtime's own hidden string functions, which zstd uses too. The program may replace glibc's
 * with instrumented ones, and sanitizers intercept them with code that the drain cannot run. */
#include <stddef.h>
#include <stdint.h>

typedef unsigned char wide __attribute__((vector_size(16), aligned(1), may_alias));

void *memmove(void *to, const void *from, size_t bytes);
void *memcpy(void *to, const void *from, size_t bytes);
void *memset(void *to, int value, size_t bytes);
int memcmp(const void *a, const void *b, size_t bytes);
size_t strlen(const char *string);
int strncmp(const char *a, const char *b, size_t bytes);
int strcmp(const char *a, const char *b);
char *strchr(const char *string, int character);

void *memcpy(void *to, const void *from, size_t bytes)
{
    unsigned char *out = to;
    const unsigned char *in = from;
    size_t i = 0;

    for (; i + sizeof(wide) <= bytes; i += sizeof(wide))
        *(wide *)(out + i) = *(const wide *)(in + i);
    for (; i < bytes; i++)
        out[i] = in[i];
    return to;
}

void *memmove(void *to, const void *from, size_t bytes)
{
    if ((uintptr_t)to - (uintptr_t)from >= bytes)
        return memcpy(to, from, bytes);
    while (bytes-- > 0)
        ((unsigned char *)to)[bytes] = ((const unsigned char *)from)[bytes];
    return to;
}

void *memset(void *to, int value, size_t bytes)
{
    const wide pattern = (wide){0} + (unsigned char)value;
    unsigned char *out = to;
    size_t i = 0;

#pragma GCC unroll 4
    for (; i + sizeof(wide) <= bytes; i += sizeof(wide))
        *(wide *)(out + i) = pattern;
    for (; i < bytes; i++)
        out[i] = (unsigned char)value;
    return to;
}

int memcmp(const void *a, const void *b, size_t bytes)
{
    for (const unsigned char *one = a, *other = b; bytes > 0; bytes--, one++, other++) {
        if (*one != *other)
            return *one - *other;
    }
    return 0;
}

size_t strlen(const char *string)
{
    size_t length = 0;

    while (string[length])
        length++;
    return length;
}

int strncmp(const char *a, const char *b, size_t bytes)
{
    for (; bytes > 0; bytes--, a++, b++) {
        if (*a != *b || !*a)
            return (unsigned char)*a - (unsigned char)*b;
    }
    return 0;
}

int strcmp(const char *a, const char *b)
{
    return strncmp(a, b, SIZE_MAX);
}

char *strchr(const char *string, int character)
{
    for (; *string != (char)character; string++) {
        if (!*string)
            return NULL;
    }
    return (char *)string;
}
