#include "store/store.h"

#include "common/format/checksum.h"
#include "common/format/shared_memory.h"
#include "os/credentials.h"
#include "process/mode.h"
#include "process/settings.h"
#include "store/directory.h"
#include "store/exit_notes.h"
#include "store/header.h"
#include "store/identity.h"
#include "store/saved_calls.h"
#include "store/segments.h"

#include <string.h>

enum { HEAD_BYTES_MAX = 2 * PATH_MAX };

static PER_PROCESS struct store {
    char stem[DWELL_STEM_BYTES + 1];
    char path[PATH_MAX]; /* Of the process file; empty until that is made. */
    struct os_lock lock; /* Held by a drain thread to append, or to save the header. */
    int directory, file;
    struct dwell_buffer preface; /* The record that begins a segment. */
} store;

static INHERITED bool has_started;

bool store_has_started(void)
{
    return has_started;
}

const char *store_stem(void)
{
    return store.stem;
}

const char *store_process_path(void)
{
    return store.path;
}

int store_directory(void)
{
    return store.directory;
}

static void add_run_name(struct text *path, const char *suffix)
{
    text_add_hex(path, identity_get()->facts.run, 16);
    text_add(path, suffix);
}

void store_add_shared_run_path(struct text *path, const char *suffix)
{
    text_add(path, DWELL_SHARED_DIRECTORY "/" DWELL_SHARED_PREFIX);
    add_run_name(path, suffix);
}

/* Fills in the struct dwell_record at the start of `record`, and returns the size of the whole. */
static size_t fill_record_fields(void *record, enum dwell_record_type type, size_t head_bytes,
                                 size_t body_bytes)
{
    struct dwell_record *fields = record;
    const char *head = (const char *)(fields + 1);

    *fields = (struct dwell_record){DWELL_RECORD_MAGIC,
                                    type,
                                    (uint32_t)head_bytes,
                                    (uint32_t)body_bytes,
                                    dwell_checksum(0, head + head_bytes, body_bytes),
                                    0};
    fields->checksum = dwell_record_checksum(fields, head);
    return sizeof *fields + head_bytes + body_bytes;
}

/* If the write fails, the file is left as it was. */
static int append(int fd, uint64_t *file_bytes, const void *data, size_t bytes)
{
    int status = os_check_room(fd, bytes, *file_bytes + bytes);

    if (status == 0)
        status = os_write_at(fd, data, bytes, *file_bytes);
    if (status == 0)
        *file_bytes += bytes;
    else
        os_truncate(fd, *file_bytes);
    return status;
}

static int write_beginning(int fd, bool is_listed)
{
    static INHERITED struct {
        struct dwell_header header;
        struct dwell_record record;
        struct dwell_process facts;
        char rest[HEAD_BYTES_MAX];
    } start;
    struct {
        struct dwell_record record;
        struct dwell_instance instance;
    } second;
    const struct identity *identity = identity_get();
    struct dwell_header *header = header_copy();
    struct stat file = {0};

    *header = (struct dwell_header){.magic = DWELL_PROCESS_MAGIC, .version = DWELL_FORMAT_VERSION};
    header->outcome.paused_since_ns = pause_is_on() ? identity->facts.start_ns : 0;
    start.header = *header;
    start.facts = identity->facts;
    start.facts.features |= is_listed ? DWELL_FEATURE_LISTED : 0;
    memcpy(start.rest, identity->strings, identity->string_bytes);
    fill_record_fields(&start.record, DWELL_RECORD_PROCESS,
                       sizeof start.facts + identity->string_bytes, 0);
    os_stat_open(fd, &file);
    second.instance = (struct dwell_instance){identity->boot, file.st_ino};
    fill_record_fields(&second, DWELL_RECORD_INSTANCE, sizeof second.instance, 0);
    memcpy(start.rest + identity->string_bytes, &second, sizeof second);
    return append(fd, &header->outcome.file_bytes, &start,
                  offsetof(__typeof__(start), rest) + identity->string_bytes + sizeof second);
}

