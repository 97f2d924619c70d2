#include "launch/images.h"

#include "cli/destination.h"
#include "symbols/compression.h"
#include "trace/image_file.h"
#include "trace/records.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Less DWARF than this is not worth the time of `record`, or that of readers. */
enum { COMPRESSED_BYTES_MIN = 16 << 20 };

/* An image that a snapshot shares would stay on the disk beside its replacement. */
static bool is_worth_compressing(const char *path)
{
    struct stat status;

    return g_str_has_suffix(path, DWELL_IMAGE_SUFFIX) && lstat(path, &status) == 0 &&
           S_ISREG(status.st_mode) && status.st_nlink == 1 && status.st_uid == geteuid() &&
           compression_input_bytes(path) >= COMPRESSED_BYTES_MIN;
}

static void compress(const char *path)
{
    /* A damaged image must not get a new checksum. */
    g_autoptr(Destination) copy = image_file_is_whole(path) ? destination_open(path, NULL) : NULL;
    int fd = copy ? fileno(copy->stream) : -1;

    /* The copy replaces the only one, so it must be on the disk before a power cut. */
    if (copy && compression_write(path, fd) && image_file_add_trailer(fd) && fdatasync(fd) == 0)
        destination_commit(copy, NULL);
}

GPtrArray *recording_list_large_images(const struct recording *recording)
{
    g_autoptr(GDir) folder = g_dir_open(recording->directory, 0, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(recording->directory, name, NULL);

        if (is_worth_compressing(path))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    return paths;
}

void images_compress(const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_auto(Records) file = {.fd = -1};

        /* Under --append, another `record` may be at it already, or have done it meanwhile. */
        if (records_open(&file, path) &&
            (flock(file.fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
            is_worth_compressing(path))
            compress(path);
    }
}
