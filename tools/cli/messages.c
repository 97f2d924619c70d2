#include "cli/messages.h"

#include "output/text.h"
#include "trace/trace.h"

void cli_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *printable = text_printable(message);

    fflush(stdout);
    fprintf(stderr, "dwell: %s\n", printable);
}

void cli_say_each(const GPtrArray *sentences)
{
    for (guint i = 0; i < sentences->len; i++)
        cli_say("%s", (const char *)sentences->pdata[i]);
}

int cli_fail(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(DWELL_ERROR, DWELL_ERROR_FAILED, format, arguments));
    va_end(arguments);
    return STATUS_FAILED;
}

int cli_misuse(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(DWELL_ERROR, DWELL_ERROR_USAGE, format, arguments));
    va_end(arguments);
    return STATUS_USAGE;
}
