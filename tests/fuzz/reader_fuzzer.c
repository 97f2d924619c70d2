/* Feeds the reader a process file and a rings file. An input is the first, a separator, and the
 * starts of the chunks of the second, also separated. A snapshot's note may end it. */
#include "analysis/calls/by_value.h"
#include "analysis/calls/explanation.h"
#include "analysis/locks/lock_timeline.h"
#include "analysis/paths/call_graph.h"
#include "analysis/paths/call_tree.h"
#include "analysis/profile.h"
#include "analysis/sequence/replay.h"
#include "common/format/checksum.h"
#include "output/text.h"
#include "output/values.h"
#include "synthetic.h"
#include "trace/open.h"
#include "trace/snapshots.h"
#include "trace/thread_entry.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SEPARATOR "<chunk>"
#define SNAPSHOT_SEPARATOR "<snapshot>"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

enum { CHUNKS_MAX = 3, FUNCTION = 0x100000, STACK = 0x7000000 };

static char *directory, *snapshot_path;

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

static struct synthetic *begin_seed(void)
{
    const struct {
        struct dwell_module record;
        char path[8];
    } module = {{.start = FUNCTION, .end = FUNCTION + 32, .flags = DWELL_MODULE_MAIN}, "made/up"};
    struct synthetic *thread = synthetic_create(9000);

    synthetic_record(thread, DWELL_RECORD_MODULE, &module, sizeof module);
    return thread;
}

static void write_seed(const char *corpus, uint32_t flags, bool has_samples)
{
    const struct {
        struct dwell_patch record;
        struct dwell_patch_exception exception;
    } patch = {{.module_start = FUNCTION, .functions = 2, .patched = 2, .exception_count = 1},
               {16, DWELL_PATCH_READS_RETURN_ADDRESS}};
    struct synthetic *thread = begin_seed();
    g_autofree char *path = g_strdup_printf("%s/seed-%u-%d", corpus, flags, has_samples);

    thread->flags = flags;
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

/* A variable of each type up to a C string. The last is the return value. */
enum { VARIABLES = DWELL_VALUE_C_STRING + 1, RETURNED = VARIABLES - 1 };

static void add_variables(struct synthetic *thread)
{
    for (uint32_t i = 0; i < VARIABLES; i++) {
        struct {
            struct dwell_variable facts;
            char strings[16];
        } head = {{FUNCTION, .number = i, .type = i, .bits = 32, .is_return = i == RETURNED},
                  "a\0-1=NO 2=TWO"};

        head.strings[0] += (char)i;
        synthetic_record(thread, DWELL_RECORD_VARIABLE, &head, sizeof head);
    }
}

static void add_value(struct synthetic *thread, struct dwell_value_note note)
{
    synthetic_note(thread, DWELL_NOTE_VALUE, note.number,
                   dwell_slot_when(dwell_value_note_pack(note), 0));
    if (note.form >= DWELL_FORM_TEXT)
        synthetic_note(thread, DWELL_NOTE_BYTES, 0, 0x22ff001b41);
}

/* Each call waits for another cause. Blocks end between a call and its values. */
static void add_calls_with_values(struct synthetic *thread)
{
    for (uint32_t call = 0; call <= DWELL_WAIT_UNSETTLED; call++) {
        for (uint32_t i = 0; i < RETURNED; i++)
            add_value(thread, (struct dwell_value_note){call / 3 + 1, i, DWELL_FORM_NUMBER});
        if (call == 1)
            synthetic_end_block(thread);
        synthetic_event(thread, dwell_call_what(DWELL_SLOT_ENTER, FUNCTION, 1), STACK);
        synthetic_note(thread, DWELL_NOTE_TIME, 0, thread->now_ns + 9000);
        synthetic_note(thread, DWELL_NOTE_WAITED, 2000 << DWELL_WAIT_CAUSE_BITS | call, 6000);
        synthetic_pass(thread, 10000, 0);
        synthetic_event(thread, dwell_call_what(DWELL_SLOT_EXIT, FUNCTION, 1), STACK);
        if (call == 1)
            synthetic_end_block(thread);
        add_value(thread, (struct dwell_value_note){5, RETURNED, call});
    }
}

/* One thread plays both the waiter and the holder. */
static void add_locks(struct synthetic *thread)
{
    enum { MUTEX = FUNCTION + 24, RWLOCK = STACK, CONDITION = STACK + 64 };
    static const uint32_t events[][2] = {
        {DWELL_LOCK_WAIT_MUTEX, MUTEX},    {DWELL_LOCK_RELEASED, MUTEX},
        {DWELL_LOCK_RELEASED, MUTEX},      {DWELL_LOCK_ACQUIRED, MUTEX},
        {DWELL_LOCK_SETTLED, MUTEX},       {DWELL_LOCK_WAIT_CONDITION, CONDITION},
        {DWELL_LOCK_SIGNALLED, CONDITION}, {DWELL_LOCK_RELEASED, MUTEX},
        {DWELL_LOCK_ACQUIRED, MUTEX},      {DWELL_LOCK_WAIT_RWLOCK, RWLOCK},
        {DWELL_LOCK_TIMED_OUT, RWLOCK},    {DWELL_LOCK_WAIT_RWLOCK, RWLOCK}};

    synthetic_event(thread, dwell_call_what(DWELL_SLOT_ENTER, FUNCTION + 16, 1), STACK);
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        synthetic_event(thread, dwell_note_what(DWELL_NOTE_LOCK, events[i][1]),
                        dwell_lock_pack(events[i][0], (int32_t)i % 3));
        synthetic_note(thread, DWELL_NOTE_LOCK_SITE, FUNCTION + 1 + i % 2 * 16, thread->now_ns);
        synthetic_pass(thread, 60000, 0);
    }
}

