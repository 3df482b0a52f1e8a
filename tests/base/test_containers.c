#include "base/containers/heap.h"
#include "base/containers/histogram.h"
#include "base/containers/min_tree.h"
#include "base/memory.h"
#include "base/random.h"
#include "tests/support/support.h"

#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>

enum { SLOTS = 37 };

Test(containers, the_heap_and_the_tree_agree_with_a_plain_array) {
    int64_t keys[SLOTS];
    for (int slot = 0; slot < SLOTS; slot++)
        keys[slot] = INT64_MAX;
    Heap heap = {0};
    MinTree tree = min_tree_new(SLOTS);
    for (uint64_t turn = 0; turn < 5000; turn++) {
        const int32_t slot = (int32_t)(random_mix(turn) % SLOTS);
        if (keys[slot] != INT64_MAX)
            heap_remove(&heap, &keys[slot]);
        keys[slot] = turn % 3 ? (int64_t)(random_mix(~turn) % 50) : INT64_MAX;
        if (keys[slot] != INT64_MAX)
            heap_push(&heap, keys[slot], &keys[slot]);
        min_tree_set(&tree, slot, keys[slot]);
        int32_t least = SLOTS - 1, first_small = -1;
        for (int32_t i = SLOTS - 1; i >= 0; i--) {
            least = keys[i] <= keys[least] ? i : least;
            first_small = keys[i] < 5 ? i : first_small;
        }
        cr_assert(heap_least_key(&heap) == keys[least] && min_tree_least_slot(&tree) == least &&
                  min_tree_first_below(&tree, 5) == first_small);
    }
    heap_free(&heap);
    min_tree_free(&tree);
}

Test(containers, a_histogram_is_within_half_a_percent_of_the_sorted_values) {
    Histogram *by_series = keep(NEW(Histogram, 1)), *singly = keep(NEW(Histogram, 1));
    double *values = keep(NEW(double, 4000));
    size_t count = 0;
    for (uint64_t turn = 0; turn < 100; turn++) {
        const Ticks first = (Ticks)(random_mix(turn) >> (14 + turn % 40)),
                    growth = first / (Ticks)(1 + turn * 9);
        histogram_add_series(by_series, first, growth, 20, 2);
        for (Ticks term = 0; term < 40; term++) {
            histogram_add(singly, first + term / 2 * growth);
            values[count++] = ticks_to_s(first + term / 2 * growth);
        }
    }
    cr_assert(memcmp(by_series->buckets, singly->buckets, sizeof singly->buckets) == 0);
    gsl_sort(values, 1, count);
    assert_near(histogram_mean_s(by_series), gsl_stats_mean(values, 1, count), 1e-12);
    enum { SHARES = 10001 }; // more than there are values, so that several have one rank
    double *shares = keep(NEW(double, SHARES)), *seconds = keep(NEW(double, SHARES));
    for (int i = 0; i < SHARES; i++)
        shares[i] = i / (SHARES - 1.0);
    histogram_quantiles_s(by_series, shares, SHARES, seconds);
    for (int i = 0; i < SHARES; i++)
        assert_near(seconds[i], gsl_stats_quantile_from_sorted_data(values, 1, count, shares[i]),
                    0.005);
}
