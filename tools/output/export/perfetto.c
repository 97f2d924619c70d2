/* Perfetto's protobuf format. Each thread is one sequence of packets with its own interned names.
 * Wall and CPU time are written as differences from the previous event. */
#include "analysis/locks/lock_timeline.h"
#include "output/export/labels.h"
#include "output/export/protobuf.h"
#include "output/export/timeline.h"
#include "output/export/tracks.h"
#include "output/locks_table.h"
#include "output/values.h"

/* Field numbers, each named after its message. */
enum { TRACE_PACKET = 1 };
enum {
    PACKET_CLOCK_SNAPSHOT = 6,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK = 60,
    PACKET_IS_FIRST = 87,
};
enum {
    EVENT_CATEGORY_IID = 3,
    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_IID = 10,
    EVENT_COUNTER_VALUE = 12,
    EVENT_CATEGORY = 22,
    EVENT_NAME = 23,
    EVENT_SOURCE_IID = 34,
    EVENT_FLOW = 47,
    EVENT_ENDING_FLOW = 48,
};
enum {
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8
};
enum { PROCESS_PID = 1, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID = 2, THREAD_NAME = 5 };
enum { COUNTER_TYPE = 1, COUNTER_IS_INCREMENTAL = 5 };
enum { DEFAULTS_EVENT = 11, DEFAULTS_CLOCK = 58 };
enum { EVENT_DEFAULTS_TRACK = 11, EVENT_DEFAULTS_COUNTER_TRACK = 31 };
enum { INTERNED_CATEGORY = 1, INTERNED_NAME = 2, INTERNED_SOURCE = 4 };
enum { ENTRY_IID = 1, ENTRY_TEXT = 2, SOURCE_LINE = 4 };
enum { ANNOTATION_TEXT = 6, ANNOTATION_NAME = 10 };
enum { SNAPSHOT_CLOCK = 1 };
enum { CLOCK_FIELD_ID = 1, CLOCK_FIELD_TIME = 2, CLOCK_FIELD_IS_INCREMENTAL = 3 };

/* Values. */
enum { STATE_CLEARED = 1, STATE_NEEDED = 2 };
enum { TYPE_BEGIN = 1, TYPE_END = 2, TYPE_INSTANT = 3 };
enum { TRACE_CLOCK = 6, SEQUENCE_CLOCK = 64 };
enum { COUNTER_THREAD_TIME = 1 };

enum track_kind { KIND_PROCESS = 1, KIND_THREAD, KIND_CPU_TIME, KIND_LOCKS, TRACK_KINDS };

/* The interning ids (iids) of a function. Its name and its source location have the same iid, and
 * the iid of its category is its kind plus 1. */
struct interned {
    uint32_t sequence; /* The sequence in which the ids below are valid. */
    uint32_t iid, category_iid;
    bool has_source;
};

struct perfetto {
    struct export_job *job;
    struct tracks *tracks;
    GString *bytes;
    GArray *interned; /* struct interned, by function */

    /* Of the current thread: */
    uint32_t sequence, last_iid;
    uint32_t categories; /* A bit for each function kind whose category is interned. */
    struct instant latest;
    bool has_cpu_time;
};

static uint64_t track_uuid(enum track_kind kind, guint index)
{
    return (uint64_t)index * TRACK_KINDS + kind;
}

static size_t open_packet(struct perfetto *perfetto)
{
    size_t packet = protobuf_open(perfetto->bytes, TRACE_PACKET);

    protobuf_number(perfetto->bytes, PACKET_SEQUENCE, perfetto->sequence);
    return packet;
}

static void add_clock(GString *bytes, unsigned id)
{
    size_t clock = protobuf_open(bytes, SNAPSHOT_CLOCK);

    protobuf_number(bytes, CLOCK_FIELD_ID, id);
    protobuf_number(bytes, CLOCK_FIELD_TIME, 0);
    protobuf_number(bytes, CLOCK_FIELD_IS_INCREMENTAL, id == SEQUENCE_CLOCK);
    protobuf_close(bytes, clock);
}

static void start_sequence(struct perfetto *perfetto, const struct thread *thread,
                           enum track_kind kind)
{
    GString *bytes = perfetto->bytes;
    size_t packet = open_packet(perfetto);
    size_t defaults = protobuf_open(bytes, PACKET_DEFAULTS);
    size_t event_defaults = protobuf_open(bytes, DEFAULTS_EVENT);