/* Adds this process to the run's list, so that a reader can tell when a process file is missing. */
static bool add_to_list(struct text *folder)
{
    size_t folder_length = folder->length;
    TEXT(line, DWELL_STEM_BYTES + 2);
    struct stat file = {0};
    bool is_added;
    int fd;

    text_add_all(&line, store.stem, "\n", NULL);
    add_run_name(folder, DWELL_LIST_SUFFIX);
    fd = os_open(AT_FDCWD, folder->start, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW);
    is_added = fd >= 0 && os_stat_open(fd, &file) == 0 &&
               os_check_room(fd, line.length, (uint64_t)file.st_size + line.length) == 0 &&
               os_write(fd, line.start, line.length) == (long)line.length;
    os_close(fd);
    folder->length = folder_length;
    return is_added;
}

/* Returns the file's descriptor. It never has two open at once, since the program may have only one
 * to spare. */
static int create_process_file(void)
{
    struct text stem = text_over(store.stem, sizeof store.stem);
    TEXT(path, PATH_MAX);
    bool is_listed;
    int fd, status;

    identity_add_name(&stem, os_random(), "");
    directory_add_own_folder(&path);
    is_listed = add_to_list(&path);
    text_add_all(&path, store.stem, DWELL_PROCESS_SUFFIX, NULL);
    fd = os_open(AT_FDCWD, path.start, O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0)
        return fd;
    /* The lock shows readers that the process is alive. On most file systems, the header's mapping
     * holds the lock after the descriptor is closed. */
    os_lock_for_reading(fd);
    status = write_beginning(fd, is_listed);
    if (status < 0) {
        os_close(fd);
        os_unlink(AT_FDCWD, path.start);
        return status;
    }
    header_map(fd);
    memcpy(store.path, path.start, path.length + 1);
    return fd;
}

int store_open(void)
{
    store.file = -1;
    store.directory = directory_open();
    if (store.directory < 0)
        return store.directory;
    store.file = *store.path ? os_open(AT_FDCWD, store.path, O_RDWR) : create_process_file();
    if (store.file < 0)
        return store.file;
    os_lock_for_reading(store.file);
    header_set_descriptor(store.file);
    exit_notes_expect(store.directory);
    return 0;
}

void store_close(void)
{
    segments_close();
    exit_notes_withdraw(store.directory);
    header_set_descriptor(-1);
    os_close(store.file);
    os_close(store.directory);
}

int store_start(void)
{
    int status = directory_prepare();
    int fd = status < 0 ? status : create_process_file();

    os_close(fd);
    has_started = fd >= 0;
    return MIN(fd, 0);
}

bool store_mark_run_lost(void)
{
    static INHERITED char storage[PATH_MAX];
    struct text path = text_over(storage, sizeof storage);
    int status = -ENOENT;

    if (directory_has_marker(&path)) {
        add_run_name(&path, DWELL_LOST_SUFFIX);
        status = os_make_empty_file(path.start);
    }
    /* Otherwise the mark goes to shared memory. The first process of a run needs no mark if it
     * could not even start, since it tells its descendants through the environment. */
    if (status < 0 && status != -EEXIST && (has_started || !identity_get()->began_run) &&
        identity_get()->facts.run) {
        path.length = 0;
        store_add_shared_run_path(&path, DWELL_LOST_SUFFIX);
        status = os_make_empty_file(path.start);
    }
    return status != -EEXIST;
}

void store_copy_shared_loss(void)
{
    TEXT(path, STORE_RUN_PATH_BYTES);
    uid_t user = os_user();
    struct stat note = {0};

    store_add_shared_run_path(&path, DWELL_LOST_SUFFIX);
    if (os_stat_link(path.start, &note) < 0 || !dwell_trusts_note(user, note.st_uid))
        return;
    path.length = 0;
    add_run_name(&path, DWELL_LOST_SUFFIX);
    os_close(os_open(store.directory, path.start, O_WRONLY | O_CREAT | O_EXCL));
}

