/* A library with a lock of its own. Built as a program, it loads and runs the libraries named. */
#include "turns.h"

#include <dlfcn.h>

static pthread_mutex_t plugin_lock = PTHREAD_MUTEX_INITIALIZER;

static NOINLINE void plugin_want(void)
{
    pthread_mutex_lock(&plugin_lock);
    pthread_mutex_unlock(&plugin_lock);
}

void plugin_hold(void)
{
    pthread_mutex_lock(&plugin_lock);
    make_wait(plugin_want, &plugin_lock);
    pthread_mutex_unlock(&plugin_lock);
    join_waiter();
}

int main(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        void *library = dlopen(words[i], RTLD_LAZY);

        ((void (*)(void))dlsym(library, "plugin_hold"))();
        dlclose(library);
    }
    return 0;
}
