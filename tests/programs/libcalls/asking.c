/* Asks for two versions of one function, of which the first library loaded has neither. */
#include <stdio.h>

int answer(void);
int old_answer(void);
__asm__(".symver old_answer, answer@V0");

int main(void)
{
    for (int i = 0; i < 3; i++)
        printf("%d %d\n", answer(), old_answer());
}
