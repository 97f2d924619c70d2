#include "analysis/compare.h"

#include <stdlib.h>

static int compare_descending(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)b, *(const int64_t *)a);
}

int64_t least_limit_leaving(int64_t *values, size_t count, size_t wanted)
{
    qsort(values, count, sizeof *values, compare_descending);
    return values[wanted] + 1;
}
