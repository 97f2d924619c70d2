#include "drain/store.h"

#include "drain/directory.h"
#include "drain/segments.h"
#include "dwell/checksum.h"
#include "os/os.h"
#include "process/identity.h"
#include "process/session.h"
#include "process/settings.h"
#include "record/pause.h"

#include <string.h>
#include <sys/file.h>

enum { NAME_BYTES = DWELL_STEM_BYTES + 24, HEAD_BYTES_MAX = 2 * PATH_MAX };

static struct dwell_header *header;
static struct store {
    char stem[DWELL_STEM_BYTES + 1]; /* Empty until the process file is made. */
    char path[PATH_MAX];             /* Of that file. */
    struct os_lock lock;             /* For appending. */
    uint64_t file_bytes;
    int directory, file, rings, rings_directory;
} store;

struct dwell_header *store_header(void)
{
    return header;
}

int store_directory(void)
{
    return store.directory;
}

enum dwell_loss store_loss(int status)
{
    switch (-status) {
    case ENOSPC:
    case EDQUOT:
        return DWELL_LOSS_DISK_FULL;
    case EFBIG:
        return DWELL_LOSS_FILE_SIZE;
    case ENOMEM:
        return DWELL_LOSS_MEMORY;
    default:
        return DWELL_LOSS_UNWRITABLE;
    }
}

static const char *file_name(char name[NAME_BYTES], const char *suffix)
{
    struct text text = text_over(name, NAME_BYTES);

    text_add(&text, store.stem);
    text_add(&text, suffix);
    return name;
}

