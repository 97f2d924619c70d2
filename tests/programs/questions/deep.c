/* Recurses as deep as its argument says. */
#include <pthread.h>
#include <stdlib.h>

enum { FRAME_BYTES_MAX = 128, SPARE_BYTES = 1 << 20 };

static volatile long depth;

static void descend(void)
{
    if (--depth > 0)
        descend();
}

static void *start(void *unused)
{
    descend();
    return unused;
}

int main(int argc, char **argv)
{
    pthread_attr_t attributes;
    pthread_t thread;

    depth = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, depth * FRAME_BYTES_MAX + SPARE_BYTES);
    return pthread_create(&thread, &attributes, start, NULL) || pthread_join(thread, NULL);
}
