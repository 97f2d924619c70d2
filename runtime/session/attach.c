/* Sets up a new thread's state, and the pthread key that reports the thread's end. */
#include "session/attach.h"

#include "modules/loader.h"
#include "session/session.h"
#include "thread/counters.h"
#include "thread/threads.h"

#include <pthread.h>

static INHERITED pthread_key_t ending_key;
static INHERITED int (*set_specific)(pthread_key_t key, const void *value);

/* In a forked child, the thread begins with the frames that were open in its parent. */
static void inherit_stack(struct thread *thread, const struct thread *parent)
{
    if (parent->is_saved_for_fork) {
        thread->encoding.track = parent->encoding.track;
        thread->encoding.track.counts = (struct dwell_buffer){0};
        thread->encoding.track.now = thread->encoding.track.block_number = 0;
    }
    thread->encoding.track.began_midway = true;
}

struct thread *attach_own_thread(void)
{
    struct thread *thread = session_own_thread();
    stack_t altstack = {0};

    if (thread || !(thread = thread_create()))
        return thread;
    if (own_thread)
        inherit_stack(thread, own_thread);
    os_signal_stack(&altstack);
    thread->altstack_start = (uintptr_t)altstack.ss_sp;
    thread->altstack_bytes = altstack.ss_size;
    thread->calibration.cost = (struct dwell_cost){0};
    own_thread = thread;
    own_writer = thread->writer;
    counters_attach();
    if (set_specific)
        set_specific(ending_key, thread);
    return thread;
}

void attach_start(void (*on_ending)(void *thread))
{
    /* glibc stores the values of later keys in memory from the program's allocator. */
    enum { KEYS_WITHOUT_ALLOCATION = 32 };
    __typeof__(pthread_key_create) *create_key = loader_find_in_libc("pthread_key_create");
    __typeof__(pthread_key_delete) *delete_key = loader_find_in_libc("pthread_key_delete");
    pthread_key_t keys[KEYS_WITHOUT_ALLOCATION];
    size_t count = 0;

    /* Take the last key that needs no allocation, and give the others back. A glibc in another
     * dlmopen namespace numbers its keys from 0 again but stores their values in the same array, so
     * a low key would collide. */
    while (count < COUNT_OF(keys) && create_key(&keys[count], on_ending) == 0 &&
           keys[count++] < KEYS_WITHOUT_ALLOCATION - 1)
        continue;
    if (count > 0 && keys[count - 1] < KEYS_WITHOUT_ALLOCATION) {
        ending_key = keys[--count];
        set_specific = loader_find_in_libc("pthread_setspecific");
    }
    while (count > 0)
        delete_key(keys[--count]);
}
