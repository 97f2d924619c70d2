/* libiberty's demangler writes its numbers with sprintf(buffer, "%d", number), and has no other use
 * for stdio. The drain cannot run glibc's, so the runtime has a hidden one that does just that. */
#include "common/base/text.h"

#include <stdarg.h>

int sprintf(char *buffer, const char *format, ...);
int __sprintf_chk(char *buffer, int flag, size_t capacity, const char *format, ...);

static int write_number(char *buffer, int64_t number)
{
    struct text text = text_over(buffer, sizeof "-2147483648");

    text_add(&text, number < 0 ? "-" : "");
    text_add_decimal(&text, (uint64_t)(number < 0 ? -number : number));
    return (int)text.length;
}

int sprintf(char *buffer, const char *format, ...)
{
    va_list arguments;
    int length;

    va_start(arguments, format);
    length = write_number(buffer, va_arg(arguments, int));
    va_end(arguments);
    return length;
}

/* libiberty calls this instead if it was built with _FORTIFY_SOURCE. */
int __sprintf_chk(char *buffer, int flag, size_t capacity, const char *format, ...)
{
    va_list arguments;
    int length;

    (void)flag, (void)capacity;
    va_start(arguments, format);
    length = write_number(buffer, va_arg(arguments, int));
    va_end(arguments);
    return length;
}
