/* One very deep recursion, on a thread with room for it. Usage: deep FRAMES. */
#include <pthread.h>

#include "workload.h"

enum { FRAME_BYTES_MAX = 128, SPARE_BYTES = 1 << 20 };

NOINLINE static void descend(long frames)
{
    if (frames > 1)
        descend(frames - 1);
    work(1);
}

static void *start(void *frames)
{
    descend(*(long *)frames);
    return NULL;
}

int main(int argc, char **argv)
{
    long frames = argument(argc, argv, 1, 1);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, frames * FRAME_BYTES_MAX + SPARE_BYTES);
    if (pthread_create(&thread, &attributes, start, &frames) != 0)
        return EXIT_FAILURE;
    return pthread_join(thread, NULL);
}
