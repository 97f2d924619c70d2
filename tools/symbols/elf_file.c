#include "symbols/elf_file.h"

#include "common/base/debug_paths.h"
#include "symbols/lazy_section.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

Elf *elf_file_open(const char *path, GError **error)
{
    /* A path from a damaged file may name a pipe, which must not block. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0) {
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot open %s: %s", path,
                    g_strerror(errno));
        return NULL;
    }
    elf_version(EV_CURRENT);

    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool is_usable = elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0;

    close(fd);
    if (is_usable)
        return elf;
    elf_end(elf);
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s is not an ELF file", path);
    return NULL;
}

static char *to_hex(const unsigned char *bytes, ssize_t count)
{
    if (count <= 0)
        return NULL;

    GString *hex = g_string_new(NULL);

    for (ssize_t i = 0; i < count; i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, FALSE);
}

char *elf_file_build_id(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t count = dwelf_elf_gnu_build_id(elf, &bytes);

    return to_hex(bytes, count);
}

const char *elf_file_section_name(Elf *elf, Elf_Scn *section)
{
    const char *name = NULL;
    GElf_Shdr header;
    size_t names;

    if (elf_getshdrstrndx(elf, &names) == 0 && gelf_getshdr(section, &header))
        name = elf_strptr(elf, names, header.sh_name);
    return name ? name : "";
}

Elf_Scn *elf_file_find_section(Elf *elf, const char *name)
{
    Elf_Scn *section = NULL;

    while ((section = elf_nextscn(elf, section)) &&
           !g_str_equal(elf_file_section_name(elf, section), name))
        continue;
    return section;
}

/* What follows the compression header. Returns false unless the section has one. */
static bool find_packed(Elf_Scn *section, GElf_Chdr *head, struct cursor *packed)
{
    const Elf_Data *data = gelf_getchdr(section, head) ? elf_rawdata(section, NULL) : NULL;

    if (!data)
        return false;
    *packed = cursor_over(data->d_buf, data->d_size);
    return cursor_take(packed, elf64_getshdr(section) ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr));
}

static GBytes *decompress(const GElf_Chdr *head, struct cursor packed)
{
    g_autofree void *bytes = g_try_malloc(head->ch_size);
    uLongf count = 0;

    if (bytes && head->ch_type == ELF_COMPRESSED_BY_ZSTD) {
        count = ZSTD_decompress(bytes, head->ch_size, packed.next, cursor_left(&packed));
    } else if (bytes && head->ch_type == ELFCOMPRESS_ZLIB) {
        count = head->ch_size;
        if (uncompress(bytes, &count, packed.next, cursor_left(&packed)) != Z_OK)
            return NULL;
    }
    return count == head->ch_size ? g_bytes_new_take(g_steal_pointer(&bytes), count) : NULL;
}

GBytes *elf_file_read_section(Elf_Scn *section)
{
    const Elf_Data *data = elf_rawdata(section, NULL);
    struct cursor packed;
    GElf_Chdr head;

    if (find_packed(section, &head, &packed))
        return decompress(&head, packed);
    return data && data->d_buf ? g_bytes_new_static(data->d_buf, data->d_size) : NULL;
}

/* libelf supports zstd only from 0.189 on, and only if it was built with it. A damaged section is
 * left compressed, and libdw skips it. */
static void replace_zstd(Elf_Scn *section, GPtrArray *buffers)
{
    struct cursor packed;
    GElf_Chdr head;
    GElf_Shdr header;

    if (!gelf_getshdr(section, &header) || !find_packed(section, &head, &packed) ||
        head.ch_type != ELF_COMPRESSED_BY_ZSTD)
        return;

    Elf_Data *data = elf_getdata(section, NULL);
    struct lazy_section *lazy = lazy_section_create(packed, head.ch_size);
    GBytes *bytes = lazy ? g_bytes_new_with_free_func(lazy_section_bytes(lazy), head.ch_size,
                                                      (GDestroyNotify)lazy_section_destroy, lazy)
                         : decompress(&head, packed);

    if (!bytes)
        return;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
    data->d_buf = (void *)g_bytes_get_data(bytes, NULL);
    data->d_size = head.ch_size;
    data->d_type = ELF_T_BYTE;
    /* Newer releases of libdw read the raw data. */
    *elf_rawdata(section, NULL) = *data;
    g_ptr_array_add(buffers, bytes);
}

Dwarf *elf_file_open_dwarf(Elf *elf, GPtrArray *buffers)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        replace_zstd(section, buffers);
    return elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}

/* Without a build-id, only the checksum tells that the file belongs to this build. */
static bool is_of_build(Elf *elf, const char *build_id, GElf_Word crc)
{
    g_autofree char *own_id = elf_file_build_id(elf);
    size_t bytes = 0;

    if (build_id)
        return g_strcmp0(own_id, build_id) == 0;

    const char *contents = elf_rawfile(elf, &bytes);

    return crc32_z(0, (const Bytef *)contents, bytes) == crc;
}

struct debug_search {
    const char *build_id;
    GElf_Word crc;
    Elf *found;
    char **found_path; /* May be NULL. */
};

static bool try_debug_path(const char *path, void *data)
{
    struct debug_search *search = data;
    Elf *elf = elf_file_open(path, NULL);

    if (!elf || !is_of_build(elf, search->build_id, search->crc)) {
        elf_end(elf);
        return false;
    }
    search->found = elf;
    if (search->found_path)
        *search->found_path = g_strdup(path);
    return true;
}

Elf *elf_file_open_debug(Elf *elf, const char *original_path, char **found_path)
{
    g_autofree char *build_id = elf_file_build_id(elf);
    struct debug_search search = {.build_id = build_id, .found_path = found_path};
    const char *link = dwelf_elf_gnu_debuglink(elf, &search.crc);

    debug_paths_search(build_id, original_path, link, try_debug_path, &search);
    return search.found;
}

Elf *elf_file_open_shared_debug(Dwarf *dwarf, const char *path)
{
    const char *link = NULL;
    const void *id_bytes = NULL;
    ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id_bytes);
    g_autofree char *build_id = to_hex(id_bytes, id_size);
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *linked_path = NULL;
    struct debug_search search = {.build_id = build_id};

    if (!build_id)
        return NULL;
    linked_path = g_build_filename(g_path_is_absolute(link) ? "/" : directory, link, NULL);
    if (!debug_paths_search(build_id, path, NULL, try_debug_path, &search))
        try_debug_path(linked_path, &search);
    return search.found;
}
