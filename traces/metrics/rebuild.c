#include "traces/metrics/rebuild.h"

#include "base/memory.h"
#include "base/quantity.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

// Of the logarithm of lengths that have no histogram. Assumed: it gives a cv near 1, as in chat.
static const double usual_log_spread = 0.8;

// The requests in each bucket, from counts that are cumulative.
static void add_buckets(const LengthHistogram *histogram, int64_t from, int64_t to,
                        double *requests) {
    double below = 0;
    for (size_t i = 0; i < histogram->count; i++) {
        const double at_most = fmax(below, column_sum(&histogram->buckets[i].at_most, from, to));
        requests[i] += at_most - below;
        below = at_most;
    }
}

// NULL if the histogram is empty.
static double *bucket_shares(const LengthHistogram *histogram, int64_t steps) {
    double *shares = NEW(double, histogram->count + 1), total = 0;
    add_buckets(histogram, 0, steps, shares);
    for (size_t i = 0; i < histogram->count; i++)
        total += shares[i];
    for (size_t i = 0; total > 0 && i < histogram->count; i++)
        shares[i] /= total;
    if (total > 0)
        return shares;
    free(shares);
    return NULL;
}

// A length beyond `longest` stays so, since the server did take it.
static Draw bucket_range(const LengthHistogram *histogram, size_t bucket, int32_t longest) {
    const double top = 5e7, edge = histogram->buckets[bucket].edge;
    const double least = fmin(bucket ? floor(histogram->buckets[bucket - 1].edge) + 1 : 1, top);
    const double most = fmin(floor(edge), least < longest ? longest - 1 : fmin(2 * least, top));
    return (Draw){0, (int32_t)least, (int32_t)fmax(least, most)};
}

// The last bucket has no edge, and a sum that needs more of it will stretch it.
static double usual_top(const LengthHistogram *histogram, size_t bucket, Draw range) {
    return isinf(histogram->buckets[bucket].edge) ? fmin(range.most, 2.0 * range.least)
                                                  : range.most;
}

double lengths_variation(const LengthHistogram *histogram, int64_t steps, double mean) {
    double *shares = bucket_shares(histogram, steps), first = 0, second = 0;
    for (size_t i = 0; shares && i < histogram->count; i++) {
        const Draw range = bucket_range(histogram, i, INT32_MAX / 64);
        const double low = range.least, high = usual_top(histogram, i, range) + 1;
        first += shares[i] * (high - low) / log(high / low);
        second += shares[i] * (high * high - low * low) / 2 / log(high / low);
    }
    const double variation =
        shares ? sqrt(fmax(second - first * first, 0)) / fmax(mean, first) : NAN;
    free(shares);
    return variation;
}

double traffic_cached_share(const ModelTraffic *traffic, int64_t steps) {
    const Column *of = traffic->of;
    const double queries = column_sum(&of[CACHE_QUERIES], 0, steps);
    const double prompts =
        column_sum(&of[of[PROMPT_TOKENS].values ? PROMPT_TOKENS : PROMPT_SUM], 0, steps);
    if (of[CACHE_HITS].values && queries > 0) // which some releases count in blocks
        return fmin(column_sum(&of[CACHE_HITS], 0, steps) / queries, 1);
    const Column *cached = &of[of[CACHED_TOKENS].values ? CACHED_TOKENS : CACHE_HITS];
    if (cached->values && prompts > 0)
        return fmin(column_sum(cached, 0, steps) / prompts, 1);
    const char *rate = label_value(&traffic->facts, "cache_hit_rate");
    rate = *rate ? rate : label_value(&traffic->facts, "gpu_prefix_cache_hit_rate");
    return *rate ? fmin(fmax(strtod(rate, NULL), 0), 1) : NAN;
}

static Lengths lengths_new(const LengthHistogram *histogram, const Column *tokens, int64_t steps) {
    return (Lengths){histogram, tokens, NEW(double, histogram->count + 1),
                     .usual_share = bucket_shares(histogram, steps)};
}

bool rebuilder_start(Rebuilder *rebuilder, const ServerMetrics *metrics, size_t model,
                     int32_t longest, uint64_t seed, Error *error) {
    const ModelTraffic *traffic = metrics->models[model];
    const Column *of = traffic->of, *hits = &of[of[CACHE_HITS].values ? CACHE_HITS : CACHED_TOKENS];
    const int64_t steps = metrics->steps;
    const double share = fmax(traffic_cached_share(traffic, steps), 0);
    const double all_hits = column_sum(hits, 0, steps);
    *rebuilder = (Rebuilder){
        .traffic = traffic,
        .longest = GREATER(longest, 2),
        .random = random_stream(seed, "import", model),
        .prompts = lengths_new(&traffic->prompt_lengths, &of[traffic->prompts], steps),
        .replies = lengths_new(&traffic->reply_lengths, &of[traffic->replies], steps),
        .hits = all_hits > 0 ? hits : NULL,
        .cached_per_hit =
            all_hits > 0 ? share * column_sum(&of[traffic->prompts], 0, steps) / all_hits : share,
    };
    for (int64_t step = 0; step < steps; step++)
        if (column_at(&of[traffic->requests], step) > MOST_REQUESTS_IN_A_STEP)
            return FAIL(error, "over %s requests finish in one step; query with a shorter step",
                        number_count(MOST_REQUESTS_IN_A_STEP).chars);
    return true;
}

