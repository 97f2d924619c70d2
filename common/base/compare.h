/* A three-way comparison that cannot overflow, for sorting. */
#pragma once

/* -1, 0 or 1, as `a` is less than, equal to or greater than `b`. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
