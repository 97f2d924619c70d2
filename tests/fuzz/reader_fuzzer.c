/* Feeds the reader a process file and a rings file. An input is the first, a separator, and the
 * starts of the chunks of the second, also separated. */
#include "analysis/calls/durations.h"
#include "analysis/paths/call_graph.h"
#include "analysis/paths/call_tree.h"
#include "analysis/profile.h"
#include "common/format/checksum.h"
#include "synthetic.h"
#include "trace/open.h"

#include <stdlib.h>
#include <string.h>

#define SEPARATOR "<chunk>"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

enum { CHUNKS_MAX = 3, FUNCTION = 0x100000, STACK = 0x7000000 };

static char *directory;

/* Stands in for the real one, so that every change gets past the checks to the parsers. */
uint64_t dwell_checksum(uint64_t seed G_GNUC_UNUSED, const void *data G_GNUC_UNUSED,
                        size_t bytes G_GNUC_UNUSED)
{
    return 0;
}

static void add_every_kind_of_slot(struct synthetic *thread)
{
    for (uintptr_t note = 0; note <= DWELL_NOTE_NOTHING; note++) {
        uintptr_t stack = STACK - note * 64;

        synthetic_event(thread, dwell_call_what(DWELL_SLOT_ENTER, FUNCTION + note % 3 * 16, note),
                        stack);
        synthetic_pass(thread, note * note * 50, note * 100);
        if (note < DWELL_NOTE_TIME)
            synthetic_event(thread, dwell_note_what(note, 0), stack + note / 2 * 64);
        else if (note != DWELL_NOTE_ANCHOR)
            synthetic_note(thread, note, 1, 0x41);
        synthetic_event(thread, dwell_call_what(DWELL_SLOT_ENTER, 1, 0), DWELL_REGION_STACK);
        synthetic_event(thread, dwell_call_what(DWELL_SLOT_EXIT, 0, 0) | DWELL_SLOT_UNTIMED, stack);
    }
}

static void add_batches(struct synthetic *thread)
{
    for (uint32_t i = 0; i < 6; i++) {
        uintptr_t function = FUNCTION + i % 2 * 16;

        synthetic_batch(thread, function, (struct dwell_batch){100 << i, i * 50, i % 3 != 0});
        synthetic_event(thread, dwell_call_what(DWELL_SLOT_ENTER, function, i), STACK - 4096 + 64);
        synthetic_pass(thread, 30, 0);
        synthetic_event(thread, dwell_call_what(DWELL_SLOT_EXIT, function, i), STACK - 4096 + 64);
    }
}

/* Two timed calls, with other frames below, between and above them. */
static void add_samples(struct synthetic *thread)
{
    const uintptr_t outer = STACK - 8192, inner = outer - 64;
    const struct {
        uintptr_t address, limit;
    } frames[] = {{FUNCTION + 4096, 0}, {FUNCTION + 17, 0},    {FUNCTION + 1, inner}, {0, 0},
                  {FUNCTION + 18, 0},   {FUNCTION + 19, outer}};

    synthetic_event(thread, dwell_call_what(DWELL_SLOT_ENTER, FUNCTION + 16, 1), outer);
    synthetic_event(thread, dwell_call_what(DWELL_SLOT_ENTER, FUNCTION, 2), inner);
    for (uint32_t i = 0; i < 2 * DWELL_SAMPLE_KINDS; i++) {
        uint32_t first = i / 2;

        synthetic_pass(thread, 4000, 2000);
        synthetic_note(thread, DWELL_NOTE_SAMPLE,
                       (G_N_ELEMENTS(frames) - first) << DWELL_SAMPLE_KIND_BITS |
                           i % DWELL_SAMPLE_KINDS,
                       2000);
        for (size_t at = first; at < G_N_ELEMENTS(frames); at++)
            synthetic_note(thread, DWELL_NOTE_FRAME, frames[at].address, frames[at].limit);
    }
    synthetic_pass(thread, 4000, 2000);
    synthetic_event(thread, dwell_call_what(DWELL_SLOT_EXIT, FUNCTION, 2), inner);
    synthetic_event(thread, dwell_call_what(DWELL_SLOT_EXIT, FUNCTION + 16, 1), outer);
}

static void add_counter_chunk(GByteArray *file)
{
    const struct {
        struct dwell_chunk_header header;
        struct dwell_counter counters[2];
    } chunk = {{.thread = DWELL_COUNTER_CHUNK},
               {{UINT64_C(9000) << 32 | 5, 3200, 0, FUNCTION + 16, 1,
                 dwell_counter_label(0, DWELL_SHARE_WHOLE)},
                {UINT64_C(7) << 32, 0, 0, FUNCTION, 2, 0}}};

    g_byte_array_append(file, (const void *)SEPARATOR, strlen(SEPARATOR));
    g_byte_array_append(file, (const void *)&chunk, sizeof chunk);
}

