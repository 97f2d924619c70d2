/* A function that begins by calling a library. */
#include <unistd.h>

__attribute__((noipa)) int pass_on(void)
{
    return getppid();
}

int main(void)
{
    for (int i = 0; i < 100; i++)
        pass_on();
    return 0;
}