    protobuf_number(bytes, EVENT_DEFAULTS_TRACK, track_uuid(kind, thread->index));
    if (perfetto->has_cpu_time)
        protobuf_number(bytes, EVENT_DEFAULTS_COUNTER_TRACK,
                        track_uuid(KIND_CPU_TIME, thread->index));
    protobuf_close(bytes, event_defaults);
    protobuf_number(bytes, DEFAULTS_CLOCK, SEQUENCE_CLOCK);
    protobuf_close(bytes, defaults);

    size_t snapshot = protobuf_open(bytes, PACKET_CLOCK_SNAPSHOT);
    add_clock(bytes, TRACE_CLOCK);
    add_clock(bytes, SEQUENCE_CLOCK);
    protobuf_close(bytes, snapshot);
    protobuf_number(bytes, PACKET_FLAGS, STATE_CLEARED);
    protobuf_number(bytes, PACKET_IS_FIRST, true);
    protobuf_close(bytes, packet);
}

static void describe_track(struct perfetto *perfetto, const struct thread *thread,
                           enum track_kind kind)
{
    struct track *process = &perfetto->tracks->processes[thread->process->index];
    struct track *own = &perfetto->tracks->threads[thread->index];
    GString *bytes = perfetto->bytes;
    size_t packet = open_packet(perfetto);
    size_t track = protobuf_open(bytes, PACKET_TRACK);
    size_t details;

    protobuf_number(
        bytes, TRACK_UUID,
        track_uuid(kind, kind == KIND_PROCESS ? thread->process->index : thread->index));
    if (kind == KIND_PROCESS) {
        details = protobuf_open(bytes, TRACK_PROCESS);
        protobuf_number(bytes, PROCESS_PID, process->id);
        protobuf_text(bytes, PROCESS_NAME, process->name);
        process->is_described = true;
    } else if (kind == KIND_THREAD) {
        details = protobuf_open(bytes, TRACK_THREAD);
        protobuf_number(bytes, THREAD_PID, process->id);
        protobuf_number(bytes, THREAD_TID, own->id);
        protobuf_text(bytes, THREAD_NAME, own->name);
        own->is_described = true;
    } else if (kind == KIND_LOCKS) {
        protobuf_number(bytes, TRACK_PARENT, track_uuid(KIND_THREAD, thread->index));
        details = protobuf_open(bytes, TRACK_NAME);
        bytes_add_text(bytes, "locks");
    } else {
        protobuf_number(bytes, TRACK_PARENT, track_uuid(KIND_THREAD, thread->index));
        details = protobuf_open(bytes, TRACK_COUNTER);
        protobuf_number(bytes, COUNTER_TYPE, COUNTER_THREAD_TIME);
        protobuf_number(bytes, COUNTER_IS_INCREMENTAL, true);
    }
    protobuf_close(bytes, details);
    protobuf_close(bytes, track);
    protobuf_close(bytes, packet);
}

/* Begins a sequence whose events go on the thread's track of this kind. */
static void begin_track(struct perfetto *perfetto, const struct thread *thread,
                        enum track_kind kind)
{
    perfetto->sequence++;
    perfetto->last_iid = perfetto->categories = 0;
    perfetto->latest = (struct instant){0};
    perfetto->has_cpu_time = kind == KIND_THREAD && thread->process->facts.clock < DWELL_CLOCK_WALL;
    start_sequence(perfetto, thread, kind);
    if (!perfetto->tracks->processes[thread->process->index].is_described)
        describe_track(perfetto, thread, KIND_PROCESS);
    if (!perfetto->tracks->threads[thread->index].is_described)
        describe_track(perfetto, thread, KIND_THREAD);
    if (perfetto->has_cpu_time)
        describe_track(perfetto, thread, KIND_CPU_TIME);
    if (kind == KIND_LOCKS)
        describe_track(perfetto, thread, KIND_LOCKS);
}

static void begin_thread(void *state, const struct thread *thread)
{
    begin_track(state, thread, KIND_THREAD);
}

static void add_entry(GString *bytes, unsigned table, uint32_t iid, const char *text, int line)
{
    size_t entry = protobuf_open(bytes, table);

    protobuf_number(bytes, ENTRY_IID, iid);
    protobuf_text(bytes, ENTRY_TEXT, text);
    if (line > 0)
        protobuf_number(bytes, SOURCE_LINE, line);
    protobuf_close(bytes, entry);
}

