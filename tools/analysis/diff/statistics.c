#include "analysis/diff/statistics.h"

#include "common/base/compare.h"

#include <float.h>
#include <stdlib.h>

enum {
    EXACT_WORK_MAX = 1250,  /* The exact test's limit on the smaller count times the sum of both. */
    GROUP_VALUES_MAX = 200, /* Longer series are thinned out, as all pairs of values are sorted. */
    TRIMMED_ONE_IN = 5,     /* compare_pairs() drops one value in this many at each end. */
};

/* A variance from 20 values is off by more than this factor in about one case of 100. */
static const double VARIANCE_FACTOR_MAX = 2.5;

static int compare_values(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

struct series series_of(const double *values, guint count)
{
    struct series series = {g_new(double, count + 1), 0};

    for (guint i = 0; i < count; i++) {
        if (isfinite(values[i]))
            series.values[series.count++] = values[i];
    }
    qsort(series.values, series.count, sizeof(double), compare_values);
    return series;
}

void series_clear(struct series *series)
{
    g_free(series->values);
}

double series_quantile(struct series series, double fraction)
{
    if (series.count == 0)
        return 0;

    double place = fraction * (series.count - 1);
    double below = series.values[(guint)floor(place)], above = series.values[(guint)ceil(place)];

    return below + (above - below) * (place - floor(place));
}

double series_spread(struct series series)
{
    return series_quantile(series, 0.75) - series_quantile(series, 0.25);
}

double median_of(const double *values, guint count)
{
    if (count == 1)
        return isfinite(*values) ? *values : 0;

    g_auto(Series) series = series_of(values, count);

    return series_quantile(series, 0.5);
}

/* Fills in the ranks of both series together, and returns the sum of `few`'s. Ties share their mean
 * rank, and ranks are doubled so that they stay whole. */
static guint64 rank_together(struct series few, struct series many, guint *ranks)
{
    guint64 sum = 0;

    for (guint i = 0, j = 0; i < few.count || j < many.count;) {
        double value = MIN(i < few.count ? few.values[i] : INFINITY,
                           j < many.count ? many.values[j] : INFINITY);
        guint first = i + j, first_of_few = i;

        while (i < few.count && few.values[i] == value)
            i++;
        while (j < many.count && many.values[j] == value)
            j++;
        for (guint place = first; place < i + j; place++)
            ranks[place] = first + 1 + i + j;
        sum += (guint64)(i - first_of_few) * (first + 1 + i + j);
    }
    return sum;
}

/* The exact p-value: of all ways to choose `chosen` of the ranks, the fraction whose sum is at
 * least `distance` from the mean sum. ways[n * sums + s] counts the ways in which n ranks add up to
 * s. */
static double exact_tails(const guint *ranks, guint count, guint chosen, double distance)
{
    size_t sums = (size_t)2 * count * chosen + 1;
    g_autofree double *ways = g_new0(double, (chosen + 1) * sums);
    double all = 0, extreme = 0;

    ways[0] = 1;
    for (guint i = 0; i < count; i++) {
        for (guint taken = MIN(i + 1, chosen); taken > 0; taken--) {
            for (size_t sum = ranks[i]; sum <= (size_t)taken * ranks[i]; sum++)
                ways[taken * sums + sum] += ways[(taken - 1) * sums + sum - ranks[i]];
        }
    }
    for (size_t sum = 0; sum < sums; sum++) {
        all += ways[chosen * sums + sum];
        if (fabs((double)sum - (double)chosen * (count + 1)) >= distance)
            extreme += ways[chosen * sums + sum];
    }
    return extreme / all;
}

/* Approximates exact_tails(): a sum of many ranks is close to normally distributed. Taking 1, half
 * a doubled rank, off the distance allows for the sums being whole numbers. */
static double normal_tails(const guint *ranks, guint count, guint chosen, double distance)
{
    double squares = 0;

    for (guint i = 0; i < count; i++)
        squares += pow((double)ranks[i] - (count + 1), 2);

    double variance = squares * chosen * (count - chosen) / count / (count - 1);
    return distance > 1 ? erfc((distance - 1) / sqrt(2 * variance)) : 1;
}

double rank_test(struct series before, struct series after)
{
    struct series few = before.count < after.count ? before : after;
    struct series many = before.count < after.count ? after : before;
    guint count = few.count + many.count;

    if (few.count == 0)
        return 1;

    g_autofree guint *ranks = g_new0(guint, count);
    double sum = (double)rank_together(few, many, ranks);
    double distance = fabs(sum - (double)few.count * (count + 1));

    return (guint64)few.count * count <= EXACT_WORK_MAX
               ? exact_tails(ranks, count, few.count, distance)
               : normal_tails(ranks, count, few.count, distance);
}

double rank_test_floor(guint before_count, guint after_count)
{
    double p_value = 2;

    for (guint i = 1; i <= before_count; i++)
        p_value *= (double)i / (after_count + i);
    return MIN(p_value, 1);
}

/* Of `count` values taken evenly from the series, the one at `index`. */
static double thinned_value(struct series series, guint index, guint count)
{
    return series.values[((guint64)2 * index + 1) * series.count / ((guint64)2 * count)];
}

/* The scale on which changes are averaged. Like the logarithm of the ratio, it gives a doubling and
 * a halving the same size. Unlike the logarithm, it allows a value of 0, and stays between -1 and
 * 1. */
static double contrast(double before, double after)
{
    return after == before ? 0 : (after - before) / (fabs(after) + fabs(before));
}

/* Converts a contrast back to (after - before) / before. */
static double fraction_of_contrast(double value)
{
    return value < 1 ? 2 * fmax(value, -1) / (1 - fmax(value, -1)) : INFINITY;
}

static struct change change_of_contrasts(double estimate, double low, double high, double p_value)
{
    return (struct change){fraction_of_contrast(estimate), fraction_of_contrast(low),
                           fraction_of_contrast(high), p_value};
}

struct change compare_groups(struct series before, struct series after)
{
    guint rows = MIN(before.count, GROUP_VALUES_MAX), columns = MIN(after.count, GROUP_VALUES_MAX);
    guint pairs = rows * columns;

    if (pairs == 0)
        return CHANGE_UNKNOWN;

    g_autofree double *contrasts = g_new(double, pairs);
    for (guint i = 0; i < pairs; i++) {
        contrasts[i] = contrast(thinned_value(before, i / columns, rows),
                                thinned_value(after, i % columns, columns));
    }

    g_auto(Series) sorted = series_of(contrasts, pairs);
    /* If nothing changed, half of the pairs would show a rise, with this standard deviation. So the
     * 95% interval reaches 1.96 deviations to each side of the middle of the sorted changes. */
    double deviation = sqrt((before.count + after.count + 1.0) / 12 / before.count / after.count);
    guint outside = (guint)MAX(pairs * (0.5 - Z_95_PERCENT * deviation) - 0.5, 0);

    return change_of_contrasts(series_quantile(sorted, 0.5), sorted.values[outside],
                               sorted.values[pairs - 1 - outside], rank_test(before, after));
}

/* For whole degrees of freedom, the t distribution is a finite series in the cosine of `angle`. */
double student_tails(double t, guint freedom)
{
    double angle = atan(fabs(t) / sqrt(freedom)), sum = 0;
    double term = freedom % 2 ? cos(angle) : 1;

    for (guint power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= pow(cos(angle), 2) * (power + 1) / (power + 2);
    }
    sum *= sin(angle);
    return fmax(1 - (freedom % 2 ? (angle + sum) / G_PI_2 : sum), DBL_EPSILON);
}

/* The t at which the p-value is 0.05, found by bisection. */
static double student_95_percent(guint freedom)
{
    double t = 0;

    for (int bit = 3; bit > -16; bit--)
        t += student_tails(t + ldexp(1, bit), freedom) > 0.05 ? ldexp(1, bit) : 0;
    return t;
}

struct change compare_pairs(const double *before, const double *after, guint count)
{
    g_autofree double *contrasts = g_new(double, count);

    for (guint i = 0; i < count; i++)
        contrasts[i] = contrast(before[i], after[i]);

    g_auto(Series) sorted = series_of(contrasts, count);
    guint cut = sorted.count / TRIMMED_ONE_IN, remaining = sorted.count - 2 * cut;
    double mean = 0, clamped_mean = 0, squares = 0;

    if (remaining < 2)
        return CHANGE_UNKNOWN;
    for (guint i = 0; i < remaining; i++)
        mean += sorted.values[cut + i] / remaining;
    /* The variance of the remaining values alone would understate the standard error. So each
     * dropped value counts as the nearest remaining one (the winsorized variance). */
    for (guint i = 0; i < sorted.count; i++) {
        sorted.values[i] = sorted.values[CLAMP(i, cut, cut + remaining - 1)];
        clamped_mean += sorted.values[i] / sorted.count;
    }
    for (guint i = 0; i < sorted.count; i++)
        squares += pow(sorted.values[i] - clamped_mean, 2);

    double error = sqrt(squares / remaining / (remaining - 1)),
           reach = error * student_95_percent(remaining - 1);
    return change_of_contrasts(mean, mean - reach, mean + reach,
                               mean == 0 ? 1 : student_tails(mean / error, remaining - 1));
}

struct mean weighted_mean(const double *values, const double *errors, const double *weights,
                          guint count)
{
    struct mean mean = {0};
    double all = 0;

    for (guint i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            mean.count++;
            all += weights[i];
            mean.value += weights[i] * values[i];
        }
    }
    mean.value /= all;
    for (guint i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            mean.variance += weights[i] / all * pow(values[i] - mean.value, 2) / (mean.count - 1);
            mean.known_variance += pow(weights[i] / all * errors[i], 2);
        }
    }
    return mean;
}

