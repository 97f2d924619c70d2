/* Built several times under one file name, with other values of CALLS. */
#ifndef CALLS
#define CALLS 1
#endif

static void helper(void)
{
}

void run(void)
{
    for (int i = 0; i < CALLS; i++)
        helper();
}
