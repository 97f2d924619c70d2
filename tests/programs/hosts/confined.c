/* Programs that lock their memory, or give up their capabilities. */
#include "../scenario.h"

#include <dirent.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

int capset(cap_user_header_t header, cap_user_data_t data);

enum { KB = 1024, SLACK_KB = 512, THREAD_STACK_BYTES = 64 * KB };

UNTRACED static unsigned long read_status(const char *task, const char *field, int base)
{
    char path[300], line[256];
    unsigned long value = 0;
    FILE *status;

    (void)snprintf(path, sizeof path, "/proc/self/task/%s/status", task);
    REQUIRE(status = fopen(path, "r"));
    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, field, strlen(field)) == 0)
            value = strtoul(line + strlen(field), NULL, base);
    }
    (void)fclose(status);
    return value;
}

UNTRACED static unsigned long locked_kb(void)
{
    return read_status("..", "VmLck:", 10);
}

static void *worker(void *argument)
{
    steps(10L * MANY);
    return argument;
}

/* Whatever the tracer maps meanwhile, the program can still lock up to its limit. */
UNTRACED static void use_up_limit(int flags)
{
    struct rlimit limit;
    size_t bytes;
    void *memory;

    steps(MANY);
    REQUIRE(mlockall(flags) == 0);
    REQUIRE(!(flags & MCL_CURRENT) || locked_kb() > KB);
    REQUIRE(locked_kb() < 4UL * KB);
    join(start_thread_with_stack(worker, THREAD_STACK_BYTES));
    REQUIRE(locked_kb() < 4UL * KB);
    getrlimit(RLIMIT_MEMLOCK, &limit);
    bytes = limit.rlim_cur - (locked_kb() + SLACK_KB) * KB;
    memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED && mlock(memory, bytes) == 0);
    join(start_thread_with_stack(worker, THREAD_STACK_BYTES));
}

static void locks_present_memory(void)
{
    use_up_limit(MCL_CURRENT);
}

static void locks_future_memory(void)
{
    use_up_limit(MCL_FUTURE);
}

static void locks_all_memory(void)
{
    use_up_limit(MCL_CURRENT | MCL_FUTURE);
}

static void is_too_large_to_lock(void)
{
    void *volatile block = malloc(16 << 20);

    REQUIRE(mlockall(MCL_CURRENT) < 0 && errno == ENOMEM && locked_kb() == 0);
    free(block);
}

UNTRACED static unsigned long capabilities_of_all_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    unsigned long all = 0;

    for (const struct dirent *task; (task = readdir(tasks));) {
        if (*task->d_name != '.')
            all |=
                read_status(task->d_name, "CapPrm:", 16) | read_status(task->d_name, "CapEff:", 16);
    }
    closedir(tasks);
    return all;
}

static struct __user_cap_header_struct this_thread = {_LINUX_CAPABILITY_VERSION_3, 0};
static struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3];

static void drops_capabilities(void)
{
    PRIVILEGED(!capabilities_of_all_threads());
    REQUIRE(capset(&this_thread, none) == 0 && capabilities_of_all_threads() == 0);
    steps(MANY);
}

static void drops_capabilities_directly(void)
{
    PRIVILEGED(!capabilities_of_all_threads());
    REQUIRE(syscall(SYS_capset, &this_thread, none) == 0);
    for (int i = 0; i < 500 && capabilities_of_all_threads(); i++)
        sleep_ns(LINGER_NS);
    REQUIRE(capabilities_of_all_threads() == 0);
    steps(MANY);
}

MAIN(CASE(locks_present_memory), CASE(locks_future_memory), CASE(locks_all_memory),
     CASE(is_too_large_to_lock), CASE(drops_capabilities), CASE(drops_capabilities_directly))
