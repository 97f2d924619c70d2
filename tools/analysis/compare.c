#include "analysis/compare.h"

/* A bisection needs no copy of the values, and is quicker than sorting them. */
int64_t least_limit_leaving(const int64_t *values, size_t count, size_t wanted)
{
    int64_t low = INT64_MAX, high = INT64_MIN; /* The largest value to go lies within these. */

    for (size_t i = 0; i < count; i++) {
        low = MIN(low, values[i]);
        high = MAX(high, values[i]);
    }
    while (low < high) {
        int64_t middle = low + (int64_t)(((uint64_t)high - (uint64_t)low) / 2);
        size_t above = 0;

        for (size_t i = 0; i < count && above <= wanted; i++)
            above += values[i] > middle;
        if (above > wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low + 1;
}
