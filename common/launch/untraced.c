/* Tells from a program's file whether the loader will preload the runtime into it, and if not,
 * whether it has any calls to lose. */
#include "common/launch/untraced.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* SCRIPT_DEPTH_MAX is how many interpreters the kernel follows. */
enum { SCRIPT_DEPTH_MAX = 5, LIBRARIES_MAX = 256, NAME_TABLE_BYTES_MAX = 1 << 28 };

/* The ELF header of the module that this code is linked into. The linker defines it. */
extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));

static bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

/* Whether a symbol table has the entry hook. A static program has it only if something calls it. */
static bool names_hook(struct program_file *file, uint32_t table_type)
{
    static const char name[] = "cyg_profile_func_enter";
    uint64_t strings = program_file_strings_of(file, program_file_find_section(file, table_type));
    uint64_t start = ELF_FIELD(file, strings, Shdr, sh_offset);
    uint64_t bytes = strings ? ELF_FIELD(file, strings, Shdr, sh_size) : 0;
    struct stat status = {0};
    size_t matched = 0;

    SYSTEM_CALL(fstat, file->fd, &status, 0, 0);
    if (start > (uint64_t)status.st_size || bytes > (uint64_t)status.st_size - start)
        return false;
    for (uint64_t i = 0; i < bytes && i < NAME_TABLE_BYTES_MAX && matched < sizeof name; i++)
        matched = (char)program_file_number(file, start + i, 1) == name[matched] ? matched + 1 : 0;
    return matched == sizeof name;
}

/* The offset of the string of the next dynamic entry with this tag, or 0. `index` starts at 0. */
static uint64_t next_dynamic_string(struct program_file *file, uint64_t tag, uint64_t *index)
{
    uint64_t section = program_file_find_section(file, SHT_DYNAMIC);
    uint64_t start = ELF_FIELD(file, section, Shdr, sh_offset);
    uint64_t strings = ELF_FIELD(file, program_file_strings_of(file, section), Shdr, sh_offset);

    while (section) {
        uint64_t entry =
            start + (*index)++ * (file->is_64_bit ? sizeof(Elf64_Dyn) : sizeof(Elf32_Dyn));

        if (ELF_FIELD(file, entry, Dyn, d_tag) == DT_NULL)
            break;
        if (ELF_FIELD(file, entry, Dyn, d_tag) == tag)
            return strings + ELF_FIELD(file, entry, Dyn, d_un.d_val);
    }
    return 0;
}

/* A module whose libraries are being looked for. */
struct module_file {
    struct dwell_inspection *inspection;
    struct program_file *file;
    const char *path;
    size_t depth;
};

static bool has_hooks(const struct module_file *module);

static void add_directory(struct text *path, const char *directory, size_t length, const char *user)
{
    size_t origin = starts_with(directory, "$ORIGIN")     ? strlen("$ORIGIN")
                    : starts_with(directory, "${ORIGIN}") ? strlen("${ORIGIN}")
                                                          : 0;

    text_add_bytes(path, user, origin ? (size_t)(text_file_name(user) - user) : 0);
    text_add_bytes(path, directory + origin, length - origin);
    text_add(path, "/");
}

// NOLINTNEXTLINE(misc-no-recursion): DWELL_LIBRARY_DEPTH_MAX bounds it.
static bool library_has_hooks(const struct module_file *user, const char *directories,
                              const char *name)
{
    struct dwell_inspection *inspection = user->inspection;
    size_t depth = user->depth + 1, length;
    struct program_file file;
    bool is_found = false;

    for (const char *next; !is_found && (next = text_next_item(&directories, ":", &length));) {
        struct text path = text_over(inspection->paths[depth], PATH_MAX);

        if (!strchr(name, '/'))
            add_directory(&path, next, length, user->path);
        text_add(&path, name);
        if (inspection->libraries_left == 0 ||
            !program_file_open(&file, path.start, inspection->windows[depth]))
            continue;
        inspection->libraries_left--;
        is_found =
            file.is_elf && has_hooks(&(struct module_file){inspection, &file, path.start, depth});
        program_file_close(&file);
    }
    return is_found;
}

/* Lists where the loader would look for the module's libraries. The system's own directories are
 * left out, since nothing there is built with hooks. */
static void list_directories(const struct module_file *module, struct text *list)
{
    static const uint64_t tags[] = {DT_RUNPATH, DT_RPATH};

    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++) {
        uint64_t index = 0, string = next_dynamic_string(module->file, tags[i], &index);

        if (string)
            program_file_add_string(module->file, string, "", list);
        text_add(list, ":");
    }
    text_add(list, module->inspection->library_path ? module->inspection->library_path : "");
    text_add(list, ":/usr/local/lib");
}

