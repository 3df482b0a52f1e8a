// Baselines, with a scenario's [expect] and [tolerance] above "%%"; and the same bytes as a shard.
#include "tests/fuzz/harness.h"

#include "base/memory.h"
#include "studies/check/baseline.h"
#include "studies/check/check_document.h"
#include "studies/check/judge.h"
#include "studies/check/matching.h"
#include "studies/check/seeds.h"
#include "studies/sweep/shard_file.h"
#include "studies/sweep/stored_point.h"
#include "studies/sweep/sweep_document.h"

#include <stdlib.h>
#include <string.h>

static void shorten(Scenario *scenario) {
    scenario_assign(scenario, SECTION_WORKLOAD, NULL, "num_prompts", "2", "--num-prompts");
}

static bool load_rules(const char *text, Scenario *scenario) {
    Error error = {0};
    bool ok = !*text || fuzz_check(scenario_load_text(scenario, "a.ini", text, &error), &error);
    for (size_t i = 0; i < scenario->count; i++)
        ok &= scenario->assignments[i].kind >= SECTION_EXPECT;
    shorten(scenario);
    return ok;
}

static void check_rewritten(const Suite *suite) {
    const char *path = fuzz_file("rewritten.json", "", 0);
    Error error = {0};
    json_t *written = baseline_of_suite(suite), *read = NULL;
    if (json_object_size(written))
        REQUIRE(baseline_update(suite, &(Reference){REFERENCE_OUTGOING, NULL, path}, &error) &&
                    (read = baseline_read(path, &error)) && json_equal(read, written),
                "%s", error.message);
    json_decref(written);
    json_decref(read);
}

static void read_as_baseline(const FuzzInput *input) {
    Error error = {0};
    json_t *records = baseline_read(fuzz_file("baseline.json", input->bytes, input->size), &error);
    Suite suite = {0};
    if (fuzz_check(records, &error) && suite_add(&suite, NULL, &error) &&
        load_rules(input->options, &suite.cases->scenario)) {
        suite_run(&suite, &(Parallel){.jobs = 1});
        suite_match(&suite, &(Reference){REFERENCE_BASELINE, records, "baseline.json"});
        suite_run_seeds(&suite, &(Suite){0}, REFERENCE_BASELINE, 2, &(Parallel){.jobs = 1});
        suite_judge(&suite, REFERENCE_BASELINE);
        Document document = {0};
        check_describe(&suite, REFERENCE_BASELINE, NULL, &document);
        fuzz_check_document(&document);
        document_free(&document);
        check_rewritten(&suite);
    }
    suite_free(&suite);
    json_decref(records);
}

// The lines of a true shard, made once: a header and four points.
static const json_t *true_shard(void) {
    static json_t *lines;
    if (lines)
        return lines;
    Scenario scenario = {0};
    Sweep sweep = {0};
    Error error = {0};
    shorten(&scenario);
    REQUIRE(grid_add(&sweep.grid, &scenario, "power_cap=300W,500W", 4, &error) &&
                grid_add(&sweep.grid, &scenario, "replicas=1,2", 4, &error) &&
                sweep_run(&sweep, &scenario, &(Parallel){.jobs = 1}),
            "%s", error.message);
    lines = json_pack("[o]", shard_header_new(&sweep, &scenario, &error));
    for (size_t point = 0; point < sweep.count; point++)
        json_array_append_new(lines, json_from_stored_point(&sweep.points[point], point));
    sweep_free(&sweep);
    scenario_free(&scenario);
    return lines;
}

// Gives `base` with the members, or the numbered items, of `changes`.
static json_t *patched(const json_t *base, json_t *changes) {
    if (!json_is_object(changes) || !(json_is_object(base) || json_is_array(base)))
        return json_incref(changes);
    json_t *result = json_copy((json_t *)base), *value = NULL;
    const char *key = NULL;
    json_object_foreach(changes, key, value) {
        const size_t index = strtoul(key, NULL, 10);
        if (json_is_array(base))
            json_array_set_new(result, index, patched(json_array_get(base, index), value));
        else
            json_object_set_new(result, key, patched(json_object_get(base, key), value));
    }
    return result;
}

// A shard must name this build and all its metrics, which mutation would never keep up. So a line
// that is JSON is taken as changes to a true shard's line, and any other as it is.
static void add_shard_line(const char *line, size_t length, size_t number, Text *shard) {
    json_t *changes = json_loadb(line, length, 0, NULL);
    json_t *record = patched(json_array_get(true_shard(), number), changes);
    char *text = json_dumps(record, JSON_COMPACT);
    text_add_bytes(shard, text ? text : line, text ? strlen(text) : length);
    text_add(shard, "\n");
    free(text);
    json_decref(record);
    json_decref(changes);
}

static void read_as_shard(const FuzzInput *input) {
    Text shard = {0};
    size_t number = 0;
    for (const char *line = input->bytes; *line && number < 16; line += *line == '\n') {
        add_shard_line(line, strcspn(line, "\n"), number++, &shard);
        line += strcspn(line, "\n");
    }
    const char *path = fuzz_file("shard.jsonl", text_chars(&shard), shard.length);
    Sweep sweep = {0};
    Document document = {0};
    Error error = {0};
    if (fuzz_check(shards_merge(&path, 1, &sweep, &error), &error)) {
        const SweepView view = {{.id = SWEEP_USUAL_LATENCY}, .wants_json = true, .wants_csv = true};
        sweep_describe(&sweep, &view, &document);
        fuzz_check_document(&document);
    }
    document_free(&document);
    sweep_free(&sweep);
    text_free(&shard);
}

void fuzz_one(const FuzzInput *input) {
    read_as_baseline(input);
    read_as_shard(input);
}