// The bucket that is owed most; or, where the histogram falls short of the count, a usual one.
static size_t take_bucket(Lengths *lengths, const gsl_rng *rng, size_t *cursor) {
    const size_t count = lengths->histogram->count;
    double *owed = lengths->owed_requests;
    while (*cursor < count && owed[*cursor] < 1 - 1e-6)
        ++*cursor;
    size_t bucket = *cursor < count ? *cursor : 0;
    for (size_t i = 1; *cursor == count && i < count; i++)
        bucket = owed[i] > owed[bucket] ? i : bucket;
    if (owed[bucket] > 1e-6) {
        owed[bucket]--;
        return bucket;
    }
    double left = gsl_rng_uniform(rng);
    for (bucket = 0; bucket + 1 < count && left >= lengths->usual_share[bucket]; bucket++)
        left -= lengths->usual_share[bucket];
    return bucket;
}

// Evenly in the logarithm within a bucket, as the buckets themselves are spaced.
static void draw_lengths(Lengths *lengths, size_t count, double mean, int32_t longest,
                         const gsl_rng *rng) {
    size_t cursor = 0;
    for (Draw *draw = lengths->draws; draw < lengths->draws + count; draw++) {
        double length = 0;
        if (lengths->usual_share) {
            const size_t bucket = take_bucket(lengths, rng, &cursor);
            *draw = bucket_range(lengths->histogram, bucket, longest);
            const double ratio = (usual_top(lengths->histogram, bucket, *draw) + 1) / draw->least;
            length = draw->least * pow(ratio, gsl_rng_uniform(rng));
        } else {
            *draw = (Draw){0, 1, longest - 1};
            length = mean * gsl_ran_lognormal(rng, -usual_log_spread * usual_log_spread / 2,
                                              usual_log_spread);
        }
        draw->length = (int32_t)fmin(fmax(length, draw->least), draw->most);
    }
}

// Moves every length the same share of the way to one edge of its bucket. Gives the sum reached.
static double fit_sum(Draw *draws, size_t count, double wanted) {
    double sum = 0, least = 0, most = 0;
    for (const Draw *draw = draws; draw < draws + count; draw++) {
        sum += draw->length;
        least += draw->least;
        most += draw->most;
    }
    wanted = fmin(fmax(round(wanted), least), most);
    const double pull = wanted == sum ? 0 : (wanted - sum) / ((wanted > sum ? most : least) - sum);
    double moved = 0;
    for (Draw *draw = draws; draw < draws + count; draw++) {
        const double before = rint(moved);
        moved += pull * ((wanted > sum ? draw->most : draw->least) - draw->length);
        draw->length += (int32_t)(rint(moved) - before);
        draw->length = LESSER(GREATER(draw->length, draw->least), draw->most);
    }
    return wanted;
}

// `share` is how much of what is owed these requests stand for.
static void make_lengths(Lengths *lengths, size_t count, double share, int32_t longest,
                         const gsl_rng *rng) {
    const double wanted = lengths->owed_tokens * share;
    draw_lengths(lengths, count, wanted / (double)count, longest, rng);
    lengths->owed_tokens -= fit_sum(lengths->draws, count, wanted);
    gsl_ran_shuffle(rng, lengths->draws, count, sizeof *lengths->draws);
}

// The server took each request, so a pair that is too long for it is a wrong pair.
static void mend_pair(Rebuilder *rebuilder, size_t index, const gsl_rng *rng) {
    enum { MOST_TRIES = 50 };
    Draw *prompts = rebuilder->prompts.draws, *replies = rebuilder->replies.draws;
    const int32_t longest = rebuilder->longest;
    for (int tries = 0;
         tries < MOST_TRIES && prompts[index].length + replies[index].length > longest; tries++) {
        const size_t other = gsl_rng_uniform_int(rng, rebuilder->count);
        const Draw reply = replies[index];
        if (replies[other].length < reply.length &&
            prompts[other].length + reply.length <= longest) {
            replies[index] = replies[other];
            replies[other] = reply;
        }
    }
    Lengths *sides[] = {&rebuilder->prompts, &rebuilder->replies};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        Draw *draw = &sides[i]->draws[index];
        const int32_t excess = prompts[index].length + replies[index].length - longest;
        const int32_t cut = GREATER(LESSER(excess, draw->length - draw->least), 0);
        draw->length -= cut;
        sides[i]->cut_tokens += cut;
    }
}