struct change compare_shares(struct mean before, struct mean after, struct change base)
{
    if (before.count < 2 || after.count < 2 || !isfinite(base.high))
        return CHANGE_UNKNOWN;

    double variance = before.variance + after.variance;
    double known_variance = before.known_variance + after.known_variance;

    if (variance >= VARIANCE_FACTOR_MAX * known_variance ||
        variance <= known_variance / VARIANCE_FACTOR_MAX)
        return CHANGE_UNKNOWN;

    double old = before.value, new = after.value;
    double estimate = contrast(old, new *(1 + base.estimate));
    double error = hypot(sqrt(fmax(variance, known_variance)) / (fabs(old) + fabs(new)),
                         contrast(1 + base.low, 1 + base.high) / 2 / Z_95_PERCENT);

    return change_of_contrasts(estimate, estimate - Z_95_PERCENT * error,
                               estimate + Z_95_PERCENT * error,
                               fmax(erfc(fabs(estimate) / error / G_SQRT2), DBL_EPSILON));
}

static int compare_pointed_values(const void *a, const void *b)
{
    return compare_values(*(double *const *)a, *(double *const *)b);
}

void correct_p_values(double *p_values, guint count)
{
    g_autofree double **order = g_new(double *, count + 1);
    double highest = 0;

    for (guint i = 0; i < count; i++)
        order[i] = &p_values[i];
    qsort(order, count, sizeof *order, compare_pointed_values);
    for (guint i = 0; i < count; i++) {
        highest = MAX(highest, *order[i] * (count - i));
        *order[i] = MIN(highest, 1);
    }
}
