#include "trace/image_file.h"

#include "common/format/verify.h"
#include "trace/records.h"

#include <unistd.h>

static bool take_checksum(int fd, uint64_t bytes, uint32_t version, uint64_t *checksum)
{
    g_autofree char *piece = g_malloc(MIN(bytes, DWELL_IMAGE_PIECE_BYTES));

    *checksum = 0;
    for (uint64_t done = 0; done < bytes; done += DWELL_IMAGE_PIECE_BYTES) {
        size_t piece_bytes = MIN(bytes - done, DWELL_IMAGE_PIECE_BYTES);

        if (pread(fd, piece, piece_bytes, (off_t)done) != (ssize_t)piece_bytes)
            return false;
        *checksum = dwell_format_checksum(version, *checksum, piece, piece_bytes);
    }
    return true;
}

static bool has_checksum_of(Records *file, uint32_t version)
{
    struct dwell_image_trailer trailer;
    uint64_t bytes = file->file_bytes - sizeof trailer, checksum;

    return file->file_bytes >= sizeof trailer &&
           records_read(file, bytes, &trailer, sizeof trailer) &&
           trailer.magic == DWELL_IMAGE_MAGIC &&
           take_checksum(file->fd, bytes, version, &checksum) && trailer.checksum == checksum;
}

bool image_file_is_whole(const char *path)
{
    g_auto(Records) file;

    /* An image does not state the format that its checksum belongs to. */
    return records_open(&file, path) &&
           (has_checksum_of(&file, DWELL_FORMAT_VERSION) || has_checksum_of(&file, 1));
}

bool image_file_add_trailer(int fd)
{
    struct dwell_image_trailer trailer = {.magic = DWELL_IMAGE_MAGIC};
    off_t bytes = lseek(fd, 0, SEEK_END);

    return bytes >= 0 &&
           take_checksum(fd, (uint64_t)bytes, DWELL_FORMAT_VERSION, &trailer.checksum) &&
           pwrite(fd, &trailer, sizeof trailer, bytes) == sizeof trailer;
}
