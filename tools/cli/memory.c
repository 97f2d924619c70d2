#include "cli/memory.h"

#include "cli/messages.h"
#include "output/text.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    KB = 1024,
    /* 1/16 of the free memory is left for page tables and for the cache of the files in use. */
    RESERVE_PARTS = 16,
    /* Thread stacks count against the limit even where unused, so together they get only 1/8. */
    STACKS_PARTS = 8,
    STACK_BYTES_MIN = 1 << 20,
    STACK_BYTES_MAX = 8 << 20,
};

struct cgroup_files {
    const char *line; /* A regex for the group's path in /proc/self/cgroup. */
    const char *root, *limit, *usage;
    const char *cache_prefix; /* What the keys for the page cache start with in memory.stat. */
};

static const struct cgroup_files cgroup_versions[] = {
    {"^0::(.*)$", "/sys/fs/cgroup", "memory.max", "memory.current", ""},
    {"^\\d+:memory:(.*)$", "/sys/fs/cgroup/memory", "memory.limit_in_bytes",
     "memory.usage_in_bytes", "total_"},
};

static bool is_limited;
static struct rlimit inherited;
/* The message is formatted in advance, since nothing can be allocated when it is needed. */
static char refusal[256] = "dwell: out of memory\n";

/* Returns the first capture of the regex `pattern` in a file, or NULL. */
static char *find_in_file(const char *directory, const char *name, const char *pattern)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *text = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) && g_regex_match(regex, text, 0, &match)
               ? g_match_info_fetch(match, 1)
               : NULL;
}

/* The number on the line that starts with `prefix` and `key`. */
static int64_t read_number(const char *directory, const char *name, const char *prefix,
                           const char *key, int64_t otherwise)
{
    g_autofree char *pattern = g_strdup_printf("^%s%s\\s*(\\d+)", prefix, key);
    g_autofree char *digits = find_in_file(directory, name, pattern);

    return digits ? g_ascii_strtoll(digits, NULL, 10) : otherwise;
}

/* Returns the least free memory of our cgroup and its ancestors. The page cache counts as free.
 * Inside a container only the top of the path may exist. */
static int64_t cgroup_room(const struct cgroup_files *files)
{
    g_autofree char *path = find_in_file("/proc/self", "cgroup", files->line);
    int64_t room = INT64_MAX;

    for (char *end = path ? strchr(path, '\0') : NULL; end; end = strrchr(path, '/')) {
        *end = '\0';

        g_autofree char *group = g_strconcat(files->root, path, NULL);
        int64_t used = read_number(group, files->usage, "", "", 0) -
                       read_number(group, "memory.stat", files->cache_prefix, "active_file", 0) -
                       read_number(group, "memory.stat", files->cache_prefix, "inactive_file", 0);
        int64_t limit = read_number(group, files->limit, "", "", INT64_MAX);

        room = MIN(room, limit - CLAMP(used, 0, limit));
    }
    return room;
}

struct room {
    int64_t bytes;
    const char *limiter;
};

static void narrow(struct room *room, int64_t bytes, const char *limiter)
{
    if (bytes < room->bytes)
        *room = (struct room){MAX(bytes, 0), limiter};
}

static int64_t room_within(int resource, const char *key)
{
    struct rlimit limit;

    getrlimit(resource, &limit);
    return (int64_t)MIN(limit.rlim_cur, INT64_MAX) -
           KB * read_number("/proc/self", "status", "", key, 0);
}

/* How much can be allocated before the OOM killer strikes. These limits do not make an
 * allocation fail. */
static struct room find_physical_room(void)
{
    int64_t free_kb = read_number("/proc", "meminfo", "", "MemAvailable:", INT64_MAX / KB / 2) +
                      read_number("/proc", "meminfo", "", "SwapFree:", 0);
    struct room room = {KB * free_kb, "this machine"};

    for (size_t i = 0; i < G_N_ELEMENTS(cgroup_versions); i++)
        narrow(&room, cgroup_room(&cgroup_versions[i]), "the container's limit");
    room.bytes -= room.bytes / RESERVE_PARTS;
    return room;
}

static void fit_threads(int64_t room_bytes)
{
    int64_t stack_bytes = room_bytes / STACKS_PARTS / g_get_num_processors();
    pthread_attr_t attributes;

    if (stack_bytes >= STACK_BYTES_MAX)
        return;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, MAX(stack_bytes, STACK_BYTES_MIN));
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

static void restore_limit(void)
{
    setrlimit(RLIMIT_DATA, &inherited);
}

static void say_refusal(void)
{
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, refusal, strlen(refusal));
}

void memory_set_limit(void)
{
    struct room room = find_physical_room();
    rlim_t wanted = room.bytes + KB * read_number("/proc/self", "status", "", "VmData:", 0);

    narrow(&room, room_within(RLIMIT_AS, "VmSize:"), "ulimit -v");
    narrow(&room, room_within(RLIMIT_DATA, "VmData:"), "ulimit -d");
    g_snprintf(refusal, sizeof refusal,
               "dwell: out of memory: this needs more than the %s that %s leaves. Allow more, or "
               "read less of the trace, as with --from and --to, --thread or --function\n",
               text_size(room.bytes).text, room.limiter);
    is_limited = at_quick_exit(say_refusal) == 0;
    fit_threads(room.bytes);

    getrlimit(RLIMIT_DATA, &inherited);
    pthread_atfork(NULL, NULL, restore_limit);
    setrlimit(RLIMIT_DATA, &(struct rlimit){MIN(wanted, inherited.rlim_cur), inherited.rlim_max});
}

void memory_refuse(void)
{
    static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    static bool is_ending;

    /* Other threads block here until the process ends. The lock is recursive because this thread
     * comes back if an exit handler fails to allocate. */
    pthread_mutex_lock(&lock);
    if (is_limited && !is_ending) {
        is_ending = true;
        quick_exit(STATUS_FAILED);
    }
    say_refusal();
    _exit(STATUS_FAILED);
}
