#include "analysis/calls/histograms.h"

#include "common/base/compare.h"
#include "symbols/sorted.h"

enum {
    RECENT_MAX = 1 << 15,
    COUNT_BITS = 20,
    COUNT_MAX = (1 << COUNT_BITS) - 1,
    BUCKET_BITS = 32 - COUNT_BITS,
};
static_assert((64 - DURATION_PRECISION_BITS) << DURATION_PRECISION_BITS < 1 << BUCKET_BITS,
              "a cell has room for any bucket");

void histograms_init(struct histograms *histograms)
{
    *histograms = (struct histograms){.cells = g_array_new(false, false, sizeof(uint64_t))};
    pair_map_init(&histograms->recent);
}

void histograms_deinit(struct histograms *histograms)
{
    pair_map_deinit(&histograms->recent);
    g_array_unref(histograms->cells);
}

static int compare_cells(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void merge_cells(struct histograms *histograms)
{
    uint64_t *cells = (void *)histograms->cells->data;
    guint count = 0;

    g_array_sort(histograms->cells, compare_cells);
    for (guint i = 0; i < histograms->cells->len; i++) {
        uint64_t sum = count > 0 ? cells[count - 1] + (cells[i] & COUNT_MAX) : 0;

        if (count > 0 && cells[count - 1] >> COUNT_BITS == cells[i] >> COUNT_BITS &&
            sum >> COUNT_BITS == cells[i] >> COUNT_BITS)
            cells[count - 1] = sum;
        else
            cells[count++] = cells[i];
    }
    histograms->merged_count = g_array_set_size(histograms->cells, count)->len;
}

static void move_recent(struct histograms *histograms)
{
    g_autoptr(GArray) slots = pair_map_list(&histograms->recent);

    for (guint i = 0; i < slots->len; i++) {
        const struct pair_slot *slot = &g_array_index(slots, struct pair_slot, i);
        uint64_t empty = (uint64_t)pair_slot_first(slot) << 32 | pair_slot_second(slot)
                                                                     << COUNT_BITS;

        for (uint64_t left = slot->value; left > 0; left -= MIN(left, COUNT_MAX))
            g_array_append_vals(histograms->cells, &(uint64_t){empty | MIN(left, COUNT_MAX)}, 1);
    }
    pair_map_deinit(&histograms->recent);
    pair_map_init(&histograms->recent);
}

void histograms_count(struct histograms *histograms, uint32_t histogram, int64_t time_ns)
{
    ++*pair_map_at(&histograms->recent, histogram, duration_bucket_number(time_ns));
    if (histograms->recent.count < RECENT_MAX)
        return;
    move_recent(histograms);
    if (histograms->cells->len / 2 > histograms->merged_count)
        merge_cells(histograms);
}

void histograms_finish(struct histograms *histograms)
{
    move_recent(histograms);
    merge_cells(histograms);
}

void histograms_list(const struct histograms *histograms, uint32_t histogram, GArray *buckets)
{
    const uint64_t *cells = (const void *)histograms->cells->data;
    /* No cell has a count of 0, so this comes before the histogram's first. */
    uint64_t before = (uint64_t)histogram << 32;

    for (guint i = count_up_to(histograms->cells, &before, compare_cells);
         i < histograms->cells->len && cells[i] >> 32 == histogram; i++) {
        struct duration_bucket bucket =
            duration_bucket_describe((uint32_t)cells[i] >> COUNT_BITS, cells[i] & COUNT_MAX);

        g_array_append_val(buckets, bucket);
    }
}