/* A snapshot, with values, split waits and locks. No checksum holds its headers as they are. */
static void write_snapshot_seed(const char *corpus)
{
    struct synthetic *thread = begin_seed();
    struct dwell_snapshot note = {
        .run = 1,
        .call = {thread->now_ns, thread->now_ns + 10000, 9000, FUNCTION, .tid = 7},
        .stem = "0000000000000001",
        .rule = "*>1us"};
    g_autofree char *path = g_strdup_printf("%s/seed-snapshot", corpus);

    add_variables(thread);
    add_calls_with_values(thread);
    add_locks(thread);
    synthetic_finish(thread);

    struct dwell_header *header = (void *)thread->file->data;
    struct dwell_process *facts = (void *)((struct dwell_record *)(header + 1) + 1);

    header->outcome.ending = DWELL_ENDING_SNAPSHOT;
    facts->features = DWELL_FEATURE_LOCKS | DWELL_FEATURE_RUN_DELAY;
    g_byte_array_append(thread->file, (const void *)SNAPSHOT_SEPARATOR, strlen(SNAPSHOT_SEPARATOR));
    g_byte_array_append(thread->file, (const void *)&note, sizeof note);
    g_file_set_contents(path, (const char *)thread->file->data, thread->file->len, NULL);
    synthetic_destroy(thread);
}

static void remove_directory(void)
{
    unlink(snapshot_path);
    synthetic_remove(directory);
}

/* The last argument is the corpus. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    write_seed((*argv)[*argc - 1], 0, false);
    write_seed((*argv)[*argc - 1], 0, true);
    write_seed((*argv)[*argc - 1],
               DWELL_BLOCK_SITES | DWELL_BLOCK_ESTIMATES | DWELL_BLOCK_DISCOUNTS, false);
    write_snapshot_seed((*argv)[*argc - 1]);
    directory = g_dir_make_tmp("dwell-fuzz-XXXXXX", NULL);
    snapshot_path = g_build_filename(directory, DWELL_SNAPSHOT_NAME, NULL);
    return atexit(remove_directory);
}

/* Returns how many bytes come before the note. */
static size_t write_snapshot_note(const uint8_t *data, size_t bytes)
{
    const char *mark = memmem(data, bytes, SNAPSHOT_SEPARATOR, strlen(SNAPSHOT_SEPARATOR));

    unlink(snapshot_path);
    if (!mark)
        return bytes;

    const char *note = mark + strlen(SNAPSHOT_SEPARATOR);

    g_file_set_contents_full(snapshot_path, note, (const char *)data + bytes - note,
                             G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    return (size_t)(mark - (const char *)data);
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

static void explain_calls(struct trace *trace, const struct query *query)
{
    g_autoptr(CallStatistics) statistics =
        call_statistics_create(trace, query, "*", (struct durations_options){.slowest = 1});

    for (guint i = 0; i < statistics->functions->len; i++) {
        const GArray *slowest =
            durations_of(statistics->ranked, g_array_index(statistics->functions, uint32_t, i))
                ->slowest;

        if (slowest && slowest->len > 0)
            g_array_unref(explanation_create(statistics, (const void *)slowest->data));
    }
}

static bool format_values(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const struct thread *thread,
                          const struct replay_line *line)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (line) {
        values_append_text(text, line->values);
        g_assert_true(text_is_printable(text->str));
        json_object_put(values_json(line->values));
    }
    return true;
}

static void analyse_values(struct trace *trace, const struct query *query)
{
    g_autoptr(ValueGroups) groups = value_groups_create(trace, query, "*", "a", false);

    for (uint32_t rank = 0; rank < groups->count; rank++) {
        struct value_row row = value_groups_row(groups, rank);

        durations_percentile_ns(&row.durations, 0.5);
    }
    replay_trace(trace, query, &(struct replay_options){.folds = true}, format_values, NULL);
    g_ptr_array_unref(variables_explain_missing(trace));
}

static void analyse_locks(struct trace *trace, const struct query *query)
{
    g_autoptr(Locks) locks = locks_create(trace, query);

    g_array_unref(lock_timeline_create(locks, query, -1, 8).points);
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
    explain_calls(trace, &everything);
    if (trace->has_values)
        analyse_values(trace, &everything);
    if (trace->features & DWELL_FEATURE_LOCKS)
        analyse_locks(trace, &(struct query){.range.start_ns = trace->span.end_ns / 8});
    for (guint i = 0; i < trace->snapshots->len; i++) {
        const struct snapshot *snapshot = trace->snapshots->pdata[i];

        if (snapshot->process)
            snapshot_function_name(trace, snapshot);
    }
    trace_find_thread_entries(trace);
    for (guint i = 0; i < trace->threads->len; i++)
        g_array_unref(walk_final_stack(trace, trace->threads->pdata[i]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    g_autoptr(Trace) trace = NULL;

    write_files(data, write_snapshot_note(data, bytes));
    trace = trace_open((const char *[]){directory, NULL}, NULL);
    if (trace)
        analyse(trace);
    return 0;
}
