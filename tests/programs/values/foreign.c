/* A function whose debug data does not say that it has another calling convention. */
#include "places.h"

#ifdef __x86_64__
__attribute__((ms_abi))
#endif
CALLED void
windows(int a, int b)
{
    USE(a), USE(b);
}

int main(void)
{
    windows(1 + zero, 2 + zero);
    return 0;
}
