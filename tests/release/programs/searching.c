/* A library for other languages to call. Its time goes to memchr(). */
#include "../../programs/sampling/sampling.h"

void search_for_a_while(void);

void search_for_a_while(void)
{
    warm_up();
    be_sampled();
    /* Go's call of this function is only counted, and a tail call would be too. */
    found = NULL;
}
