#include "output/export/tracks.h"

#include "output/cells.h"
#include "output/text.h"

/* No real process or thread has such an id: Linux's limit is 4,194,304. */
enum { FIRST_SPARE_ID = 10000000 };

struct numbering {
    GHashTable *taken;
    uint32_t next_spare;
    bool has_many_machines, has_many_runs;
};

static uint32_t take_id(struct numbering *numbering, uint32_t wanted)
{
    if (wanted > 0 && wanted < FIRST_SPARE_ID &&
        g_hash_table_add(numbering->taken, GUINT_TO_POINTER(wanted)))
        return wanted;
    return numbering->next_spare++;
}

static struct track process_track(struct numbering *numbering, const struct process *process)
{
    uint32_t id = take_id(numbering, process->facts.pid);
    g_autoptr(GString) details = g_string_new(NULL);

    if (numbering->has_many_runs)
        g_string_append_printf(details, ", run %u", process->run->index + 1);
    if (process->facts.rank >= 0)
        g_string_append_printf(details, ", rank %d", process->facts.rank);
    if (numbering->has_many_machines)
        g_string_append_printf(details, ", on %s", process->hostname);
    if (id != process->facts.pid)
        g_string_append_printf(details, ", pid %u", process->facts.pid);

    g_autofree char *name = details->len > 0
                                ? g_strdup_printf("%s (%s)", process->name, details->str + 2)
                                : g_strdup(process->name);
    return (struct track){.id = id, .name = text_printable(name)};
}

/* Queries in a viewer find a thread by the name that the program gave it, so such a name stays as
 * it is. The kernel's default is the start of the program's name. */
static struct track thread_track(const struct thread *thread, uint32_t id)
{
    bool has_own_name = !g_str_has_prefix(thread->process->name, thread->name);
    g_autofree char *own = has_own_name ? g_strdup(thread->name) : thread_label(thread);
    g_autofree char *name =
        id == thread->tid ? g_strdup(own) : g_strdup_printf("%s (tid %u)", own, thread->tid);

    return (struct track){.id = id, .name = text_printable(name)};
}

struct tracks *tracks_create(const struct trace *trace)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    g_autofree bool *has_main_thread = g_new0(bool, trace->processes->len + 1);
    struct numbering numbering = {taken, FIRST_SPARE_ID, false, trace->runs->len > 1};
    struct process **processes = (struct process **)trace->processes->pdata;
    struct tracks *tracks = g_new(struct tracks, 1);

    *tracks = (struct tracks){trace, g_new0(struct track, trace->processes->len),
                              g_new0(struct track, trace->threads->len)};
    for (guint i = 1; i < trace->processes->len; i++)
        numbering.has_many_machines |= !g_str_equal(processes[i]->hostname, processes[0]->hostname);
    for (guint i = 0; i < trace->processes->len; i++) {
        if (processes[i]->threads->len > 0)
            tracks->processes[i] = process_track(&numbering, processes[i]);
    }
    for (guint i = 0; i < trace->threads->len; i++) {
        const struct thread *thread = trace->threads->pdata[i];
        const struct process *process = thread->process;
        bool is_main = thread->tid == process->facts.pid && !has_main_thread[process->index];
        uint32_t id =
            is_main ? tracks->processes[process->index].id : take_id(&numbering, thread->tid);

        has_main_thread[process->index] |= is_main;
        tracks->threads[i] = thread_track(thread, id);
    }
    return tracks;
}

void tracks_destroy(struct tracks *tracks)
{
    for (guint i = 0; i < tracks->trace->processes->len; i++)
        g_free(tracks->processes[i].name);
    for (guint i = 0; i < tracks->trace->threads->len; i++)
        g_free(tracks->threads[i].name);
    g_free(tracks->processes);
    g_free(tracks->threads);
    g_free(tracks);
}
