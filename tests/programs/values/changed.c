/* Functions whose signatures an optimiser changes. */
#include "places.h"

#include <stdbool.h>

struct point {
    long x, y;
};

/* expect drops_first unused=~1 kept=2 flag=1 return=3 */
static CALLED int drops_first(int unused, int kept, bool flag)
{
    (void)unused;
    USE(flag);
    return kept + 1;
}

/* expect gets_constants factor=~-7 name=~fixed real=~1.5 n=3 return=-21 */
static CALLED int gets_constants(int factor, const char *name, double real, int n)
{
    USE_POINTER(name), USE(real);
    return factor * n;
}

/* expect reads_one_field p->y=~20 n=4 return=24 */
static CALLED long reads_one_field(const struct point *p, int n)
{
    return p->y + n;
}

/* expect takes_half p.x=~10 p.y=~20 n=5 */
static CALLED void takes_half(struct point p, int n)
{
    USE(p.y), USE(n);
}

/* expect result_is_ignored n=6 return=~1006 */
static CALLED int result_is_ignored(int n)
{
    USE(n);
    return n + 1000;
}

/* expect result_is_constant n=7 return=~77 */
static CALLED int result_is_constant(int n)
{
    USE(n);
    return 77;
}

/* expect ignores_one unused=~8 n=9 return=~9 */
CALLED int ignores_one(int unused, int n)
{
    (void)unused;
    USE(n);
    return n;
}

/* expect overwrites a=~1 b=~2 c=~3 */
static CALLED void overwrites(int a, int b, int c)
{
    a = b;
    c = 99;
    USE(a), USE(b), USE(c);
}

/* expect doubles_constant n=~21 m=~1 */
static CALLED void doubles_constant(int n, int m)
{
    n *= 2;
    m++;
    USE(n), USE(m);
}

/* expect shifts_stack unused=~0 a=1 f=6 g=~7 h=~8 i=~9 j=~10 */
static CALLED void shifts_stack(int unused, int a, int b, int c, int d, int e, int f, int g, int h,
                                int i, int j)
{
    (void)unused;
    USE(a), USE(b), USE(c), USE(d), USE(e), USE(f), USE(g), USE(h), USE(i), USE(j);
}

/* expect stays_whole a=1 name=whole return=2 */
static CALLED int stays_whole(int a, const char *name)
{
    USE_POINTER(name);
    return a + 1;
}

/* expect is_passed_on unused=~1 n=11 return=5.5 */
static CALLED double is_passed_on(int unused, int n)
{
    (void)unused;
    return n / 2.0;
}

CALLED double passes_on(int n)
{
    return is_passed_on(1, n);
}

/* expect is_called_back n=12 return=13 */
static int is_called_back(int n)
{
    USE(n);
    return n + 1;
}

int main(void)
{
    int (*volatile callback)(int) = is_called_back;
    struct point point = {10 + zero, 20 + zero};

    USE(drops_first(1 + zero, 2 + zero, !zero));
    USE(gets_constants(-7, "fixed", 1.5, 3 + zero));
    USE(reads_one_field(&point, 4 + zero));
    takes_half(point, 5 + zero);
    result_is_ignored(6 + zero);
    USE(result_is_constant(7 + zero));
    USE(ignores_one(8 + zero, 9 + zero));
    overwrites(1 + zero, 2 + zero, 3 + zero);
    doubles_constant(21, 1 + zero);
    shifts_stack(zero, 1 + zero, 2 + zero, 3 + zero, 4 + zero, 5 + zero, 6 + zero, 7 + zero,
                 8 + zero, 9 + zero, 10 + zero);
    USE(stays_whole(1 + zero, &"whole"[zero]));
    USE(passes_on(11 + zero));
    callback(12);
    return 0;
}
