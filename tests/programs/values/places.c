/* Calls whose arguments take each way of the calling conventions. */
#include "places.h"

#include <complex.h>
#include <stdbool.h>
#include <stdint.h>

enum color { NONE = -1, RED, GREEN = 200 };
enum mask { HIGH = 0x80000000U };
typedef char *text;

/* expect integers a=-1 b=255 c=-300 d=65535 e=-70000 f=4000000000 g=-5000000000
 * h=18446744073709551615 i=~1 j=-9 return=-7 */
CALLED short integers(signed char a, unsigned char b, short c, uint16_t d, int e, unsigned f,
                      long g, uint64_t h, bool i, int j)
{
    USE(a), USE(b), USE(c), USE(d), USE(e), USE(f), USE(g), USE(h), USE(i), USE(j);
    return (short)(zero - 7);
}

/* expect floats a=1.5 n=3 b=-2.25 c=3 d=4 e=5 f=6 g=7 h=8 i=9.5 j=10.5 return=0.125 */
CALLED float floats(float a, int n, double b, double c, double d, double e, double f, double g,
                    double h, float i, double j)
{
    USE(a), USE(n), USE(b), USE(c), USE(d), USE(e), USE(f), USE(g), USE(h), USE(i), USE(j);
    return 0.125F + (float)zero;
}

/* expect labels flag=0 color=-1 other=200 mask=2147483648 return=0 */
CALLED enum color labels(bool flag, enum color color, enum color other, enum mask mask)
{
    USE(flag), USE(color), USE(other), USE(mask);
    return (enum color)zero;
}

/* expect strings name=first alias=second buffer=* (char*)bytes=second size=3 return=irst
 * list[1]=two *name=102 */
CALLED const char *strings(const char *name, text alias, void *buffer, unsigned char *bytes,
                           int size, const char **list)
{
    USE_POINTER(alias), USE_POINTER(buffer), USE_POINTER(bytes), USE(size), USE_POINTER(list);
    return name + 1;
}

/* expect counted buffer@size=abc size=3 */
CALLED void counted(const void *buffer, long size)
{
    USE_POINTER(buffer), USE(size);
}

struct mixed {
    int count;
    float share;
    double weight;
};
struct triple {
    float x, y, z;
};
struct pair {
    long first, second;
};
struct large {
    long numbers[3];
    char tag[8];
};
struct __attribute__((packed)) packed {
    char tag;
    int number;
};
union either {
    double real;
    long whole;
};

/* expect small_structs m=? m.count=1 m.share=2.5 m.weight=3.5 t.x=4 t.y=5 t.z=6 u.whole=8 after=7
 * real=9 return.weight=3.5 */
CALLED struct mixed small_structs(struct mixed m, struct triple t, union either u, int after,
                                  double real)
{
    USE(m.count), USE(m.share), USE(t.x), USE(t.y), USE(t.z), USE(u.whole), USE(after), USE(real);
    return (struct mixed){11 + zero, 0, m.weight};
}

/* expect large_structs before=1 l.numbers[2]=4 l.tag=tag p.number=6 after=7 */
CALLED struct large large_structs(int before, struct large l, struct packed p, int after)
{
    USE(before), USE(p.tag), USE(p.number), USE(after);
    return l;
}

/* expect one_register_left e=5 p.first=6 p.second=7 f=8 q.second=10 g=11 */
CALLED void one_register_left(int a, int b, int c, int d, int e, struct pair p, int f,
                              struct pair q, int g)
{
    USE(a), USE(b), USE(c), USE(d), USE(e), USE(p.first), USE(p.second), USE(f);
    USE(q.first), USE(q.second), USE(g);
}

/* expect wide a=1 huge=? b=2 precise=? z=? real=2.5 c=3 d=4 e=5 f=6 return=? */
CALLED long double wide(int a, __int128 huge, int b, long double precise, double complex z,
                        double real, int c, int d, int e, int f)
{
    USE(a), USE(huge), USE(b), USE(creal(z)), USE(cimag(z)), USE(real);
    USE(c), USE(d), USE(e), USE(f);
    return precise;
}

/* expect variadic format=%d return=1 */
CALLED int variadic(const char *format, ...)
{
    USE_POINTER(format);
    return 1 + zero;
}

struct command {
    const char *name;
    char code[4];
    char next[4];
    short grid[2][3];
};
struct client {
    unsigned ready : 1;
    int level : 5;
    enum color color : 9;
    unsigned long wide : 40;
    union {
        int number;
        struct {
            short low, high;
        };
    };
    struct command *command;
    struct client *next;
    struct hidden *hidden;
};

/* expect fields c->ready=1 c->level=-3 c->color=200 c->wide=1099511627775 c->high=2
 * c->command->name=GET c->command->next=EFG c->command->grid[1][2]=6 c->hidden->secret=42
 * c->next->level=? c->command->code=ABCD */
CALLED void fields(struct client *c)
{
    USE_POINTER(c);
}

/* expect changes_at_once n=5 p=abc return=12 */
CALLED int changes_at_once(int n, const char *p)
{
    n++;
    p++;
    USE(*p);
    return n * 2;
}

/* expect takes_address n=5 */
CALLED void takes_address(int n)
{
    __asm__ volatile("" : : "r"(&n) : "memory");
}

struct hidden *find_hidden(void);

int main(void)
{
    static struct command command = {"GET", {'A', 'B', 'C', 'D'}, "EFG", {{1, 2, 3}, {4, 5, 6}}};
    static struct client client = {1, -3, GREEN, 0xffffffffff, {0x20001}, &command, 0, 0};
    static const char *list[] = {"one", "two"};
    static char second[] = "second";

    USE(integers(-1, 255, -300, 65535, -70000, 4000000000U, -5000000000, UINT64_MAX, true, -9));
    USE(floats(1.5F, 3, -2.25, 3, 4, 5, 6, 7, 8, 9.5F, 10.5));
    USE(labels(false, NONE, GREEN, HIGH));
    USE_POINTER(strings("first", second, second, (unsigned char *)second, 3, list));
    counted("abcdef", 3);
    USE(small_structs((struct mixed){1, 2.5F, 3.5}, (struct triple){4, 5, 6},
                      (union either){.whole = 8}, 7, 9)
            .count);
    USE(large_structs(1, (struct large){{2, 3, 4}, "tag"}, (struct packed){5, 6}, 7).tag[0]);
    one_register_left(1, 2, 3, 4, 5, (struct pair){6, 7}, 8, (struct pair){9, 10}, 11);
    USE(wide(1, 1, 2, 1, 1, 2.5, 3, 4, 5, 6));
    USE(variadic("%d", 1));
    client.hidden = find_hidden();
    __asm__ volatile("" : : "r"(&client), "r"(list) : "memory");
    fields(&client);
    USE(changes_at_once(5, "abc"));
    takes_address(5);
    return 0;
}
