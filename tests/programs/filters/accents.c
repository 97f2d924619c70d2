/* Functions whose names differ in characters of one, two and three bytes. */
#define EMPTY(name)                                                                                \
    static __attribute__((noinline)) void name(void)                                               \
    {                                                                                              \
    }

EMPTY(cafe)
EMPTY(café)
EMPTY(caf中)
EMPTY(cafés)

int main(void)
{
    cafe();
    café();
    caf中();
    cafés();
    return 0;
}