void store_save_header(void)
{
    os_lock(&store.lock);
    header_save();
    os_unlock(&store.lock);
}

void store_set_rings_in_use(uint32_t places)
{
    os_lock(&store.lock);
    header_copy()->rings_in_use = places;
    header_save();
    os_unlock(&store.lock);
}

void store_heartbeat(void)
{
    os_lock(&store.lock);
    header_copy()->outcome.end_ns = os_now_ns();
    header_save();
    os_unlock(&store.lock);
}

void store_hold_blocks(uint64_t from_ns)
{
    os_lock(&store.lock);
    segments_hold(store.directory, store.stem, from_ns);
    os_unlock(&store.lock);
}

bool store_holds_nearly_all_it_may(void)
{
    bool is_nearly_full;

    os_lock(&store.lock);
    is_nearly_full = segments_hold_is_nearly_full();
    os_unlock(&store.lock);
    return is_nearly_full;
}

void store_admit_user(uint32_t uid, bool owns_process_file)
{
    if (has_started && directory_admit_user(uid) && owns_process_file)
        os_set_owner(AT_FDCWD, store.path, uid);
}

void store_follow_user(uint32_t uid)
{
    int directory = directory_open_for_user(store.directory, uid);

    if (directory >= 0) {
        segments_move(store.directory, store.stem, directory, uid);
        exit_notes_withdraw(store.directory);
        os_close(store.directory);
        store.directory = directory;
        exit_notes_expect(directory);
    }
}

int store_append(enum dwell_record_type type, const void *head, size_t bytes, const char *text)
{
    struct {
        struct dwell_record fields;
        char head[HEAD_BYTES_MAX];
    } record;
    struct text all = text_over(record.head, sizeof record.head);
    int status;

    text_add_bytes(&all, head, bytes);
    text_add(&all, text ? text : "");
    bytes = fill_record_fields(&record, type, all.length + (text != NULL), 0);
    os_lock(&store.lock);
    status = append(store.file, &header_copy()->outcome.file_bytes, &record, bytes);
    os_unlock(&store.lock);
    return status;
}

static int write_preface(struct segment *segment)
{
    struct dwell_buffer *record = &store.preface;
    int status;

    record->bytes = 0;
    if (!dwell_buffer_extend(record, sizeof(struct dwell_record)) || !saved_calls_pack(record))
        return -ENOMEM;
    fill_record_fields(record->data, DWELL_RECORD_EARLIER_CALLS, 0,
                       record->bytes - sizeof(struct dwell_record));
    status = append(segment->fd, &segment->bytes, record->data, record->bytes);
    segment->preface_bytes = segment->bytes;
    return status;
}

/* A new segment has its preface before any is deleted, so a kill loses no counts. */
static int append_to_segment(const void *record, size_t bytes, uint64_t end_ns)
{
    struct segment *segment;
    int status = segments_choose(store.directory, store.stem, bytes, &segment);

    if (status == 0 && segment->bytes == 0 && saved_calls_exist())
        status = write_preface(segment);
    if (status < 0)
        return status;
    segments_make_room(store.directory, store.stem, bytes);
    status = append(segment->fd, &segment->bytes, record, bytes);
    segments_note_block(end_ns);
    return status;
}

int store_append_block(void *record, size_t body_bytes, const struct dwell_origin *origins,
                       const uint64_t *calls)
{
    const struct dwell_block *block = (const void *)((struct dwell_record *)record + 1);
    size_t bytes = fill_record_fields(record, DWELL_RECORD_BLOCK, sizeof *block, body_bytes);
    int status;

    os_lock(&store.lock);
    status = settings.keep_last_bytes
                 ? append_to_segment(record, bytes, block->end_ns)
                 : append(store.file, &header_copy()->outcome.file_bytes, record, bytes);
    if (status == 0 && calls && !saved_calls_add(origins, calls, block->origins))
        status = -ENOMEM;
    os_unlock(&store.lock);
    return status;
}
