#include "symbols/compression.h"

#include "common/format/format.h"
#include "symbols/abbreviations.h"
#include "symbols/elf_file.h"
#include "symbols/unused_values.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

enum { TASK_BYTES = 2 << 20, ALIGNMENT = 16, LEVEL = 1 };

/* The compression of one section. Threads take tasks in order, and write them in that order. */
struct job {
    struct cursor input;
    bool is_mapped;                     /* `input` lies in the mapping of the file. */
    const struct unused_values *unused; /* NULL unless the section is .debug_info. */
    int fd;
    uint64_t frames_offset;

    GMutex lock; /* Guards the rest. */
    GCond has_written;
    uint64_t taken, written; /* In bytes of input. */
    uint64_t *frame_ends, frames_bytes;
    bool has_failed;
};

/* Whole units of .debug_info, or any bytes of another section. A task makes the frames that begin
 * in it, so it also reads the start of the next. */
struct task {
    uint64_t start, end;
};

static bool write_at(int fd, const void *data, size_t bytes, uint64_t offset)
{
    for (ssize_t count; bytes > 0; bytes -= (size_t)count, offset += (uint64_t)count) {
        if ((count = pwrite(fd, data, bytes, (off_t)offset)) <= 0)
            return false;
        data = (const char *)data + count;
    }
    return true;
}

static bool take_task(struct job *job, struct task *task)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&job->lock);
    struct cursor rest = job->input;

    task->start = job->taken;
    cursor_take(&rest, job->taken);
    while (cursor_left(&rest) > 0 && job->taken - task->start < TASK_BYTES) {
        if (job->unused)
            unit_take(&rest);
        else
            cursor_take(&rest, MIN(cursor_left(&rest), TASK_BYTES));
        job->taken = (uint64_t)(rest.next - job->input.next);
    }
    task->end = job->taken;
    return task->start < task->end;
}

/* Keeps a large file from counting towards the memory of the process. */
static void release_pages(const uint8_t *start, size_t bytes)
{
    size_t head = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);

    madvise((void *)(start - head), head + bytes, MADV_DONTNEED);
}

/* Appends the task's frames to `frames`, and notes where each ends in that. */
static bool compress_task(struct job *job, struct task task, ZSTD_CCtx *compressor,
                          GByteArray *input, GByteArray *frames)
{
    enum { ROOM = ZSTD_COMPRESSBOUND(DWELL_IMAGE_FRAME_BYTES) };
    uint64_t end_frame = dwell_image_frame_count(task.end);
    uint64_t end = MIN(end_frame * DWELL_IMAGE_FRAME_BYTES, cursor_left(&job->input));

    if (!compressor || end - task.start > G_MAXINT)
        return false;
    g_byte_array_append(input, job->input.next + task.start, (guint)(end - task.start));
    if (job->is_mapped)
        release_pages(job->input.next + task.start, input->len);
    if (job->unused)
        unused_values_zero(job->unused, input);
    for (uint64_t i = dwell_image_frame_count(task.start); i < end_frame; i++) {
        uint64_t offset = i * DWELL_IMAGE_FRAME_BYTES;
        guint used = frames->len;
        size_t bytes = ZSTD_compressCCtx(
            compressor, g_byte_array_set_size(frames, used + ROOM)->data + used, ROOM,
            input->data + (offset - task.start), MIN(end - offset, DWELL_IMAGE_FRAME_BYTES), LEVEL);

        if (ZSTD_isError(bytes))
            return false;
        job->frame_ends[i] = g_byte_array_set_size(frames, used + (guint)bytes)->len;
    }
    return true;
}

static void write_task(struct job *job, struct task task, const GByteArray *frames, bool is_whole)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&job->lock);

    while (job->written != task.start)
        g_cond_wait(&job->has_written, &job->lock);
    for (uint64_t i = dwell_image_frame_count(task.start); i < dwell_image_frame_count(task.end);
         i++)
        job->frame_ends[i] += job->frames_bytes;
    if (!is_whole ||
        !write_at(job->fd, frames->data, frames->len, job->frames_offset + job->frames_bytes)) {
        job->has_failed = true;
        job->taken = cursor_left(&job->input);
    }
    job->frames_bytes += frames->len;
    job->written = task.end;
    g_cond_broadcast(&job->has_written);
}

static void *work(void *job)
{
    g_autoptr(GByteArray) input = g_byte_array_new(), frames = g_byte_array_new();
    ZSTD_CCtx *compressor = ZSTD_createCCtx();

    for (struct task task; take_task(job, &task);) {
        bool is_whole = compress_task(job, task, compressor, g_byte_array_set_size(input, 0),
                                      g_byte_array_set_size(frames, 0));

        write_task(job, task, frames, is_whole);
    }
    ZSTD_freeCCtx(compressor);
    return NULL;
}