/* Interns a function in the current sequence, by adding its strings to the open packet. */
static struct interned intern(struct perfetto *perfetto, uint32_t id)
{
    struct trace *trace = perfetto->job->trace;
    const struct function *function = trace_function(trace, id);
    struct source_line source = function_source(trace, function);
    g_autofree char *label = label_create(trace, function);
    struct interned interned = {perfetto->sequence, ++perfetto->last_iid, function->kind + 1,
                                source.file != NULL};
    GString *bytes = perfetto->bytes;
    size_t data = protobuf_open(bytes, PACKET_INTERNED);

    if (!(perfetto->categories & 1U << function->kind))
        add_entry(bytes, INTERNED_CATEGORY, interned.category_iid, timeline_category(function), 0);
    perfetto->categories |= 1U << function->kind;
    add_entry(bytes, INTERNED_NAME, interned.iid, label, 0);
    if (interned.has_source)
        add_entry(bytes, INTERNED_SOURCE, interned.iid, source.file, source.line);
    protobuf_close(bytes, data);
    return interned;
}

static size_t open_event(struct perfetto *perfetto, unsigned type, struct instant when)
{
    GString *bytes = perfetto->bytes;

    protobuf_number(bytes, PACKET_TIMESTAMP, when.wall_ns - perfetto->latest.wall_ns);
    protobuf_number(bytes, PACKET_FLAGS, STATE_NEEDED);

    size_t event = protobuf_open(bytes, PACKET_EVENT);
    protobuf_number(bytes, EVENT_TYPE, type);
    if (perfetto->has_cpu_time)
        protobuf_number(bytes, EVENT_COUNTER_VALUE, when.cpu_ns - perfetto->latest.cpu_ns);
    perfetto->latest = when;
    return event;
}

static void close_event(struct perfetto *perfetto, size_t event, size_t packet)
{
    protobuf_close(perfetto->bytes, event);
    protobuf_close(perfetto->bytes, packet);
    bytes_flush_batch(perfetto->bytes, perfetto->job->stream);
}

static void begin_slice(void *state, uint32_t function, struct instant when)
{
    struct perfetto *perfetto = state;
    size_t packet = open_packet(perfetto);

    if (function >= perfetto->interned->len)
        g_array_set_size(perfetto->interned, function + 1);

    struct interned *interned = &g_array_index(perfetto->interned, struct interned, function);
    if (interned->sequence != perfetto->sequence)
        *interned = intern(perfetto, function);

    size_t event = open_event(perfetto, TYPE_BEGIN, when);
    protobuf_number(perfetto->bytes, EVENT_CATEGORY_IID, interned->category_iid);
    protobuf_number(perfetto->bytes, EVENT_NAME_IID, interned->iid);
    if (interned->has_source)
        protobuf_number(perfetto->bytes, EVENT_SOURCE_IID, interned->iid);
    close_event(perfetto, event, packet);
}

static void annotate(GString *bytes, const char *name, const char *text)
{
    size_t annotation = protobuf_open(bytes, EVENT_ANNOTATION);

    protobuf_text(bytes, ANNOTATION_NAME, name);
    protobuf_text(bytes, ANNOTATION_TEXT, text);
    protobuf_close(bytes, annotation);
}

/* Viewers add the annotations of a slice's end to the slice. */
static void annotate_values(GString *bytes, struct values values)
{
    for (struct value value; values_next(&values, &value);) {
        g_autofree char *name = text_printable(value.variable->name);
        g_autoptr(GString) text = g_string_new(NULL);

        value_append_text(text, &value);
        annotate(bytes, name, text->str);
    }
}

/* NULL for a plain return. */
static const char *describe_ending(uint32_t flags)
{
    if (flags & CALL_SUSPENDED)
        return "suspended";
    if (flags & CALL_ABANDONED)
        return "abandoned";
    if (flags & CALL_UNFINISHED)
        return "unfinished";
    return flags & CALL_ENDED ? NULL : "cut";
}

