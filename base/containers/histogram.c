#include "base/containers/histogram.h"

#include "base/memory.h"

#include <math.h>

static int shift_of(Ticks value) {
    return 63 - HISTOGRAM_BITS - __builtin_clzll((uint64_t)value | 1U << HISTOGRAM_BITS);
}

static int64_t bucket_of(Ticks value) {
    const int shift = shift_of(value);
    return ((int64_t)shift << HISTOGRAM_BITS) + (value >> shift);
}

static void widen(Histogram *histogram, Ticks least, Ticks greatest) {
    if (least < histogram->least || !histogram->count)
        histogram->least = least;
    histogram->greatest = GREATER(histogram->greatest, greatest);
}

void histogram_add(Histogram *histogram, Ticks value) {
    widen(histogram, value, value);
    histogram->sum += value;
    histogram->count++;
    histogram->buckets[bucket_of(value)]++;
}

void histogram_add_series(Histogram *histogram, Ticks first, Ticks growth, int64_t terms,
                          int64_t weight) {
    const Ticks last = first + growth * (terms - 1);
    widen(histogram, first, last);
    histogram->sum += (Int128)((first + last) * terms / 2) * weight;
    histogram->count += terms * weight;
    const int64_t last_bucket = bucket_of(last);
    for (int64_t bucket = 0; (bucket = bucket_of(first)) != last_bucket;) {
        const Ticks bucket_end = first | (((Ticks)1 << shift_of(first)) - 1);
        const int64_t inside = (bucket_end - first) / growth + 1;
        histogram->buckets[bucket] += inside * weight;
        first += inside * growth;
        terms -= inside;
    }
    histogram->buckets[last_bucket] += terms * weight;
}

void histogram_merge(Histogram *into, const Histogram *from) {
    if (!from->count)
        return;
    widen(into, from->least, from->greatest);
    into->sum += from->sum;
    into->count += from->count;
    for (int64_t bucket = bucket_of(from->least); bucket <= bucket_of(from->greatest); bucket++)
        into->buckets[bucket] += from->buckets[bucket];
}

double histogram_mean_s(const Histogram *histogram) {
    if (!histogram->count)
        return NAN;
    return (double)histogram->sum / (double)histogram->count / (double)TICKS_PER_S;
}

// A walk up the buckets, which each later rank goes on from.
typedef struct {
    int64_t bucket, ranks_before;
} BucketWalk;

static double value_at_rank_s(const Histogram *histogram, BucketWalk *walk, int64_t rank) {
    if (rank <= 0 || rank >= histogram->count - 1)
        return ticks_to_s(rank <= 0 ? histogram->least : histogram->greatest);
    while (walk->ranks_before + histogram->buckets[walk->bucket] <= rank)
        walk->ranks_before += histogram->buckets[walk->bucket++];
    const int64_t shift = GREATER((walk->bucket >> HISTOGRAM_BITS) - 1, 0);
    const Ticks start = (walk->bucket - (shift << HISTOGRAM_BITS)) << shift;
    const Ticks middle = start + ((Ticks)1 << shift) / 2;
    return ticks_to_s(LESSER(GREATER(middle, histogram->least), histogram->greatest));
}

void histogram_quantiles_s(const Histogram *histogram, const double *shares, size_t count,
                           double *seconds) {
    BucketWalk walk = {bucket_of(histogram->least), 0};
    for (size_t i = 0; i < count; i++) {
        const double place = shares[i] * (double)(histogram->count - 1);
        const int64_t rank = (int64_t)place;
        const double below = value_at_rank_s(histogram, &walk, rank);
        BucketWalk ahead = walk; // the next share may have this rank too
        const double above = value_at_rank_s(histogram, &ahead, rank + 1);
        seconds[i] = histogram->count ? below + (above - below) * (place - (double)rank) : NAN;
    }
}
