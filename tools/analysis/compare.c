#include "analysis/compare.h"

enum { BIN_BITS = 11, BINS = 1 << BIN_BITS };

/* Narrows a range down with histograms. That needs no copy of the values, and is far quicker than
 * sorting them. */
int64_t least_limit_leaving(const int64_t *values, size_t count, size_t wanted)
{
    int64_t low = INT64_MAX, high = INT64_MIN; /* The largest value to go lies within these. */

    for (size_t i = 0; i < count; i++) {
        low = MIN(low, values[i]);
        high = MAX(high, values[i]);
    }
    while (low < high) {
        uint64_t width = (uint64_t)high - (uint64_t)low;
        int shift = MAX(64 - BIN_BITS - __builtin_clzll(width), 0);
        size_t counts[BINS] = {0}, bin = BINS - 1;

        for (size_t i = 0; i < count; i++) {
            uint64_t offset = (uint64_t)values[i] - (uint64_t)low;

            if (offset <= width)
                counts[offset >> shift]++;
        }
        for (; counts[bin] <= wanted; bin--)
            wanted -= counts[bin];

        uint64_t start = (uint64_t)bin << shift;

        high = (int64_t)((uint64_t)low + MIN(start + ((UINT64_C(1) << shift) - 1), width));
        low = (int64_t)((uint64_t)low + start);
    }
    return low + 1;
}
