/* Statistics that a few wild values do not upset. */
#pragma once

#include <glib.h>
#include <math.h>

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

/* The chance that Student's t lies at least this far from 0. */
double student_tails(double t, guint freedom);

/* From before to after, as a fraction of the value before. It is infinite if that was 0. */
struct change {
    double estimate, low, high; /* With its 95% interval. */
    double p_value;             /* Two-sided. */
};

#define CHANGE_UNKNOWN ((struct change){NAN, NAN, NAN, 1})

/* Each value against every value of the other side: the Hodges-Lehmann estimate, and rank_test().
 */
struct change compare_groups(struct series before, struct series after);
/* Each value against its partner alone: the t-test of a trimmed mean, which two wild pairs in ten
 * do not move. A rank test of ten pairs could not give a p-value small enough for many rows. Pairs
 * that hold a NAN are left out. */
struct change compare_pairs(const double *before, const double *after, guint count);

/* Holm's correction, in place: a p-value then bounds the chance of any false alarm among all. */
void correct_p_values(double *p_values, guint count);
