/* A library that is not instrumented. */
#pragma once

#include <complex.h>

#ifndef VECTOR_BYTES
#define VECTOR_BYTES 16
#endif

typedef double vector __attribute__((vector_size(VECTOR_BYTES)));

struct pair {
    long first, second;
};

struct quartet {
    double parts[4];
};

struct large {
    long parts[20];
};

int add_one(int value);
int add_two(int value); /* By two calls of add_one() through the library's own PLT. */
int only_called(int value);
int chosen_at_load(void);
int (*address_of_add_one(void))(int);
int call_back(int (*callback)(int), int value);
/* These are tail calls. */
int forward(int value);
long ping(long count);
long pong(long count);
void *look_up(const char *name);

long weigh_integers(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j);
double weigh_listed(int count, ...);
long double scale_long(long double value, long double factor);
long double complex rotate(long double complex value);
struct pair swap_pair(struct pair pair);
struct quartet reverse_quartet(struct quartet quartet);
struct large double_large(struct large large);
vector weigh_vectors(vector a, vector b, vector c, vector d, vector e, vector f, vector g, vector h,
                     vector i);
