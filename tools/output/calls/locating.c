#include "output/calls/locating.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NS_PER_S = 1000000000 };

struct short_text locating_seconds(int64_t time_ns)
{
    struct short_text seconds;

    g_snprintf(seconds.text, sizeof seconds.text, "%" PRId64 ".%09" PRId64 "s", time_ns / NS_PER_S,
               time_ns % NS_PER_S);
    return seconds;
}

char *locating_time_of_day(const struct whole_call *call, const char *format)
{
    const struct run *run = call->thread->process->run;
    int64_t time_us = run->realtime_ns / 1000 + (call->span.start_ns - run->span.start_ns) / 1000;
    g_autoptr(GDateTime) second = g_date_time_new_from_unix_local(time_us / G_USEC_PER_SEC);
    g_autoptr(GDateTime) time = second ? g_date_time_add(second, time_us % G_USEC_PER_SEC) : NULL;

    return time ? g_date_time_format(time, format) : NULL;
}

static char *path_word(const char *path)
{
    g_autofree char *absolute = realpath(path, NULL);

    return text_shell_word(absolute ? absolute : path);
}

/* A fiber can move, so a call may have run on several threads. */
static void append_threads(GString *command, const struct whole_call *call)
{
    g_autoptr(GArray) stays = g_array_new(false, false, sizeof(struct stay));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    g_hash_table_add(seen, (void *)call->thread);
    g_string_append_printf(command, " --thread %u", call->thread->tid);
    whole_call_list_stays(call, stays);
    for (guint i = 0; i < stays->len; i++) {
        const struct thread *thread = g_array_index(stays, struct stay, i).thread;

        if (g_hash_table_add(seen, (void *)thread))
            g_string_append_printf(command, " --thread %u", thread->tid);
    }
    if (g_hash_table_size(seen) > 1)
        g_string_append(command, " --merge");
}

char *locating_replay_command(const struct invocation *invocation, const struct query *query,
                              const struct whole_call *call)
{
    const char *program = invocation->program;
    GString *command = g_string_new(NULL);
    g_autofree char *first = strchr(program, '/') ? path_word(program) : text_shell_word(program);

    g_string_append_printf(command, "%s replay%s", first, query->raw ? " --raw" : "");
    append_threads(command, call);
    /* A range does not include its end. */
    g_string_append_printf(command, " --from %s --to %s",
                           locating_seconds(call->span.start_ns).text,
                           locating_seconds(call->span.end_ns + 1).text);
    for (char *const *trace = invocation->traces; *trace; trace++) {
        g_autofree char *word = path_word(*trace);

        g_string_append_printf(command, " %s", word);
    }
    return g_string_free(command, false);
}
