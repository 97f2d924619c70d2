/* What a compiler makes of check() when it splits off the rare part, and of scale() when it clones
 * it for two constants. The assembler names stand in for the compiler's own. */
#define KEPT __attribute__((noinline, used))

static volatile int sink;

static void check_part(int value) __asm__("check.part.0");
static void scale_by_2(void) __asm__("scale.constprop.0");
static void scale_by_3(void) __asm__("scale.constprop.1");

static KEPT void check_part(int value)
{
    sink += value;
}

KEPT void check(int value)
{
    if (value % 10 == 0)
        check_part(value);
    sink++;
}

static KEPT void scale_by_2(void)
{
    sink *= 2;
}

static KEPT void scale_by_3(void)
{
    sink *= 3;
}

int main(void)
{
    for (int i = 0; i < 100; i++)
        check(i);
    scale_by_2();
    scale_by_3();
    scale_by_3();
    return 0;
}
