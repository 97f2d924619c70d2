#include "trace/records.h"

#include "common/format/verify.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WINDOW_BYTES = 8192, HEAD_BYTES_MAX = 1 << 16 };

int open_regular_file(const char *path, uint64_t *bytes)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    if (fd < 0)
        return -1;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(fd);
        errno = EINVAL;
        return -1;
    }
    *bytes = (uint64_t)status.st_size;
    return fd;
}

bool records_open(struct records *records, const char *path)
{
    *records = (struct records){.damage_offset = -1};
    records->fd = open_regular_file(path, &records->file_bytes);
    if (records->fd >= 0)
        records->window = g_byte_array_new();
    return records->fd >= 0;
}

void records_close(struct records *records)
{
    if (!records->window)
        return;
    close(records->fd);
    g_clear_pointer(&records->window, g_byte_array_unref);
}

const void *records_peek(struct records *records, uint64_t offset, size_t bytes)
{
    GByteArray *window = records->window;

    if (offset + bytes > records->file_bytes)
        return NULL;
    if (offset < records->window_offset || offset + bytes > records->window_offset + window->len) {
        ssize_t got;

        g_byte_array_set_size(window, (guint)MAX(bytes, WINDOW_BYTES));
        got = pread(records->fd, window->data, window->len, (off_t)offset);
        g_byte_array_set_size(window, (guint)MAX(got, 0));
        records->window_offset = offset;
        if (window->len < bytes)
            return NULL;
    }
    return window->data + (offset - records->window_offset);
}

bool records_read(struct records *records, uint64_t offset, void *out, size_t bytes)
{
    const void *found = records_peek(records, offset, bytes);

    if (found)
        memcpy(out, found, bytes);
    return found != NULL;
}

bool records_read_header(const char *process_file, struct dwell_header *header)
{
    g_auto(Records) file;

    return records_open(&file, process_file) && records_read(&file, 0, header, sizeof *header);
}

static bool read_record_at(struct records *records, uint64_t offset)
{
    struct dwell_record *record = &records->record;
    const uint8_t *bytes;

    if (!records_read(records, offset, record, sizeof *record) ||
        record->magic != DWELL_RECORD_MAGIC || record->head_bytes > HEAD_BYTES_MAX ||
        record->body_bytes > DWELL_RECORD_BYTES_MAX)
        return false;
    bytes = records_peek(records, offset, sizeof *record + record->head_bytes);
    if (!bytes || !dwell_record_is_intact(record, bytes + sizeof *record))
        return false;
    records->head = cursor_over(bytes + sizeof *record, record->head_bytes);
    return offset + sizeof *record + record->head_bytes + record->body_bytes <= records->file_bytes;
}

bool records_next(struct records *records)
{
    for (uint64_t offset = records->next_offset; offset < records->file_bytes; offset++) {
        if (read_record_at(records, offset)) {
            records->offset = offset;
            records->next_offset = offset + sizeof records->record + records->record.head_bytes +
                                   records->record.body_bytes;
            return true;
        }
        if (records->damage_offset < 0)
            records->damage_offset = (int64_t)offset;
    }
    return false;
}
