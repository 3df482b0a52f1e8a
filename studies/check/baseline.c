#include "studies/check/baseline.h"

#include "base/input.h"
#include "base/output_file.h"
#include "base/stored_format.h"
#include "studies/check/matching.h"
#include "studies/check/record.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_BASELINE_BYTES = 256 << 20 };
#define HOW_TO_MAKE "make it with --update"

static bool check_shape(json_t *root, const char *path, Error *error) {
    const char *format = json_string_value(json_object_get(root, "format")), *name = NULL;
    const json_t *record = NULL;
    if (!format || !text_equal(format, BASELINE_FORMAT))
        return FAIL(error, "%s is not a baseline; name another file, and " HOW_TO_MAKE, path);
    if (!stored_format_upgrade(&baseline_format, stored_schema_of(root), root, path, error))
        return false;
    json_t *scenarios = json_object_get(root, "scenarios");
    json_object_foreach(scenarios, name, record) {
        if (!record_is_whole(record))
            return FAIL(error, "%s: the record of '%s' is damaged; re" HOW_TO_MAKE, path, name);
    }
    return json_object_size(scenarios) || FAIL(error, "%s holds no scenario; re" HOW_TO_MAKE, path);
}

json_t *baseline_read(const char *path, Error *error) {
    struct stat status;
    Text content = {0};
    json_error_t fault;
    json_t *root = NULL, *scenarios = NULL;
    if (!text_equal(path, "-") && stat(path, &status) != 0)
        error_set(error, "there is no baseline at %s; " HOW_TO_MAKE, path);
    else if (input_read_all(path, LARGEST_BASELINE_BYTES, &content, error) &&
             !(root = json_loadb(text_chars(&content), content.length, JSON_REJECT_DUPLICATES,
                                 &fault)))
        error_set(error, "%s:%d: %s; restore the baseline, or re" HOW_TO_MAKE, path, fault.line,
                  fault.text);
    if (root && check_shape(root, path, error))
        scenarios = json_incref(json_object_get(root, "scenarios"));
    json_decref(root);
    text_free(&content);
    return scenarios;
}

json_t *baseline_of_suite(const Suite *suite) {
    json_t *scenarios = json_object();
    for (size_t i = 0; i < suite->count; i++)
        if (suite->cases[i].record && suite->cases[i].verdict != VERDICT_SKIPPED)
            json_put(scenarios, suite->cases[i].name, json_incref(suite->cases[i].record));
    return scenarios;
}

bool baseline_may_replace(const char *path, Error *error) {
    struct stat status;
    if (text_equal(path, "-"))
        return FAIL(error, "standard input cannot be updated; name a file");
    if (!output_file_check(path, error))
        return false;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    Text content = {0};
    const bool is_baseline = input_read_all(path, LARGEST_BASELINE_BYTES, &content, error) &&
                             strstr(text_chars(&content), BASELINE_FORMAT);
    json_t *root = json_loadb(text_chars(&content), content.length, 0, NULL);
    const bool ok =
        is_baseline
            ? stored_format_knows(&baseline_format, stored_schema_of(root), path, error)
            : FAIL(error,
                   "%s is not a baseline, and would be lost; delete it, or name another file",
                   path);
    json_decref(root);
    text_free(&content);
    return ok;
}

// A case takes the place of its earlier record. The others stay, unless their files are gone.
static json_t *updated_records(const Suite *suite, const Reference *reference) {
    json_t *records = reference->records ? json_copy(reference->records) : json_object();
    for (const Case *each = suite->cases; each != suite->cases + suite->count; each++)
        if (each->verdict == VERDICT_REMOVED || each->is_renamed)
            json_object_del(records, each->earlier_name);
    for (const Case *each = suite->cases; each != suite->cases + suite->count; each++) {
        if (!each->record || each->verdict == VERDICT_SKIPPED)
            continue;
        char *name = matching_name_to_store(each, reference);
        matching_put_file(each, reference);
        json_put(records, name, json_incref(each->record));
        free(name);
    }
    return records;
}

bool baseline_update(const Suite *suite, const Reference *reference, Error *error) {
    OutputFile file;
    if (!output_file_open_to_update(&file, reference->path, error))
        return false;
    json_t *root = json_object();
    json_put(root, "format", json_string(BASELINE_FORMAT));
    json_put(root, "schema", json_integer(stored_format_schema(&baseline_format)));
    json_put(root, "scenarios", updated_records(suite, reference));
    json_dumpf(root, file.stream, JSON_INDENT(1) | JSON_REAL_PRECISION(17) | JSON_ENSURE_ASCII);
    putc('\n', file.stream);
    json_decref(root);
    return output_file_commit(&file, error);
}
