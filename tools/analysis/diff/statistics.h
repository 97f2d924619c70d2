/* The statistical tests of a comparison.
 *
 * A plain t-test suits run times badly: one run that the machine disturbed moves the mean and
 * inflates the variance. The two tests here answer the same question, and withstand such outliers:
 *
 *   compare_groups()  takes the place of the two-sample t-test, and uses only the order of values
 *   compare_pairs()   is a paired t-test that ignores the most extreme pairs
 *
 * As in a t-test, the p-value is the chance of a difference at least this large if nothing
 * changed. */
#pragma once

#include <glib.h>
#include <math.h>

static const double Z_95_PERCENT = 1.959964;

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
/* The interquartile range: the width of the middle half of the values. It serves as a standard
 * deviation that outliers do not inflate. */
double series_spread(struct series series);
double median_of(const double *values, guint count);

/* The two-sided p-value of the Mann-Whitney test. The test sorts the values of both sides together
 * and numbers them; these numbers are their ranks. If nothing changed, each side holds a random
 * choice of the ranks, so a very high or low sum of one side's ranks is unlikely. The result is
 * exact, also with ties, up to about 25 values a side. Beyond that it is a normal approximation. */
double rank_test(struct series before, struct series after);
/* The smallest p-value that rank_test() can give for these sizes, when every value of one side is
 * above every value of the other. With 3 values a side it is 0.1, however large the change. */
double rank_test_floor(guint before_count, guint after_count);

/* The two-sided p-value of a t statistic with `freedom` degrees of freedom. */
double student_tails(double t, guint freedom);

/* From before to after, as a fraction of the value before. It is infinite if that was 0. */
struct change {
    double estimate, low, high; /* `low` and `high` bound its 95% confidence interval. */
    double p_value;             /* Two-sided. */
};

#define CHANGE_UNKNOWN ((struct change){NAN, NAN, NAN, 1})

/* Compares each value before with each value after. The estimate is the median of all those changes
 * (the Hodges-Lehmann estimate), and the p-value is that of rank_test(). */
struct change compare_groups(struct series before, struct series after);
/* Compares before[i] with after[i] only. It drops the highest and the lowest fifth of the changes,
 * and makes a t-test of the mean of the rest (a trimmed mean), so two outliers in ten pairs do no
 * harm. A rank test would not do here: with ten pairs its p-value cannot get small enough to
 * survive the correction for many rows. Pairs that hold a NAN are left out. */
struct change compare_pairs(const double *before, const double *after, guint count);

struct mean {
    double value;
    double variance;       /* Of the mean, by how much the values differ. */
    double known_variance; /* Of the mean, by their errors. */
    guint count;
};

/* `errors` are standard deviations. Values that are not finite are left out. */
struct mean weighted_mean(const double *values, const double *errors, const double *weights,
                          guint count);
/* For shares whose noise is known beforehand, as that of samples is. If the shares vary about that
 * much, there are no outliers and the variance need not be guessed from a few values, so a z-test
 * proves smaller changes than the tests above. Otherwise the result is CHANGE_UNKNOWN.
 *
 * `base` is the change in what they are shares of. The result is the change in the product. */
struct change compare_shares(struct mean before, struct mean after, struct change base);

/* Corrects for making many tests at once. Of 100 unchanged functions, about 5 would reach p <= 0.05
 * by chance. Holm's method multiplies the smallest of n p-values by n, the next by n - 1, and so
 * on. After that, the chance of any false alarm at p <= 0.05 among all the tests is at most 5%. */
void correct_p_values(double *p_values, guint count);
