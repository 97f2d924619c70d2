/* One tiny function, called often enough to be throttled. */
#include "../scenario.h"

int main(void)
{
    steps(3000000);
}
