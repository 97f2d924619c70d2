/* Statistics that assume nothing about the shape of the noise. */
#pragma once

#include <glib.h>

/* Finite values in rising order. */
typedef struct series {
    double *values;
    guint count;
} Series;

/* Copies `values`, leaving out those that are not finite. */
struct series series_of(const double *values, guint count);
void series_clear(struct series *series);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Series, series_clear)

/* Interpolated between neighbours. 0 for an empty series. */
double series_quantile(struct series series, double fraction);
/* The distance between the quartiles. */
double series_spread(struct series series);
double median_of(const double *values, guint count);

/* The two-sided p-value of the Mann-Whitney test. It is exact, with ties too, up to about 25 values
 * a side, and a normal approximation beyond. */
double rank_test(struct series before, struct series after);
/* The least p-value that series of these sizes can give. */
double rank_test_floor(guint before_count, guint after_count);

struct shift {
    double estimate, low, high;
};

/* How far `after` lies above `before`, by Hodges and Lehmann, with its 95% interval. */
struct shift estimate_shift(struct series before, struct series after);

/* Holm's correction, in place: a p-value then bounds the chance of any false alarm among all. */
void correct_p_values(double *p_values, guint count);
