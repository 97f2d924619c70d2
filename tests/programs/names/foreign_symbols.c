/* Functions with the symbols that GCC 14, clang 19, gfortran and flang give, so that none of these
 * is needed. Each is called once, on a small stack. */
#include <pthread.h>

#ifdef ONLY_CALLS
#define FUNCTION(name, symbol) void name(void) __asm__(symbol);
#else
#define FUNCTION(name, symbol)                                                                     \
    void name(void) __asm__(symbol);                                                               \
    void name(void)                                                                                \
    {                                                                                              \
    }
#endif

FUNCTION(constrained, "_Z5twiceIiET_S0_Qsr3stdE8integralIS0_E")
FUNCTION(hidden_friend, "_ZN2ns3boxIiEF4sameES1_S1_")
FUNCTION(lambda, "_ZZ5twiceIiET_S0_Q8integralIS0_EENKUlS0_E_clIiEEDaS0_QgtszfL0p_Li1E")
FUNCTION(conversion, "_ZNK2ns3boxIiEcvNS0_IlEEEv")
FUNCTION(unnamed, "_ZN3boxUt10_4stepEv")
FUNCTION(gfortran, "__grid_MOD_relax")
FUNCTION(flang, "_QMmeshPrefine")

#ifndef ONLY_FUNCTIONS
enum { STACK_BYTES = 128 << 10, STACK_LEFT_BYTES = 10 << 10 };

static __attribute__((noinline)) void call_all(void)
{
    constrained();
    hidden_friend();
    lambda();
    conversion();
    unnamed();
    gfortran();
    flang();
}

static void *work(void *unused)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t bytes;

    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom, &bytes);

    volatile char used[(char *)&bytes - (char *)bottom - STACK_LEFT_BYTES];

    used[0] = 0;
    call_all();
    return used[0] ? bottom : unused;
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    return pthread_create(&thread, &attributes, work, NULL) || pthread_join(thread, NULL);
}
#endif
