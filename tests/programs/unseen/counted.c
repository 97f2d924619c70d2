/* A program with hooks, which needs no header and so builds for any target. */
static __attribute__((noinline)) void counted(void)
{
    __asm__ volatile("");
}

int main(void)
{
    for (int i = 0; i < 7; i++)
        counted();
    return 0;
}