/* Fills in the struct dwell_record at the start of `record`, and returns the size of the whole. */
static size_t seal_record(void *record, enum dwell_record_type type, size_t head_bytes,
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

/* Leaves the file as it was if it fails. */
static int append(int fd, uint64_t *file_bytes, const void *data, size_t bytes)
{
    int status = os_check_room(fd, bytes, *file_bytes + bytes);

    if (status == 0)
        status = os_write_at(fd, data, bytes, *file_bytes);
    if (status == 0)
        *file_bytes += bytes;
    else
        os_call(ftruncate, fd, *file_bytes);
    return status;
}

static int write_beginning(void)
{
    static struct {
        struct dwell_header header;
        struct dwell_record record;
        struct dwell_process facts;
        char strings[HEAD_BYTES_MAX];
    } start;
    const struct identity *identity = identity_get();

    start.header =
        (struct dwell_header){.magic = DWELL_PROCESS_MAGIC, .version = DWELL_FORMAT_VERSION};
    start.header.outcome.paused_since_ns = pause_is_on() ? identity->facts.start_ns : 0;
    start.facts = identity->facts;
    memcpy(start.strings, identity->strings, identity->string_bytes);
    return append(store.file, &store.file_bytes, &start,
                  sizeof start.header + seal_record(&start.record, DWELL_RECORD_PROCESS,
                                                    sizeof start.facts + identity->string_bytes,
                                                    0));
}

static void remember_path(const char *name)
{
    struct text path = text_over(store.path, sizeof store.path);
    uint32_t uid = (uint32_t)os_call(geteuid);

    directory_add_path(&path, &uid, name);
    if (os_call(faccessat, AT_FDCWD, store.path, F_OK) < 0) {
        path.length = 0;
        directory_add_path(&path, NULL, name);
    }
}

static int create_process_file(void)
{
    struct text stem = text_over(store.stem, sizeof store.stem);
    struct dwell_header *mapped = NULL;
    char name[NAME_BYTES];
    int status;

    text_add_hex(&stem, identity_get()->facts.run, 16);
    text_add(&stem, "-");
    text_add_hex(&stem, os_random(), 16);
    store.file =
        os_open(store.directory, file_name(name, DWELL_PROCESS_SUFFIX), O_RDWR | O_CREAT | O_EXCL);
    if (store.file < 0)
        return store.file;
    /* The mapping holds the lock for as long as the process lives. */
    os_call(flock, store.file, LOCK_EX);
    status = write_beginning();
    if (status == 0 && !(mapped = os_map_file(store.file, 0, sizeof *header, true)))
        status = -ENOMEM;
    if (status < 0) {
        os_call(unlinkat, store.directory, name, 0);
        return status;
    }
    if (header)
        os_retire(header, sizeof *header);
    header = mapped;
    remember_path(name);
    return 0;
}

int store_open(void)
{
    store.file = store.rings = store.rings_directory = -1;
    store.directory = directory_open();
    if (store.directory < 0)
        return store.directory;
    if (!*store.stem)
        return create_process_file();
    store.file = os_open(AT_FDCWD, store.path, O_RDWR);
    return MIN(store.file, 0);
}

void store_close(bool rings_are_saved)
{
    char name[NAME_BYTES];

    if (store.rings >= 0 && rings_are_saved) {
        header->rings_in_use = 0;
        /* After a change of user it may be ours to empty, but not to remove. */
        if (os_call(unlinkat, store.rings_directory, file_name(name, DWELL_RINGS_SUFFIX), 0) < 0)
            os_call(ftruncate, store.rings, 0);
    }
    segments_close();
    os_close(store.rings_directory);
    os_close(store.rings);
    os_close(store.file);
    os_close(store.directory);
}

int store_start(void)
{
    int status = directory_prepare();

    if (status < 0)
        return status;
    status = store_open();
    store_close(true);
    return status;
}

void store_forget_process(void)
{
    store.lock = (struct os_lock){0};
    store.file_bytes = 0;
    *store.stem = *store.path = '\0';
    segments_forget();
}

bool store_mark_run_lost(void)
{
    TEXT(name, NAME_BYTES);
    static char storage[PATH_MAX];
    struct text path = text_over(storage, sizeof storage);

    if (!settings.values[DWELL_SETTING_OUTPUT])
        return true;
    directory_add_path(&path, NULL, DWELL_MARKER_NAME);
    if (os_call(faccessat, AT_FDCWD, path.start, F_OK) < 0)
        return true;
    text_add_hex(&name, identity_get()->facts.run, 16);
    text_add(&name, DWELL_LOST_SUFFIX);
    path.length = 0;
    directory_add_path(&path, NULL, name.start);
    return os_call(mknodat, AT_FDCWD, path.start, S_IFREG | 0666) != -EEXIST;
}

void store_set_ending(enum dwell_ending ending, uint64_t end_ns)
{
    struct dwell_outcome outcome;

    /* Otherwise the header is still the parent's. */
    if (!*store.path)
        return;
    outcome = header->outcome;
    outcome.end_ns = end_ns;
    outcome.file_bytes = store.file_bytes;
    outcome.ending = ending;
    header->bell = header->request = 0;
    header->outcome_checksum = dwell_checksum(0, &outcome, sizeof outcome);
    header->outcome = outcome;
}

void store_admit_user(uint32_t uid, bool owns_process_file)
{
    if (header && directory_admit_user(uid) && owns_process_file)
        os_call(fchownat, AT_FDCWD, store.path, uid, -1, AT_SYMLINK_NOFOLLOW);
}

void store_follow_user(void)
{
    TEXT(name, NAME_BYTES);
    int directory;

    text_add(&name, DWELL_USER_PREFIX);
    text_add_decimal(&name, (uint32_t)os_call(geteuid));
    directory = os_open(store.directory, name.start, O_RDONLY | O_DIRECTORY);
    if (directory >= 0) {
        os_close(store.directory);
        store.directory = directory;
    }
}

static bool check(int status)
{
    if (status < 0)
        session_stop(store_loss(status));
    return status == 0;
}

bool store_append(enum dwell_record_type type, const void *head, size_t bytes, const char *text)
{
    struct {
        struct dwell_record fields;
        char head[HEAD_BYTES_MAX];
    } record;
    struct text all = text_over(record.head, sizeof record.head);
    int status;

    text_add_bytes(&all, head, bytes);
    text_add(&all, text ? text : "");
    bytes = seal_record(&record, type, all.length + (text != NULL), 0);
    os_lock(&store.lock);
    status = append(store.file, &store.file_bytes, &record, bytes);
    os_unlock(&store.lock);
    return check(status);
}

bool store_append_block(void *record, size_t body_bytes)
{
    const struct dwell_block *block = (const void *)((struct dwell_record *)record + 1);
    size_t bytes = seal_record(record, DWELL_RECORD_BLOCK, sizeof *block, body_bytes);
    struct segment *segment;
    int status;

    os_lock(&store.lock);
    if (!settings.keep_last_bytes) {
        status = append(store.file, &store.file_bytes, record, bytes);
    } else if ((status = segments_make_room(store.stem, bytes, &segment)) == 0) {
        status = append(segment->fd, &segment->bytes, record, bytes);
        segments_note_block(block->end_ns);
    }
    os_unlock(&store.lock);
    return check(status);
}

int store_grow_rings(uint64_t offset, size_t bytes, void **mapped)
{
    char name[NAME_BYTES];
    int status = os_check_room(store.file, bytes, offset + bytes);

    if (status == 0 && store.rings < 0) {
        store.rings = os_open(store.directory, file_name(name, DWELL_RINGS_SUFFIX),
                              O_RDWR | O_CREAT | O_NOFOLLOW);
        status = MIN(store.rings, 0);
        if (status == 0) {
            store.rings_directory = (int)os_call(fcntl, store.directory, F_DUPFD_CLOEXEC, 0);
            header->rings_in_use = 1;
        }
    }
    if (status == 0)
        status = os_reserve(store.rings, offset, bytes);
    if (status == 0 && !(*mapped = os_map_file(store.rings, offset, bytes, true)))
        status = -ENOMEM;
    return status;
}
