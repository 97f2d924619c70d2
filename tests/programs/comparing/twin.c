/* Compiled twice into one program, with other values of ENTRY and CALLS. */
#ifndef ENTRY
#define ENTRY first
#define CALLS 1
#endif

static void helper(void)
{
}

void ENTRY(void)
{
    for (int i = 0; i < CALLS; i++)
        helper();
}
