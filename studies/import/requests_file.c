// requests.csv, and the two smaller traces that are cut from it as it is written.
#include "base/input.h"
#include "base/memory.h"
#include "studies/import/importing.h"
#include "traces/metrics/rebuild.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double most_requests = 1e9;

typedef struct {
    Importing *importing;
    FILE *all, *sample, *bursty;
    Rebuilder *rebuilders; // by load
    size_t *taken;         // of each one's requests in this step
    bool has_hits;
} Writer;

// printf would take most of a large import's time.
static char *put_digits(char *end, int64_t number, int least_digits) {
    for (; number || least_digits > 0; number /= 10, least_digits--)
        *--end = (char)('0' + number % 10);
    return end;
}

static void put_row(const Writer *writer, FILE *stream, int64_t time_ms, const Load *load,
                    const RebuiltRequest *request) {
    char row[128 + NAME_SIZE], *const end = row + sizeof row, *at = end;
    *--at = '\n';
    if (writer->importing->load_count > 1) {
        const size_t length = strlen(load->server->name);
        at = memcpy(at - length, load->server->name, length);
        *--at = ',';
    }
    const int32_t counts[] = {request->cached_tokens, request->output_tokens,
                              request->input_tokens};
    for (size_t i = !writer->has_hits; i < COUNT_OF(counts); i++) {
        at = put_digits(at, counts[i], 1);
        *--at = ',';
    }
    at = put_digits(at, time_ms % 1000, 3);
    *--at = '.';
    at = put_digits(at, time_ms / 1000, 1);
    fwrite(at, 1, (size_t)(end - at), stream);
}

static void put_header(const Writer *writer, FILE *stream) {
    if (stream)
        fprintf(stream, "arrival_s,input_tokens,output_tokens%s%s\n",
                writer->has_hits ? ",cached_tokens" : "",
                writer->importing->load_count > 1 ? ",tenant" : "");
}

// The load whose next request comes first; load_count if none has one left.
static size_t next_load(const Writer *writer) {
    const size_t count = writer->importing->load_count;
    size_t first = count;
    double earliest = INFINITY;
    for (size_t i = 0; i < count; i++) {
        const Rebuilder *each = &writer->rebuilders[i];
        if (writer->taken[i] < each->count && each->requests[writer->taken[i]].share < earliest) {
            earliest = each->requests[writer->taken[i]].share;
            first = i;
        }
    }
    return first;
}

static bool holds(Stretch stretch, int64_t step) {
    return step >= stretch.from && step < stretch.to;
}

static void write_step(Writer *writer, int64_t step, bool is_measured) {
    Importing *importing = writer->importing;
    const double step_ms = importing->metrics.step_s * 1e3;
    for (size_t i = 0; i < importing->load_count; i++) {
        rebuilder_step(&writer->rebuilders[i], step);
        writer->taken[i] = 0;
    }
    for (size_t i = 0; (i = next_load(writer)) < importing->load_count;) {
        const RebuiltRequest *request = &writer->rebuilders[i].requests[writer->taken[i]++];
        const int64_t time_ms = (int64_t)(((double)step + request->share) * step_ms);
        Load *load = &importing->loads[i];
        put_row(writer, writer->all, time_ms, load, request);
        if (is_measured && writer->sample)
            put_row(writer, writer->sample, time_ms, load, request);
        if (is_measured && isnan(importing->first_arrival_s))
            importing->first_arrival_s = (double)time_ms / 1e3;
        if (holds(importing->busiest, step))
            put_row(writer, writer->bursty,
                    (int64_t)(((double)step + request->share / BURST_FACTOR) * step_ms), load,
                    request);
        load->requests++;
        load->input_tokens += request->input_tokens;
        load->output_tokens += request->output_tokens;
        load->cached_tokens += request->cached_tokens;
    }
}

static bool start(Writer *writer) {
    Importing *importing = writer->importing;
    const ServerMetrics *metrics = &importing->metrics;
    const uint64_t seed = (uint64_t)entries_count(&importing->run, "seed", 1);
    double requests = 0;
    for (size_t i = 0; i < importing->load_count; i++) {
        const Load *load = &importing->loads[i];
        writer->has_hits |= traffic_cached_share(load->traffic, metrics->steps) > 0;
        requests += counted_in(load, load->traffic->requests, (Stretch){0, metrics->steps});
        if (!rebuilder_start(&writer->rebuilders[i], metrics, load->model, load->longest, seed,
                             importing->error))
            return false;
    }
    if (requests > most_requests)
        return FAIL(importing->error, "the metrics count over %s requests; import a shorter time",
                    number_count(most_requests).chars);
    importing->bursty_trace = input_temporary_file(importing->error);
    if (importing->bursty_trace >= 0)
        writer->bursty = memory_checked(fdopen(dup(importing->bursty_trace), "w"));
    return writer->bursty;
}

static void note_mismatch(const Importing *importing, const Load *load) {
    const Stretch whole = {0, importing->metrics.steps};
    const double counted[] = {counted_in(load, load->traffic->prompts, whole),
                              counted_in(load, load->traffic->replies, whole)};
    const double rebuilt[] = {load->input_tokens, load->output_tokens};
    for (size_t i = 0; i < COUNT_OF(counted); i++)
        if (fabs(rebuilt[i] - counted[i]) > 0.01 * counted[i])
            notes_add(
                &importing->document->warnings,
                "%s: the metrics count %s %s tokens, but the requests can hold only %s within "
                "their histogram and max_model_len; check that no series is missing.",
                load->server->name, number_count(counted[i]).chars, i ? "output" : "prompt",
                number_count(rebuilt[i]).chars);
}

bool requests_write(Importing *importing, FILE *all, FILE *sample) {
    Writer writer = {importing, all, sample, .rebuilders = NEW(Rebuilder, importing->load_count),
                     .taken = NEW(size_t, importing->load_count)};
    const bool ok = start(&writer);
    put_header(&writer, all);
    put_header(&writer, sample);
    put_header(&writer, writer.bursty);
    importing->first_arrival_s = NAN;
    const Stretch *stretch = importing->stretches, *last = stretch + importing->stretch_count - 1;
    for (int64_t step = 0; ok && step < importing->metrics.steps && !ferror(all); step++) {
        stretch += step >= stretch->to && stretch < last;
        write_step(&writer, step, holds(*stretch, step));
    }
    for (size_t i = 0; i < importing->load_count; i++) {
        if (ok && !ferror(all))
            note_mismatch(importing, &importing->loads[i]);
        rebuilder_free(&writer.rebuilders[i]);
    }
    free(writer.rebuilders);
    free(writer.taken);
    const bool has_bursty = !writer.bursty || fclose(writer.bursty) == 0;
    return ok && (has_bursty || FAIL(importing->error,
                                     "cannot write a temporary file; free some space in TMPDIR"));
}
