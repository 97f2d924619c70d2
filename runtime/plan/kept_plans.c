#include "plan/kept_plans.h"

#include "common/format/checksum.h"
#include "common/launch/settings.h"
#include "os/credentials.h"

#include <string.h>
#include <sys/auxv.h>

#define SUFFIX ".plan"

enum { FOLDER_MODE = 0700, NAME_BYTES = 48 };

/* The functions and the calls follow. */
struct head {
    uint64_t identity, checksum;
    uint32_t count, call_count;
};

/* Under sudo, HOME may still be another user's. */
static bool may_create_in(const char *path)
{
    struct stat status = {0};

    return os_stat(path, &status) == 0 && (status.st_uid == os_user() || status.st_uid == 0);
}

/* Returns `fd` if only the user can reach the file, and otherwise closes it. */
static int keep_if_private(int fd, mode_t type, struct stat *status)
{
    if (fd >= 0 && os_stat_open(fd, status) == 0 && (status->st_mode & S_IFMT) == type &&
        status->st_uid == os_user() && !(status->st_mode & (S_IRWXG | S_IRWXO)))
        return fd;
    os_close(fd);
    return -EACCES;
}

static bool enter_folder(struct text *path, const char *name)
{
    if (!may_create_in(*path->start ? path->start : "/"))
        return false;
    text_add(path, name);
    return !path->is_cut && os_make_directory(path->start, FOLDER_MODE) != -ENOENT;
}

int kept_plans_open(char *const *environment)
{
    const char *cache = dwell_find_variable(environment, "XDG_CACHE_HOME");
    const char *home = dwell_find_variable(environment, "HOME");
    struct stat status = {0};
    TEXT(path, PATH_MAX);

    if (getauxval(AT_SECURE) || os_effective_ids_differ())
        return -EPERM;
    if (cache && *cache == '/') {
        const char *name = text_file_name(cache) - 1;

        text_add_bytes(&path, cache, (size_t)(name - cache));
        if (os_exists(AT_FDCWD, cache))
            text_add(&path, name);
        else if (!enter_folder(&path, name))
            return -ENOENT;
    } else if (home && *home == '/' && home[1]) {
        text_add(&path, home);
        if (!enter_folder(&path, "/.cache"))
            return -ENOENT;
    } else {
        return -ENOENT;
    }
    if (!enter_folder(&path, "/dwell"))
        return -ENOENT;
    return keep_if_private(os_open(AT_FDCWD, path.start, O_RDONLY | O_DIRECTORY | O_NOFOLLOW),
                           S_IFDIR, &status);
}

static struct head head_of(struct plan_key key, const struct plan *plan)
{
    return (struct head){
        key.identity, dwell_checksum(key.identity + plan->count, plan->functions, plan_bytes(plan)),
        (uint32_t)plan->count, (uint32_t)plan->call_count};
}

static void add_name(struct text *name, uint64_t number)
{
    text_add_hex(name, number, 16);
    text_add(name, SUFFIX);
}

/* The file is copied and not mapped, so that nobody can change it once it has been checked. */
static bool read_body(int fd, const struct head *head, size_t bytes, struct plan *plan)
{
    plan->count = head->count;
    plan->call_count = head->call_count;
    return plan_bytes(plan) == bytes && plan_allocate(plan) &&
           os_read_at(fd, plan->memory.data, bytes, sizeof *head) == (long)bytes;
}

bool kept_plans_read(int folder, struct plan_key key, const struct elf_file *code,
                     struct plan *plan)
{
    struct stat status = {0};
    struct head head = {0};
    TEXT(name, NAME_BYTES);
    bool is_good;
    int fd;

    *plan = (struct plan){0};
    add_name(&name, key.name);
    fd = keep_if_private(os_open(folder, name.start, O_RDONLY | O_NOFOLLOW | O_NONBLOCK), S_IFREG,
                         &status);
    is_good = fd >= 0 && os_read_at(fd, &head, sizeof head, 0) == sizeof head &&
              head.identity == key.identity &&
              (size_t)status.st_size - sizeof head <= KEPT_BYTES_MAX &&
              read_body(fd, &head, (size_t)status.st_size - sizeof head, plan) &&
              head.checksum == head_of(key, plan).checksum && plan_is_valid(plan, code);
    os_close(fd);
    if (!is_good)
        plan_clear(plan, DWELL_PATCH_NONE);
    return is_good;
}

struct usage {
    uint64_t files, bytes;
    time_t oldest_time;
    char oldest[NAME_BYTES];
};

static void add_to_usage(int folder, const char *name, void *data)
{
    struct usage *usage = data;
    struct stat status = {0};
    size_t length = strlen(name);
    int fd;

    if (length != 16 + strlen(SUFFIX) || strcmp(name + 16, SUFFIX) != 0)
        return;
    fd = os_open(folder, name, O_PATH | O_NOFOLLOW);
    if (fd >= 0 && os_stat_open(fd, &status) == 0 && !S_ISDIR(status.st_mode)) {
        time_t used = MAX(status.st_atime, status.st_mtime);

        if (usage->files++ == 0 || used < usage->oldest_time) {
            usage->oldest_time = used;
            memcpy(usage->oldest, name, length + 1);
        }
        usage->bytes += (uint64_t)status.st_size;
    }
    os_close(fd);
}

/* Removes the plans that have gone unused for longest. */
static bool make_room(int folder, uint64_t bytes)
{
    for (;;) {
        int listing = os_open(folder, ".", O_RDONLY | O_DIRECTORY);
        struct usage usage = {0};

        os_list_directory(listing, add_to_usage, &usage);
        os_close(listing);
        if (usage.files < KEPT_PLANS_MAX && usage.bytes + bytes <= KEPT_BYTES_MAX)
            return true;
        if (os_unlink(folder, usage.oldest) < 0)
            return false;
    }
}

void kept_plans_write(int folder, struct plan_key key, const struct plan *plan)
{
    const struct head head = head_of(key, plan);
    size_t bytes = sizeof head + plan_bytes(plan);
    TEXT(name, NAME_BYTES);
    TEXT(draft, NAME_BYTES);
    int fd;

    add_name(&name, key.name);
    /* If the process is killed, the draft is removed in time like any unused plan. */
    add_name(&draft, os_random());
    os_unlink(folder, name.start);
    if (bytes > KEPT_BYTES_MAX || os_check_room(folder, bytes, bytes) < 0 ||
        !make_room(folder, bytes))
        return;
    fd = os_open(folder, draft.start, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0 && (os_write_at(fd, &head, sizeof head, 0) < 0 ||
                    os_write_at(fd, plan->functions, bytes - sizeof head, sizeof head) < 0 ||
                    os_rename(folder, draft.start, folder, name.start) < 0))
        os_unlink(folder, draft.start);
    os_close(fd);
}