static void write_seed(const char *corpus, uint32_t flags, bool has_samples)
{
    const struct {
        struct dwell_module record;
        char path[8];
    } module = {{.start = FUNCTION, .end = FUNCTION + 32, .flags = DWELL_MODULE_MAIN}, "made/up"};
    const struct {
        struct dwell_patch record;
        struct dwell_patch_exception exception;
    } patch = {{.module_start = FUNCTION, .functions = 2, .patched = 2, .exception_count = 1},
               {16, DWELL_PATCH_READS_RETURN_ADDRESS}};
    struct synthetic *thread = synthetic_create(9000);
    g_autofree char *path = g_strdup_printf("%s/seed-%u-%d", corpus, flags, has_samples);

    thread->flags = flags;
    synthetic_record(thread, DWELL_RECORD_MODULE, &module, sizeof module);
    synthetic_record(thread, DWELL_RECORD_PATCH, &patch, sizeof patch);
    synthetic_record(thread, DWELL_RECORD_REGION, "\1\0\0\0name", 9);
    synthetic_record(thread, DWELL_RECORD_MATCHED, "*", 2);
    synthetic_record(thread, DWELL_RECORD_PAUSE,
                     &(struct dwell_span){thread->now_ns, thread->now_ns + 50},
                     sizeof(struct dwell_span));
    add_every_kind_of_slot(thread);
    add_batches(thread);
    if (has_samples)
        add_samples(thread);
    synthetic_end_block(thread);
    add_every_kind_of_slot(thread);
    synthetic_finish(thread);
    add_every_kind_of_slot(thread);
    add_batches(thread);
    if (has_samples)
        add_samples(thread);
    g_byte_array_append(thread->file, (const void *)SEPARATOR, strlen(SEPARATOR));
    g_byte_array_append(thread->file, (const void *)&thread->chunk, sizeof thread->chunk);
    g_byte_array_append(thread->file, (const void *)thread->slots->data,
                        thread->slots->len * sizeof(struct dwell_slot));
    add_counter_chunk(thread->file);
    g_file_set_contents(path, (const char *)thread->file->data, thread->file->len, NULL);
    synthetic_destroy(thread);
}

static void remove_directory(void)
{
    synthetic_remove(directory);
}

/* The last argument is the corpus. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    write_seed((*argv)[*argc - 1], 0, false);
    write_seed((*argv)[*argc - 1], 0, true);
    write_seed((*argv)[*argc - 1],
               DWELL_BLOCK_SITES | DWELL_BLOCK_ESTIMATES | DWELL_BLOCK_DISCOUNTS, false);
    directory = g_dir_make_tmp("dwell-fuzz-XXXXXX", NULL);
    return atexit(remove_directory);
}

static void write_files(const uint8_t *data, size_t bytes)
{
    g_autoptr(GByteArray) rings = g_byte_array_new();
    const uint8_t *end = data + bytes;
    const uint8_t *mark = memmem(data, bytes, SEPARATOR, strlen(SEPARATOR));
    GByteArray process = {(uint8_t *)data, (guint)((mark ? mark : end) - data)};

    for (size_t i = 0; mark && i < CHUNKS_MAX; i++) {
        const uint8_t *start = mark + strlen(SEPARATOR);
        uint8_t *chunk = g_byte_array_set_size(rings, rings->len + DWELL_CHUNK_BYTES)->data +
                         i * DWELL_CHUNK_BYTES;

        mark = memmem(start, (size_t)(end - start), SEPARATOR, strlen(SEPARATOR));
        memset(chunk, 0, DWELL_CHUNK_BYTES);
        memcpy(chunk, start, MIN((mark ? mark : end) - start, DWELL_CHUNK_BYTES));
    }
    synthetic_write(directory, &process, rings->len ? rings : NULL);
}

static void analyse(struct trace *trace)
{
    char *hidden[] = {"*0", NULL}, *shown[] = {"*1*", "name", NULL};
    const struct query everything = {0};
    const struct query part = {.hidden = hidden,
                               .functions = shown,
                               .range = {trace->span.end_ns / 3, trace->span.end_ns / 2},
                               .raw = true};

    profile_destroy(profile_create(trace, NULL, &everything, ROWS_BY_FUNCTION));
    profile_destroy(profile_create(trace, NULL, &part, ROWS_BY_MODULE));
    profile_destroy(profile_create(trace, NULL, &(struct query){.under = shown, .hidden = hidden},
                                   ROWS_BY_FUNCTION));
    profile_destroy(profile_create(trace, NULL, &everything, ROWS_BY_PROGRAM));
    call_tree_destroy(call_tree_create(trace, NULL, &part, RECURSION_FOLDED));
    call_graph_destroy(call_graph_create(trace, NULL, &everything));
    durations_destroy(durations_create(trace, NULL, &everything, (struct durations_options){0}));
    for (guint i = 0; i < trace->threads->len; i++)
        g_array_unref(walk_final_stack(trace, trace->threads->pdata[i]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    g_autoptr(Trace) trace = NULL;

    write_files(data, bytes);
    trace = trace_open((const char *[]){directory, NULL}, NULL);
    if (trace)
        analyse(trace);
    return 0;
}
