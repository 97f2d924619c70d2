#include "modules/elf_file.h"

#include "common/base/debug_paths.h"
#include "os/os.h"

#include <string.h>

const void *elf_file_data(const struct elf_file *file, const ElfW(Shdr) * section)
{
    if (section->sh_type == SHT_NOBITS || section->sh_offset > file->size ||
        section->sh_size > file->size - section->sh_offset)
        return NULL;
    return file->bytes + section->sh_offset;
}

const char *elf_file_string(const struct elf_file *file, size_t table, size_t offset)
{
    const char *strings =
        table < file->section_count ? elf_file_data(file, &file->sections[table]) : NULL;

    if (!strings || offset >= file->sections[table].sh_size ||
        strings[file->sections[table].sh_size - 1] != '\0')
        return "";
    return strings + offset;
}

const char *elf_file_section_name(const struct elf_file *file, const ElfW(Shdr) * section)
{
    size_t table = file->header->e_shstrndx;

    return elf_file_string(file, table == SHN_XINDEX ? file->sections->sh_link : table,
                           section->sh_name);
}

const ElfW(Shdr) * elf_file_find_section(const struct elf_file *file, const char *name)
{
    for (size_t i = 0; i < file->section_count; i++) {
        if (strcmp(elf_file_section_name(file, &file->sections[i]), name) == 0 &&
            elf_file_data(file, &file->sections[i]))
            return &file->sections[i];
    }
    return NULL;
}

static bool read_headers(struct elf_file *file)
{
    const ElfW(Ehdr) *header = (const void *)file->bytes;

    file->header = header;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_shoff == 0 || header->e_shoff > file->size - sizeof *file->sections ||
        header->e_phoff > file->size ||
        header->e_phnum * sizeof(ElfW(Phdr)) > file->size - header->e_phoff)
        return false;
    file->sections = (const void *)(file->bytes + header->e_shoff);
    file->section_count = header->e_shnum ? header->e_shnum : file->sections->sh_size;
    return file->section_count <= (file->size - header->e_shoff) / sizeof *file->sections;
}

/* For a module without a build-id, any file without a build-id is accepted. */
static bool is_build_of(const struct elf_file *file, const struct module *module)
{
    TEXT(key, DWELL_IMAGE_KEY_BYTES);

    for (size_t i = 0; i < file->section_count && key.length == 0; i++) {
        const ElfW(Shdr) *section = &file->sections[i];

        if (section->sh_type == SHT_NOTE && elf_file_data(file, section))
            modules_add_build_id(&key, elf_file_data(file, section), section->sh_size,
                                 section->sh_addralign);
    }
    return module->has_build_id ? strcmp(key.start, module->record.key) == 0 : key.length == 0;
}

void elf_file_close(struct elf_file *file)
{
    if (file->bytes)
        os_unmap((void *)file->bytes, file->size);
    os_close(file->fd);
}

static bool open_path(const struct module *module, const char *path, struct elf_file *file)
{
    struct stat status = {0};

    *file = (struct elf_file){.fd = os_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK)};
    if (file->fd >= 0 && os_stat_open(file->fd, &status) == 0 && S_ISREG(status.st_mode) &&
        (size_t)status.st_size > sizeof *file->header) {
        file->size = (size_t)status.st_size;
        file->bytes = os_map_file(file->fd, 0, file->size, false);
    }
    if (file->bytes && read_headers(file) && is_build_of(file, module))
        return true;
    elf_file_close(file);
    return false;
}

bool elf_file_open(const struct module *module, struct elf_file *file)
{
    /* /proc still leads to the main program if its file has been deleted or rebuilt. */
    bool is_main = module->record.flags & DWELL_MODULE_MAIN;

    return (module->descriptor_path && open_path(module, module->descriptor_path, file)) ||
           open_path(module, module->path, file) ||
           (is_main && open_path(module, "/proc/thread-self/exe", file));
}

/* The CRC-32 of a whole file, as .gnu_debuglink holds it. The file is read, since the pages of its
 * mapping would count towards the host's memory. */
static uint32_t file_crc(int fd)
{
    uint32_t table[256], crc = UINT32_MAX;
    unsigned char piece[4096];
    long bytes;

    for (uint32_t i = 0; i < COUNT_OF(table); i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    for (uint64_t at = 0; (bytes = os_read_at(fd, piece, sizeof piece, at)) > 0; at += bytes) {
        for (long i = 0; i < bytes; i++)
            crc = crc >> 8 ^ table[(uint8_t)crc ^ piece[i]];
    }
    return ~crc;
}

struct debug_search {
    const struct module *module;
    uint32_t crc;
    struct elf_file found;
};

static bool try_debug_path(const char *path, void *data)
{
    struct debug_search *search = data;

    if (strcmp(path, search->module->path) == 0 || !open_path(search->module, path, &search->found))
        return false;
    /* Without a build-id, only the CRC tells that the file belongs to this build. */
    if (search->module->has_build_id || file_crc(search->found.fd) == search->crc)
        return true;
    elf_file_close(&search->found);
    return false;
}

void elf_file_prefer_debug_file(const struct module *module, struct elf_file *file)
{
    const ElfW(Shdr) *link = elf_file_find_section(file, ".gnu_debuglink");
    struct debug_search search = {.module = module};
    TEXT(name, PATH_MAX);

    /* The section holds a name and ends with the CRC. The name is copied, because in a damaged
     * section it may not be terminated. */
    if (link && link->sh_size > sizeof search.crc) {
        const char *contents = elf_file_data(file, link);

        text_add_bytes(&name, contents, link->sh_size - sizeof search.crc);
        memcpy(&search.crc, contents + link->sh_size - sizeof search.crc, sizeof search.crc);
    }
    if (!elf_file_find_section(file, ".debug_info") &&
        debug_paths_search(module->has_build_id ? module->record.key : NULL, module->path,
                           name.length ? name.start : NULL, try_debug_path, &search)) {
        elf_file_close(file);
        *file = search.found;
    }
}
