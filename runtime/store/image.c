#include "store/image.h"

#include "common/format/checksum.h"
#include "modules/elf_file.h"
#include "os/os.h"
#include "store/store.h"

#include <string.h>

/* A section of SHARED_BYTES_MIN or more starts at the same offset within a disk block as in the
 * original, so that a file system with reflinks can share its blocks. */
enum { SHARED_BYTES_MIN = 1 << 20, DISK_BLOCK_BYTES = 4096, ALIGNMENT = 16 };

static bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

/* Readers of a trace have no use for the others, such as location lists, macros and indexes. */
static bool is_read(const char *debug_section)
{
    static const char *const kinds[] = {"abbrev", "addr",        "aranges", "info",
                                        "line",   "line_str",    "ranges",  "rnglists",
                                        "str",    "str_offsets", "sup",     "types"};
    const char *separator = strchr(debug_section, '_');

    for (size_t i = 0; separator && i < COUNT_OF(kinds); i++) {
        if (strcmp(separator + 1, kinds[i]) == 0)
            return true;
    }
    return false;
}

static bool is_wanted(const struct elf_file *file, const ElfW(Shdr) * section,
                      bool wants_debug_data)
{
    const char *name = elf_file_section_name(file, section);

    if (!elf_file_data(file, section))
        return false;
    if (starts_with(name, ".debug") || starts_with(name, ".zdebug"))
        return wants_debug_data && is_read(name);
    return section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM ||
           section->sh_type == SHT_GNU_versym || section->sh_type == SHT_STRTAB ||
           section->sh_type == SHT_SYMTAB_SHNDX || section->sh_type == SHT_NOTE ||
           starts_with(name, ".gnu_debug");
}

/* Gives the sections their places after `offset`, and returns the end of the last. */
static uint64_t lay_out(const struct elf_file *file, ElfW(Shdr) * sections, uint64_t offset,
                        bool wants_debug_data)
{
    for (size_t i = 1; i < file->section_count; i++) {
        if (!is_wanted(file, &file->sections[i], wants_debug_data)) {
            sections[i].sh_type = SHT_NOBITS;
            sections[i].sh_offset = offset;
            continue;
        }
        offset += sections[i].sh_size >= SHARED_BYTES_MIN
                      ? (sections[i].sh_offset - offset) % DISK_BLOCK_BYTES
                      : -offset % ALIGNMENT;
        sections[i].sh_offset = offset;
        offset += sections[i].sh_size;
    }
    return offset;
}

static int copy_section(const struct elf_file *file, uint64_t from, int fd, const ElfW(Shdr) * to)
{
    uint64_t head = to->sh_size >= SHARED_BYTES_MIN ? -from % DISK_BLOCK_BYTES : to->sh_size;
    int status = os_write_at(fd, file->bytes + from, head, to->sh_offset);

    return status ? status
                  : os_copy(file->fd, from + head, fd, to->sh_offset + head, to->sh_size - head);
}

/* Appends the checksum. The image is mapped a piece at a time, or all of it would count towards the
 * program's memory. */
static int add_trailer(int fd, uint64_t bytes)
{
    struct dwell_image_trailer trailer = {.magic = DWELL_IMAGE_MAGIC};
    int status = os_truncate(fd, bytes);

    for (uint64_t done = 0; done < bytes && status == 0; done += DWELL_IMAGE_PIECE_BYTES) {
        size_t piece_bytes = MIN(bytes - done, DWELL_IMAGE_PIECE_BYTES);
        void *piece = os_map_file(fd, done, piece_bytes, false);

        if (!piece)
            return -ENOMEM;
        trailer.checksum = dwell_checksum(trailer.checksum, piece, piece_bytes);
        os_unmap(piece, piece_bytes);
    }
    return status ? status : os_write_at(fd, &trailer, sizeof trailer, bytes);
}

static int write_image(const struct elf_file *file, int fd, bool wants_debug_data)
{
    size_t segment_bytes = file->header->e_phnum * sizeof(ElfW(Phdr));
    size_t head_bytes =
        sizeof(ElfW(Ehdr)) + segment_bytes + file->section_count * sizeof(ElfW(Shdr));
    ElfW(Ehdr) *header = os_map(head_bytes);
    ElfW(Shdr) * sections;
    uint64_t bytes;
    int status;

    if (!header)
        return -ENOMEM;
    *header = *file->header;
    header->e_phoff = sizeof *header;
    header->e_shoff = sizeof *header + segment_bytes;
    sections = (void *)((char *)header + header->e_shoff);
    memcpy(header + 1, file->bytes + file->header->e_phoff, segment_bytes);
    memcpy(sections, file->sections, file->section_count * sizeof *sections);
    bytes = lay_out(file, sections, head_bytes, wants_debug_data);
    status = os_check_room(fd, bytes, bytes + sizeof(struct dwell_image_trailer));
    if (status == 0)
        status = os_write_at(fd, header, head_bytes, 0);
    for (size_t i = 1; i < file->section_count && status == 0; i++) {
        if (sections[i].sh_type != SHT_NOBITS)
            status = copy_section(file, file->sections[i].sh_offset, fd, &sections[i]);
    }
    os_unmap(header, head_bytes);
    return status ? status : add_trailer(fd, bytes);
}

/* Other processes may be writing the same image. Each writes a temporary file, and the last rename
 * wins. */
static int write_and_rename(const struct elf_file *file, const char *name, bool wants_debug_data)
{
    TEXT(partial, 32);
    int fd, status;

    text_add_hex(&partial, os_random(), 16);
    text_add(&partial, DWELL_PARTIAL_SUFFIX);
    fd = os_open(store_directory(), partial.start, O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0)
        return fd;
    status = write_image(file, fd, wants_debug_data);
    os_close(fd);
    if (status == 0)
        status = os_rename(store_directory(), partial.start, store_directory(), name);
    if (status < 0)
        os_unlink(store_directory(), partial.start);
    return status;
}

void image_write(const struct module *module)
{
    bool is_instrumented = module->record.flags & DWELL_MODULE_INSTRUMENTED;
    TEXT(name, DWELL_IMAGE_KEY_BYTES + sizeof DWELL_IMAGE_SUFFIX);
    struct elf_file file;

    text_add_all(&name, module->record.key, DWELL_IMAGE_SUFFIX, NULL);
    if (os_exists(store_directory(), name.start) || !elf_file_open(module, &file))
        return;
    /* A debug file has no .dynsym, which names the calls into other modules. */
    if (is_instrumented)
        elf_file_prefer_debug_file(module, &file);
    /* If the disk has no room for the debug data, the symbols alone may still fit. */
    if (write_and_rename(&file, name.start, true) < 0)
        write_and_rename(&file, name.start, false);
    elf_file_close(&file);
}