static void run_job(struct job *job)
{
    uint64_t workers = MIN(cursor_left(&job->input) / TASK_BYTES, g_get_num_processors());
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();

    for (uint64_t i = 1; i < workers; i++) {
        GThread *helper = g_thread_try_new("compress", work, job, NULL);

        if (helper)
            g_ptr_array_add(helpers, helper);
    }
    work(job);
    for (guint i = 0; i < helpers->len; i++)
        g_thread_join(helpers->pdata[i]);
    g_cond_clear(&job->has_written);
    g_mutex_clear(&job->lock);
}

/* Writes the section at the offset that `header` has, and sets its size there. */
static bool write_compressed(struct job *job, Elf64_Shdr *header)
{
    uint64_t count = dwell_image_frame_count(cursor_left(&job->input));
    g_autofree uint64_t *frame_ends = g_new0(uint64_t, count);
    const struct {
        Elf64_Chdr compression;
        struct dwell_image_frames frames;
    } head = {{ELF_COMPRESSED_BY_ZSTD, 0, cursor_left(&job->input), 1},
              {DWELL_IMAGE_FRAMES_MAGIC, (uint32_t)(count * sizeof *frame_ends)}};

    job->frame_ends = frame_ends;
    job->frames_offset = header->sh_offset + sizeof head + head.frames.table_bytes;
    run_job(job);
    header->sh_flags |= SHF_COMPRESSED;
    header->sh_addralign = _Alignof(Elf64_Chdr);
    header->sh_size = job->frames_offset + job->frames_bytes - header->sh_offset;
    return !job->has_failed && write_at(job->fd, &head, sizeof head, header->sh_offset) &&
           write_at(job->fd, frame_ends, head.frames.table_bytes, header->sh_offset + sizeof head);
}

static struct cursor stored_bytes(Elf_Scn *section)
{
    const Elf_Data *data = elf_rawdata(section, NULL);

    return data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : cursor_over(NULL, 0);
}

/* The size of a section's DWARF, or 0 if it has none to compress. */
static uint64_t input_bytes(Elf *elf, Elf_Scn *section)
{
    struct cursor stored = stored_bytes(section);
    struct dwell_image_frames frames;
    GElf_Chdr head;

    if (!g_str_has_prefix(elf_file_section_name(elf, section), ".debug_"))
        return 0;
    if (!gelf_getchdr(section, &head))
        return cursor_left(&stored);
    cursor_take(&stored, sizeof head);
    cursor_copy(&stored, &frames, sizeof frames);
    return frames.magic == DWELL_IMAGE_FRAMES_MAGIC ? 0 : head.ch_size;
}

static struct cursor cursor_over_bytes(GBytes *bytes)
{
    return cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static bool write_section(Elf *elf, Elf_Scn *section, int fd, Elf64_Shdr *header)
{
    struct cursor stored = stored_bytes(section);
    g_autoptr(GBytes) input = NULL;
    g_autoptr(GBytes) abbreviations = NULL;
    struct unused_values unused;
    struct job job = {.fd = fd, .is_mapped = !(header->sh_flags & SHF_COMPRESSED)};

    if (input_bytes(elf, section) == 0)
        return write_at(fd, stored.next, cursor_left(&stored), header->sh_offset);
    if (!(input = elf_file_read_section(section)))
        return false;
    job.input = cursor_over_bytes(input);
    if (g_str_equal(elf_file_section_name(elf, section), ".debug_info") &&
        (abbreviations = elf_file_read_section(elf_file_find_section(elf, ".debug_abbrev")))) {
        unused = unused_values_prepare(cursor_over_bytes(abbreviations));
        job.unused = &unused;
    }
    return write_compressed(&job, header);
}

/* The headers of an image come before all of its sections, and keep their places. */
static bool write_file(Elf *elf, int fd)
{
    const Elf64_Ehdr *file_header = elf64_getehdr(elf);
    size_t count, file_bytes;
    const char *file = elf_rawfile(elf, &file_bytes);

    if (!file_header || elf_getshdrnum(elf, &count) != 0)
        return false;

    uint64_t end = file_header->e_shoff + count * sizeof(Elf64_Shdr);

    if (end > file_bytes || !write_at(fd, file, end, 0))
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        Elf64_Shdr header;

        if (!gelf_getshdr(section, &header))
            return false;
        header.sh_offset = header.sh_type == SHT_NOBITS ? end : end + -end % ALIGNMENT;
        if (!write_section(elf, section, fd, &header) ||
            !write_at(fd, &header, sizeof header,
                      file_header->e_shoff + elf_ndxscn(section) * sizeof header))
            return false;
        end = header.sh_offset + (header.sh_type == SHT_NOBITS ? 0 : header.sh_size);
    }
    return ftruncate(fd, (off_t)end) == 0;
}

uint64_t compression_input_bytes(const char *path)
{
    Elf *elf = elf_file_open(path, NULL);
    uint64_t bytes = 0;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        bytes += input_bytes(elf, section);
    elf_end(elf);
    return bytes;
}

bool compression_write(const char *path, int fd)
{
    Elf *elf = elf_file_open(path, NULL);
    bool is_written = elf && write_file(elf, fd);

    elf_end(elf);
    return is_written;
}
