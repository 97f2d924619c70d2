/* Defines `answer` in the version VERSION, which the build names in a version script. */
#ifndef VERSION
#define VERSION 1
#endif

int answer(void)
{
    return VERSION;
}

#ifdef WITH_OLD
int old_answer(void)
{
    return 0;
}

__asm__(".symver old_answer, answer@V0");
#endif
