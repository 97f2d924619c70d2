#include "common/launch/program_file.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

static unsigned char read_byte(struct program_file *file, uint64_t offset)
{
    if (offset - file->window_offset >= file->window_bytes) {
        long bytes = SYSTEM_CALL(pread64, file->fd, file->window, DWELL_WINDOW_BYTES, offset);

        file->window_offset = offset;
        file->window_bytes = bytes > 0 ? (uint64_t)bytes : 0;
    }
    return file->window_bytes > 0 ? file->window[offset - file->window_offset] : 0;
}

bool program_file_open(struct program_file *file, const char *path, unsigned char *window)
{
    struct stat status = {0};

    /* Merely opening a device or a FIFO has effects. */
    if (SYSTEM_CALL(newfstatat, AT_FDCWD, path, &status, 0) < 0 || !S_ISREG(status.st_mode))
        return false;
    *file = (struct program_file){
        .fd = (int)SYSTEM_CALL(openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC, 0)};
    if (file->fd < 0)
        return false;
    file->window = window;
    file->is_elf = read_byte(file, EI_MAG0) == ELFMAG0 && file->window_bytes >= EI_NIDENT &&
                   memcmp(window, ELFMAG, SELFMAG) == 0;
    file->is_64_bit = read_byte(file, EI_CLASS) == ELFCLASS64;
    file->is_big_endian = read_byte(file, EI_DATA) == ELFDATA2MSB;
    return true;
}

void program_file_close(struct program_file *file)
{
    SYSTEM_CALL(close, file->fd, 0, 0, 0);
}

uint64_t program_file_number(struct program_file *file, uint64_t offset, size_t bytes)
{
    uint64_t number = 0;

    for (size_t i = 0; i < bytes; i++)
        number |= (uint64_t)read_byte(file, offset + i)
                  << CHAR_BIT * (file->is_big_endian ? bytes - 1 - i : i);
    return number;
}

uint64_t program_file_add_string(struct program_file *file, uint64_t offset, const char *ends,
                                 struct text *text)
{
    for (char next; !text->is_cut && (next = (char)read_byte(file, offset)) && !strchr(ends, next);
         offset++)
        text_add_bytes(text, &next, 1);
    return offset;
}

uint64_t program_file_find_segment(struct program_file *file, uint32_t type)
{
    uint64_t segment = ELF_FIELD(file, 0, Ehdr, e_phoff),
             bytes = ELF_FIELD(file, 0, Ehdr, e_phentsize);

    for (uint64_t left = ELF_FIELD(file, 0, Ehdr, e_phnum); left > 0; left--, segment += bytes) {
        if (ELF_FIELD(file, segment, Phdr, p_type) == type)
            return segment;
    }
    return 0;
}

uint64_t program_file_find_section(struct program_file *file, uint32_t type)
{
    uint64_t section = ELF_FIELD(file, 0, Ehdr, e_shoff),
             bytes = ELF_FIELD(file, 0, Ehdr, e_shentsize);

    for (uint64_t left = ELF_FIELD(file, 0, Ehdr, e_shnum); left > 0; left--, section += bytes) {
        if (ELF_FIELD(file, section, Shdr, sh_type) == type)
            return section;
    }
    return 0;
}

uint64_t program_file_strings_of(struct program_file *file, uint64_t section)
{
    return section ? ELF_FIELD(file, 0, Ehdr, e_shoff) + ELF_FIELD(file, section, Shdr, sh_link) *
                                                             ELF_FIELD(file, 0, Ehdr, e_shentsize)
                   : 0;
}
