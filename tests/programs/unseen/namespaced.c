/* A library for dlmopen() that uses the state of its own glibc. */
#include "../scenario.h"

#include <setjmp.h>

static jmp_buf landing;

static __attribute__((noinline)) void jump(void)
{
    longjmp(landing, 1);
}

void run(void)
{
    pthread_key_t key;

    REQUIRE(pthread_key_create(&key, NULL) == 0 && !pthread_getspecific(key));
    if (setjmp(landing) == 0)
        jump();
    sleep_ns(LINGER_NS);
    exit(0);
}
