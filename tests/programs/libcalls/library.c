#include "library.h"

#include <dlfcn.h>
#include <stdarg.h>

int add_one(int value)
{
    return value + 1;
}

int add_two(int value)
{
    volatile int result = add_one(add_one(value));
    return result;
}

int only_called(int value)
{
    return value + 3;
}

static int implementation(void)
{
    return 7;
}

__attribute__((used)) static int (*choose(void))(void)
{
    return implementation;
}

int chosen_at_load(void) __attribute__((ifunc("choose")));

int (*address_of_add_one(void))(int)
{
    return add_one;
}

int call_back(int (*callback)(int), int value)
{
    return callback(value) + 1;
}

int forward(int value)
{
    return add_two(value);
}

long ping(long count)
{
    return count == 0 ? 0 : pong(count - 1);
}

long pong(long count)
{
    return ping(count);
}

void *look_up(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}

long weigh_integers(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j;
}

double weigh_listed(int count, ...)
{
    double sum = 0;
    va_list values;
    va_start(values, count);
    for (int i = 1; i <= count; i++)
        sum += i * va_arg(values, double);
    va_end(values);
    return sum;
}

long double scale_long(long double value, long double factor)
{
    return value * factor;
}

long double complex rotate(long double complex value)
{
    return -cimagl(value) + creall(value) * I;
}

struct pair swap_pair(struct pair pair)
{
    return (struct pair){pair.second, pair.first};
}

struct quartet reverse_quartet(struct quartet quartet)
{
    const double *parts = quartet.parts;
    return (struct quartet){{parts[3], parts[2], parts[1], parts[0]}};
}

struct large double_large(struct large large)
{
    for (int i = 0; i < 20; i++)
        large.parts[i] *= 2;
    return large;
}

vector weigh_vectors(vector a, vector b, vector c, vector d, vector e, vector f, vector g, vector h,
                     vector i)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
}