// What was cut goes to the step's requests that have room, and the rest to later steps.
static void give_back_cuts(Lengths *lengths, const Lengths *other, size_t count, int32_t longest) {
    for (size_t i = 0; i < count && lengths->cut_tokens; i++) {
        Draw *draw = &lengths->draws[i];
        const int32_t room = LESSER(draw->most, longest - other->draws[i].length) - draw->length;
        const int32_t added = (int32_t)LESSER(GREATER(room, 0), lengths->cut_tokens);
        draw->length += added;
        lengths->cut_tokens -= added;
    }
    lengths->owed_tokens += (double)lengths->cut_tokens;
    lengths->cut_tokens = 0;
}

// Every prompt of a step has the same share cached, short of its last token.
static void share_out_hits(Rebuilder *rebuilder, double owed_share) {
    double room = 0, given = 0;
    for (size_t i = 0; i < rebuilder->count; i++)
        room += rebuilder->requests[i].input_tokens - 1;
    const double share = rebuilder->hits ? rebuilder->owed_cached * owed_share / fmax(room, 1)
                                         : rebuilder->cached_per_hit;
    for (size_t i = 0; share > 0 && i < rebuilder->count; i++) {
        RebuiltRequest *request = &rebuilder->requests[i];
        const double before = rint(given);
        given += fmin(share, 1) * (request->input_tokens - 1);
        request->cached_tokens = LESSER((int32_t)(rint(given) - before), request->input_tokens - 1);
    }
    rebuilder->owed_cached -= rint(given);
}

// Exponential gaps, scaled to the step, are a Poisson process with that many arrivals.
static void make_requests(Rebuilder *rebuilder, const gsl_rng *rng) {
    double time = 0;
    for (size_t i = 0; i < rebuilder->count; i++) {
        time += gsl_ran_exponential(rng, 1);
        rebuilder->requests[i] = (RebuiltRequest){time, rebuilder->prompts.draws[i].length,
                                                  rebuilder->replies.draws[i].length, 0};
    }
    time += gsl_ran_exponential(rng, 1) + 1e-9;
    for (size_t i = 0; i < rebuilder->count; i++)
        rebuilder->requests[i].share /= time;
}

static void take_step(Lengths *lengths, int64_t step) {
    lengths->owed_tokens += column_at(lengths->tokens, step);
    add_buckets(lengths->histogram, step, step + 1, lengths->owed_requests);
}

static void make_room(Rebuilder *rebuilder) {
    if (rebuilder->count <= rebuilder->capacity)
        return;
    const size_t capacity = rebuilder->capacity = rebuilder->count + rebuilder->count / 4;
    rebuilder->requests = memory_resize(rebuilder->requests, capacity, sizeof(RebuiltRequest));
    rebuilder->prompts.draws = memory_resize(rebuilder->prompts.draws, capacity, sizeof(Draw));
    rebuilder->replies.draws = memory_resize(rebuilder->replies.draws, capacity, sizeof(Draw));
}

void rebuilder_step(Rebuilder *rebuilder, int64_t step) {
    const ModelTraffic *traffic = rebuilder->traffic;
    rebuilder->owed_requests += column_at(&traffic->of[traffic->requests], step);
    take_step(&rebuilder->prompts, step);
    take_step(&rebuilder->replies, step);
    if (rebuilder->hits)
        rebuilder->owed_cached += rebuilder->cached_per_hit * column_at(rebuilder->hits, step);
    const size_t count = rebuilder->count = (size_t)(rebuilder->owed_requests + 1e-6);
    if (!count)
        return;
    const double share = fmin((double)count / rebuilder->owed_requests, 1);
    const gsl_rng *rng = random_for(&rebuilder->random, (uint64_t)step);
    rebuilder->owed_requests = fmax(rebuilder->owed_requests - (double)count, 0);
    make_room(rebuilder);
    make_lengths(&rebuilder->prompts, count, share, rebuilder->longest, rng);
    make_lengths(&rebuilder->replies, count, share, rebuilder->longest, rng);
    for (size_t i = 0; i < count; i++)
        mend_pair(rebuilder, i, rng);
    give_back_cuts(&rebuilder->prompts, &rebuilder->replies, count, rebuilder->longest);
    give_back_cuts(&rebuilder->replies, &rebuilder->prompts, count, rebuilder->longest);
    make_requests(rebuilder, rng);
    share_out_hits(rebuilder, share);
}

static void lengths_free(Lengths *lengths) {
    free(lengths->owed_requests);
    free(lengths->usual_share);
    free(lengths->draws);
}

void rebuilder_free(Rebuilder *rebuilder) {
    lengths_free(&rebuilder->prompts);
    lengths_free(&rebuilder->replies);
    free(rebuilder->requests);
}
