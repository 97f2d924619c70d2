/* Forks while another thread is inside dl_iterate_phdr(), whose lock the child never gets back. */
#include "../scenario.h"

#include <dlfcn.h>
#include <link.h>
#include <semaphore.h>

static sem_t is_inside;

UNTRACED static int stay(struct dl_phdr_info *module, size_t bytes, void *unused)
{
    (void)module, (void)bytes, (void)unused;
    sem_post(&is_inside);
    return pause();
}

UNTRACED static void *hold_lock(void *unused)
{
    dl_iterate_phdr(stay, NULL);
    return unused;
}

UNTRACED __attribute__((noinline)) static void in_child(void *library)
{
    step();
    REQUIRE(dlsym(library, "cos"));
    /* It has another user, so the loader changes no list. */
    REQUIRE(dlclose(library) == 0);
    exit(0);
}

UNTRACED int main(int count, char **arguments)
{
    void *library = dlopen("libm.so.6", RTLD_NOW);
    pid_t child;

    REQUIRE(count == 2 && dlopen("libm.so.6", RTLD_NOW));
    sem_init(&is_inside, 0, 0);
    start_thread(hold_lock, NULL);
    sem_wait(&is_inside);
    child = strcmp(arguments[1], "fork") == 0 ? fork() : _Fork();
    if (child == 0)
        in_child(library);
    await_success(child);
    step();
    return 0;
}
