#include "synthetic.h"

#include "common/format/checksum.h"

#include <glib/gstdio.h>
#include <string.h>

#define STEM "0000000000000001-0000000000000001"

enum { START_NS = 1000000000, SHORT_NS_MAX = 2000 };

static void append_record(struct synthetic *thread, enum dwell_record_type type, const void *head,
                          size_t head_bytes, const GByteArray *body)
{
    struct dwell_record record = {DWELL_RECORD_MAGIC,
                                  type,
                                  (uint32_t)head_bytes,
                                  body->len,
                                  dwell_checksum(0, body->data, body->len),
                                  0};

    record.checksum = dwell_record_checksum(&record, head);
    g_byte_array_append(thread->file, (const void *)&record, sizeof record);
    g_byte_array_append(thread->file, head, (guint)head_bytes);
    g_byte_array_append(thread->file, body->data, body->len);
}

void synthetic_record(struct synthetic *thread, enum dwell_record_type type, const void *head,
                      size_t bytes)
{
    g_autoptr(GByteArray) nothing = g_byte_array_new();

    append_record(thread, type, head, bytes, nothing);
}

void synthetic_note(struct synthetic *thread, enum dwell_note note, uint64_t value, uint64_t when)
{
    struct dwell_slot slot = {dwell_note_what(note, value), when};

    g_array_append_val(thread->slots, slot);
}

void synthetic_batch(struct synthetic *thread, uint64_t function, struct dwell_batch batch)
{
    synthetic_note(thread, DWELL_NOTE_COUNTED, function,
                   dwell_slot_when(dwell_batch_pack(batch), 0));
}

/* The counter counts ticks. */
static void anchor(struct synthetic *thread)
{
    synthetic_note(thread, DWELL_NOTE_ANCHOR,
                   UINT64_C(1) << DWELL_SCALE_BITS << DWELL_SLOT_TIME_BITS |
                       (thread->now_ns / DWELL_TICK_NS & DWELL_SLOT_TIME_MASK),
                   thread->now_ns);
}

struct synthetic *synthetic_create(uint32_t cost_ps)
{
    return synthetic_create_run(cost_ps, 1);
}

struct synthetic *synthetic_create_run(uint32_t cost_ps, uint32_t run)
{
    struct synthetic *thread = g_new0(struct synthetic, 1);
    const struct {
        struct dwell_process facts;
        char strings[24];
    } process = {{.run = run,
                  .start_ns = START_NS,
                  .realtime_offset_ns = (run - 1) * INT64_C(1000000000),
                  .pid = 7,
                  .rank = -1},
                 "/made/up\0host\0machine\0"};

    thread->file = g_byte_array_set_size(g_byte_array_new(), sizeof(struct dwell_header));
    thread->slots = g_array_new(FALSE, FALSE, sizeof(struct dwell_slot));
    thread->chunk = (struct dwell_chunk_header){.thread = 1, .tid = 7, .cost.timed_ps = cost_ps};
    thread->now_ns = START_NS;
    synthetic_record(thread, DWELL_RECORD_PROCESS, &process, sizeof process);
    anchor(thread);
    return thread;
}

void synthetic_destroy(struct synthetic *thread)
{
    dwell_encoder_release(&thread->encoder);
    dwell_track_release(&thread->track);
    g_array_unref(thread->slots);
    g_byte_array_unref(thread->file);
    g_free(thread);
}

void synthetic_pass(struct synthetic *thread, uint64_t ns, uint64_t wait_ns)
{
    thread->now_ns += ns;
    if (ns < SHORT_NS_MAX)
        return;
    synthetic_note(thread, DWELL_NOTE_TIME, 0, thread->now_ns);
    synthetic_note(thread, DWELL_NOTE_WAITED, 0, wait_ns);
    anchor(thread);
}

void synthetic_event(struct synthetic *thread, uint64_t what, uintptr_t stack)
{
    struct dwell_slot slot = {what, dwell_slot_when(stack, thread->now_ns / DWELL_TICK_NS)};

    g_array_append_val(thread->slots, slot);
}

void synthetic_end_block(struct synthetic *thread)
{
    struct dwell_encoder *encoder = &thread->encoder;
    g_autoptr(GByteArray) body = g_byte_array_new();
    bool is_finished;

    synthetic_note(thread, DWELL_NOTE_TIME, 0, thread->now_ns);
    dwell_encoder_begin(encoder, &thread->track, thread->flags);
    dwell_encoder_add(encoder, &thread->chunk, (const void *)thread->slots->data,
                      thread->slots->len);
    is_finished = dwell_encoder_finish(encoder);
    g_assert_true(is_finished);
    for (size_t i = 0; i < DWELL_STREAM_COUNT; i++)
        g_byte_array_append(body, encoder->streams[i].data, (guint)encoder->streams[i].bytes);
    append_record(thread, DWELL_RECORD_BLOCK, &encoder->block, sizeof encoder->block, body);
    thread->chunk.number++;
    g_array_set_size(thread->slots, 0);
    anchor(thread);
}

void synthetic_next_thread(struct synthetic *thread)
{
    synthetic_end_block(thread);
    dwell_track_release(&thread->track);
    thread->track = (struct dwell_track){0};
    thread->chunk.number = 0;
    thread->chunk.thread++;
    thread->chunk.tid++;
}

void synthetic_finish(struct synthetic *thread)
{
    struct dwell_header header = {.magic = DWELL_PROCESS_MAGIC, .version = DWELL_FORMAT_VERSION};

    synthetic_end_block(thread);
    header.outcome = (struct dwell_outcome){
        .end_ns = thread->now_ns, .file_bytes = thread->file->len, .ending = DWELL_ENDING_EXIT};
    header.outcome_checksum = dwell_checksum(0, &header.outcome, sizeof header.outcome);
    memcpy(thread->file->data, &header, sizeof header);
}

static const char *const names[] = {DWELL_MARKER_NAME, STEM DWELL_PROCESS_SUFFIX,
                                    STEM DWELL_RINGS_SUFFIX};

void synthetic_write(const char *directory, const GByteArray *process, const GByteArray *rings)
{
    const GByteArray nothing = {0};
    const GByteArray *contents[] = {&nothing, process, rings};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(directory, names[i], NULL);
        g_autoptr(GError) error = NULL;

        g_unlink(path);
        if (contents[i])
            g_file_set_contents_full(path, (const char *)contents[i]->data, contents[i]->len,
                                     G_FILE_SET_CONTENTS_NONE, 0600, &error);
        g_assert_no_error(error);
    }
}

void synthetic_append(const char *directory, const GByteArray *process, uint32_t run)
{
    g_autofree char *path =
        g_strdup_printf("%s/%016x-%016x" DWELL_PROCESS_SUFFIX, directory, run, 1U);
    g_autoptr(GError) error = NULL;

    g_file_set_contents_full(path, (const char *)process->data, process->len,
                             G_FILE_SET_CONTENTS_NONE, 0600, &error);
    g_assert_no_error(error);
}

void synthetic_remove(const char *directory)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);

        g_unlink(path);
    }
    g_rmdir(directory);
}