// NOLINTNEXTLINE(misc-no-recursion): DWELL_LIBRARY_DEPTH_MAX bounds it.
static bool has_hooks(const struct module_file *module)
{
    struct text directories;

    if (names_hook(module->file, SHT_DYNSYM))
        return true;
    if (module->depth == DWELL_LIBRARY_DEPTH_MAX)
        return false;
    directories = text_over(module->inspection->directories[module->depth], PATH_MAX);
    list_directories(module, &directories);
    for (uint64_t index = 0, string;
         index < LIBRARIES_MAX &&
         (string = next_dynamic_string(module->file, DT_NEEDED, &index));) {
        TEXT(name, NAME_MAX + 1);

        program_file_add_string(module->file, string, "", &name);
        /* libc has the names of the hooks because it defines them, not because it calls them. */
        if (!starts_with(name.start, "libc.so") &&
            library_has_hooks(module, directories.start, name.start))
            return true;
    }
    return false;
}

static bool may_gain_privilege(int fd)
{
    struct statfs disk = {0};

    SYSTEM_CALL(fstatfs, fd, &disk, 0, 0);
    return !(disk.f_flags & ST_NOSUID) && SYSTEM_CALL(prctl, PR_GET_NO_NEW_PRIVS, 0, 0, 0) != 1;
}

/* The kernel's rule for AT_SECURE, under which the loader removes LD_PRELOAD. */
static enum dwell_untraced_cause check_credentials(int fd, bool resets_ids)
{
    long user = SYSTEM_CALL(getuid, 0, 0, 0, 0), group = SYSTEM_CALL(getgid, 0, 0, 0, 0);
    struct stat file = {0};

    SYSTEM_CALL(fstat, fd, &file, 0, 0);
    if (((file.st_mode & S_ISUID && file.st_uid != user) ||
         (file.st_mode & S_ISGID && file.st_mode & S_IXGRP && file.st_gid != group) ||
         (user != 0 && SYSTEM_CALL(fgetxattr, fd, "security.capability", 0, 0) > 0)) &&
        may_gain_privilege(fd))
        return DWELL_UNTRACED_SETUID;
    if (!resets_ids &&
        (SYSTEM_CALL(geteuid, 0, 0, 0, 0) != user || SYSTEM_CALL(getegid, 0, 0, 0, 0) != group))
        return DWELL_UNTRACED_EFFECTIVE_ID;
    return DWELL_UNTRACED_NONE;
}

static enum dwell_untraced_cause find_cause(struct dwell_inspection *inspection,
                                            struct program_file *file)
{
    uint64_t interpreter = program_file_find_segment(file, PT_INTERP);
    struct text loader = text_over(inspection->paths[0], PATH_MAX);
    enum dwell_untraced_cause cause;

    if (!file->is_64_bit)
        return DWELL_UNTRACED_32_BIT;
    if (ELF_FIELD(file, 0, Ehdr, e_machine) != __ehdr_start.e_machine)
        return DWELL_UNTRACED_PROCESSOR;
    if (!interpreter)
        return DWELL_UNTRACED_STATIC;
    program_file_add_string(file, ELF_FIELD(file, interpreter, Phdr, p_offset), "", &loader);
    if (starts_with(text_file_name(loader.start), "ld-musl"))
        return DWELL_UNTRACED_LIBC;
    cause = check_credentials(file->fd, inspection->resets_ids);
    if (!cause && inspection->runtime &&
        SYSTEM_CALL(faccessat, AT_FDCWD, inspection->runtime, R_OK, 0) < 0)
        return DWELL_UNTRACED_NO_RUNTIME;
    return cause;
}

/* $ORIGIN is the directory of the file itself, not that of a link to it. */
static void resolve_path(char path[PATH_MAX], int fd)
{
    TEXT(link, 64);
    long length;

    text_add(&link, "/proc/thread-self/fd/");
    text_add_decimal(&link, (uint64_t)fd);
    length = SYSTEM_CALL(readlinkat, AT_FDCWD, link.start, path, PATH_MAX - 1);
    if (length > 0)
        path[length] = '\0';
}

static void inspect_elf(struct dwell_inspection *inspection, struct program_file *file)
{
    struct dwell_untraced *result = &inspection->result;

    result->cause = find_cause(inspection, file);
    if (!result->cause)
        return;
    resolve_path(result->path, file->fd);
    inspection->libraries_left = LIBRARIES_MAX;
    result->has_hooks = program_file_find_segment(file, PT_INTERP)
                            ? has_hooks(&(struct module_file){inspection, file, result->path, 0})
                            : names_hook(file, SHT_SYMTAB);
}

static bool read_interpreter(struct program_file *file, char path[PATH_MAX])
{
    uint64_t offset = strlen("#!");
    struct text text;

    if (program_file_number(file, 0, 1) != '#' || program_file_number(file, 1, 1) != '!')
        return false;
    while (program_file_number(file, offset, 1) == ' ')
        offset++;
    text = text_over(path, PATH_MAX);
    program_file_add_string(file, offset, " \t\n", &text);
    return true;
}

void dwell_inspect_program(struct dwell_inspection *inspection)
{
    struct program_file file;
    bool is_script = true;

    for (int depth = 0; is_script && depth < SCRIPT_DEPTH_MAX &&
                        program_file_open(&file, inspection->result.path, inspection->windows[0]);
         depth++) {
        is_script = read_interpreter(&file, inspection->result.path);
        if (file.is_elf)
            inspect_elf(inspection, &file);
        program_file_close(&file);
    }
}