static void end_slice(void *state, G_GNUC_UNUSED uint32_t function, struct instant when,
                      uint32_t flags, struct values values)
{
    struct perfetto *perfetto = state;
    const char *ending = describe_ending(flags);
    size_t packet = open_packet(perfetto);
    size_t event = open_event(perfetto, TYPE_END, when);

    if (ending)
        annotate(perfetto->bytes, "ending", ending);
    annotate_values(perfetto->bytes, values);
    close_event(perfetto, event, packet);
}

static void write_mark(void *state, const char *text, struct instant when)
{
    struct perfetto *perfetto = state;
    size_t packet = open_packet(perfetto);
    size_t event = open_event(perfetto, TYPE_INSTANT, when);

    protobuf_text(perfetto->bytes, EVENT_CATEGORY, "mark");
    protobuf_text(perfetto->bytes, EVENT_NAME, text);
    close_event(perfetto, event, packet);
}

static void write_lock_point(struct perfetto *perfetto, const struct lock_point *point)
{
    static const struct {
        unsigned type, flow_field;
        const char *of_lock, *of_condition;
    } kinds[] = {
        [POINT_BEGIN] = {TYPE_BEGIN, 0, "wait for", "wait on"},
        [POINT_RELEASE] = {TYPE_INSTANT, EVENT_FLOW, "release", "signal"},
        [POINT_WAKE] = {TYPE_INSTANT, EVENT_ENDING_FLOW, "acquire", "wake from"},
        [POINT_END] = {.type = TYPE_END},
    };
    const struct lock_wait *wait = point->wait;
    bool is_condition = wait->kind == LOCK_CONDITION;
    uint32_t function = point->kind == POINT_RELEASE ? wait->ended_by->function : wait->function;
    struct trace *trace = perfetto->job->trace;
    size_t packet = open_packet(perfetto);
    size_t event =
        open_event(perfetto, kinds[point->kind].type, (struct instant){point->when_ns, 0});

    if (point->kind != POINT_END) {
        g_autofree char *lock = lock_row_name(trace, wait->row);
        g_autofree char *name = g_strjoin(
            " ", is_condition ? kinds[point->kind].of_condition : kinds[point->kind].of_lock, lock,
            NULL);

        protobuf_text(perfetto->bytes, EVENT_CATEGORY, is_condition ? "condition" : "lock");
        protobuf_text(perfetto->bytes, EVENT_NAME, name);
        if (function != FUNCTION_ROOT)
            annotate(perfetto->bytes, "function", lock_function_name(trace, function));
    }
    if (kinds[point->kind].flow_field)
        protobuf_fixed64(perfetto->bytes, kinds[point->kind].flow_field, point->arrow);
    close_event(perfetto, event, packet);
}

/* Waits have a track of their own, since they are timed apart from calls and need not nest in them.
 */
static void write_locks(struct perfetto *perfetto)
{
    struct export_job *job = perfetto->job;
    g_autoptr(Locks) locks = locks_create(job->trace, job->query);
    struct lock_timeline timeline =
        lock_timeline_create(locks, job->query, job->min_duration_ns, (guint)job->limit);
    g_autoptr(GArray) points = timeline.points;

    for (guint i = 0; i < points->len; i++) {
        const struct lock_point *point = &g_array_index(points, struct lock_point, i);

        if (i == 0 || point->thread != point[-1].thread)
            begin_track(perfetto, point->thread, KIND_LOCKS);
        write_lock_point(perfetto, point);
    }
    job->is_empty &= points->len == 0;
    if (timeline.too_short > 0)
        text_list_add(job->notes,
                      "left out %s waits for locks and conditions, those shorter than %s",
                      text_count(timeline.too_short).text, text_duration(timeline.least_ns).text);
}

static bool has_failed(void *state)
{
    return ferror(((struct perfetto *)state)->job->stream);
}

void export_perfetto(struct export_job *job)
{
    static const struct slice_consumer consumer = {begin_thread, begin_slice, end_slice, write_mark,
                                                   has_failed};
    g_autoptr(Tracks) tracks = tracks_create(job->trace);
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GArray) interned = g_array_new(false, true, sizeof(struct interned));
    struct perfetto perfetto = {.job = job, .tracks = tracks, .bytes = bytes, .interned = interned};

    timeline_write(job, PERFETTO_DEPTH_MAX, &consumer, &perfetto);
    if (job->trace->features & DWELL_FEATURE_LOCKS)
        write_locks(&perfetto);
    bytes_flush(bytes, job->stream);
}
