#include "tests/support/runs.h"

#include "base/memory.h"

#include <stdlib.h>

static void on_request(void *user, const RequestEnd *end) {
    Recording *recording = user;
    const Sequence *sequence = end->sequence;
    while (recording->count <= (size_t)sequence->ordinal)
        (void)APPEND(recording->records, recording->count);
    recording->records[sequence->ordinal] = (Record){end->fate,
                                                     sequence->request.arrival,
                                                     sequence->first_scheduled,
                                                     sequence->first_token,
                                                     end->end,
                                                     end->pool,
                                                     end->replica,
                                                     sequence->request.input_tokens,
                                                     sequence->request.output_tokens,
                                                     sequence->cached,
                                                     sequence->preemptions,
                                                     sequence->active_j,
                                                     recording->ended++};
}

static void on_power(void *user, const PowerSample *sample) {
    for (size_t row = 0; row < sample->row_count; row++)
        ((Recording *)user)->timeline_j +=
            sample->gpu_w[row] * ticks_to_s(sample->window * sample->windows);
}

Observer recording_observer(Recording *recording) {
    return (Observer){
        .user = recording, .on_request = on_request, .on_power = on_power, .cannot_restart = true};
}

void recording_free(Recording *recording) {
    run_free(&recording->run);
    free(recording->records);
}

static bool try_to_record(const char *trace, Text *content, Recording *recording, Error *error) {
    Scenario scenario = {0};
    bool ok = scenario_load_text(&scenario, scratch_path("a.ini"), keep(text_take(content)), error);
    if (ok && trace) {
        const char *path = scratch_file(
            "trace.csv", keep(text_format("arrival_s,input_tokens,output_tokens\n%s", trace)));
        ok = scenario_set(&scenario, "trace", path, "the test", NULL, error);
    }
    const Observer observer = recording_observer(recording);
    ok = ok && scenario_run(&scenario, &observer, &recording->run, error);
    scenario_free(&scenario);
    return ok;
}

const Recording *record(const char *trace, const char *format, ...) {
    Text content = {0};
    TEXT_ADD_ARGUMENTS(&content, format);
    Recording *recording = keep(NEW(Recording, 1));
    Error error;
    cr_assert(try_to_record(trace, &content, recording, &error), "%s", error.message);
    return recording;
}

const char *refusal(const char *trace, const char *format, ...) {
    Text content = {0};
    TEXT_ADD_ARGUMENTS(&content, format);
    Error *error = keep(NEW(Error, 1));
    cr_assert_not(try_to_record(trace, &content, keep(NEW(Recording, 1)), error), "accepted: %s",
                  format);
    return error->message;
}

double metric(const Recording *recording, const char *name) {
    MetricPath path;
    Error error;
    double value = NAN;
    cr_assert(metric_path_parse(name, &path, &error) &&
                  results_find(&recording->run.results, &path, &value, &error),
              "%s", error.message);
    return value;
}

const char *remarks(const Recording *recording) {
    const Notes *const lists[] = {&recording->run.warnings, &recording->run.results.notes};
    Text text = {0};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            text_add(&text, "%s\n", lists[list]->items[i]);
    return keep(text_take(&text));
}
