#include "studies/check/suite.h"

#include "base/memory.h"
#include "base/output_file.h"
#include "base/suggest.h"
#include "models/catalog.h"
#include "studies/check/record.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *const verdict_names[] = {"passed",    "failed",  "error",
                                     "unchecked", "skipped", "removed"};

void case_close(Case *each, Verdict verdict, const char *format, ...) {
    Text reason = {0};
    TEXT_ADD_ARGUMENTS(&reason, format);
    free(each->reason);
    each->reason = text_take(&reason);
    each->verdict = verdict;
}

// Valid UTF-8, since it becomes a key in JSON.
static char *name_from(const char *path) {
    Text name = {0};
    text_add_printable(&name, text_starts_with(path, "./") ? path + 2 : path);
    if (text_ends_with(text_chars(&name), ".ini"))
        name.chars[name.length -= strlen(".ini")] = '\0';
    return text_take(&name);
}

static void rename_after_source(Case *each) {
    free(each->name);
    each->name = name_from(each->source);
}

// Files that would share a name are told apart by their whole paths.
static void tell_apart(Suite *suite) {
    for (Case *each = suite->cases; each != suite->cases + suite->count; each++) {
        bool is_shared = false;
        for (Case *other = each + 1; other < suite->cases + suite->count; other++) {
            if (text_equal(other->name, each->name)) {
                rename_after_source(other);
                is_shared = true;
            }
        }
        if (is_shared)
            rename_after_source(each);
    }
}

// The built-in "chat" and the file "chat.ini" are alike even then.
static void refuse_namesakes(Suite *suite) {
    for (Case *each = suite->cases; each != suite->cases + suite->count; each++)
        for (const Case *other = suite->cases; other < each; other++)
            if (case_is_open(each) && case_is_open(other) && text_equal(other->name, each->name))
                case_close(each, VERDICT_ERROR,
                           "%s and %s would share one name in the report; check them apart, or "
                           "rename the file",
                           other->source, each->source);
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool holds_source(const Suite *suite, const char *source) {
    for (size_t i = 0; source && i < suite->count; i++)
        if (paths_same_file(suite->cases[i].source, source))
            return true;
    return false;
}

static void add_case(Suite *suite, const char *source, const char *short_path) {
    if (holds_source(suite, source))
        return;
    Case *added = APPEND(suite->cases, suite->count);
    *added = (Case){.name = name_from(short_path), .source = memory_copy_text(source)};
    if (is_folder(source))
        case_close(added, VERDICT_SKIPPED, "a link to a folder, which is checked only if named");
    else if (catalog_is_file(source))
        case_close(added, VERDICT_SKIPPED, "a card, a model or an engine");
}

static int compare_entries(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

// Hidden entries are left alone, and links to folders are not followed.
static bool add_folder(Suite *suite, const char *folder, size_t root_length, Error *error) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, compare_entries);
    bool ok = count >= 0 ||
              FAIL(error, "cannot list %s: %s; check its permissions", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        char *path = text_format("%s/%s", folder, entries[i]->d_name);
        struct stat status;
        if (ok && entries[i]->d_name[0] != '.' && lstat(path, &status) == 0) {
            if (S_ISDIR(status.st_mode))
                ok = add_folder(suite, path, root_length, error);
            else if (text_ends_with(path, ".ini") || is_folder(path))
                add_case(suite, path, path + root_length + 1);
        }
        free(path);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

bool suite_add(Suite *suite, const char *operand, Error *error) {
    if (!operand) {
        APPEND(suite->cases, suite->count)->name = memory_copy_text("defaults");
        return true;
    }
    if (!is_folder(operand)) {
        add_case(suite, operand, path_base_name(operand));
        return true;
    }
    size_t length = strlen(operand);
    while (length > 1 && operand[length - 1] == '/')
        length--;
    char *folder = text_format("%.*s", (int)length, operand);
    suite->has_folder = true;
    const size_t first = suite->count;
    const bool ok = add_folder(suite, folder, length, error);
    for (size_t i = first; i < suite->count; i++)
        suite->cases[i].folder = text_format("%s/", folder);
    free(folder);
    return ok;
}

static bool extends(const Case *child, const Case *base) {
    const Notes *files = &child->scenario.files;
    for (size_t i = 0; child != base && base->scenario.files.count && i < files->count; i++)
        if (text_equal(files->items[i], base->scenario.files.items[0]))
            return true;
    return false;
}

typedef struct {
    Suite *suite;
    const Parallel *parallel;
} Runner;

static void run_case(void *data, size_t index) {
    const Runner *runner = data;
    Case *each = &runner->suite->cases[index];
    Error error;
    if (!case_is_open(each))
        return;
    trial_run(&each->trial, &each->scenario, runner->parallel);
    if (each->trial.error)
        case_close(each, VERDICT_ERROR, "%s", each->trial.error);
    else if (each->trial.is_done &&
             !(each->record = record_new(&each->scenario, &each->trial, &error)))
        case_close(each, VERDICT_ERROR, "%s", error.message);
}

bool suite_run(Suite *suite, const Parallel *parallel) {
    tell_apart(suite);
    refuse_namesakes(suite);
    for (size_t i = 0; i < suite->count; i++)
        for (size_t child = 0; child < suite->count; child++)
            suite->cases[i].is_extended |= extends(&suite->cases[child], &suite->cases[i]);
    return parallel_for(parallel, suite->count, run_case, &(Runner){suite, parallel});
}

bool suite_is_within(const Suite *suite, const Suite *other) {
    for (size_t i = 0; i < suite->count; i++)
        if (!holds_source(other, suite->cases[i].source))
            return false;
    return true;
}

static bool name_matches(const char *name, const char *pattern) {
    return name && (text_equal(name, pattern) || fnmatch(pattern, name, 0) == 0);
}

bool suite_accept(Suite *suite, const char *pattern, Error *error) {
    Suggestion suggestion = {.typed = pattern};
    bool matches_any = false;
    for (Case *each = suite->cases; each != suite->cases + suite->count; each++) {
        suggestion_offer(&suggestion, each->name);
        if (name_matches(each->name, pattern) || name_matches(each->earlier_name, pattern) ||
            name_matches(each->source, pattern))
            each->is_accepted = matches_any = true;
    }
    if (!matches_any)
        suggestion_explain(&suggestion, "scenario", "Give a name from the report", error);
    return matches_any;
}

size_t suite_count_failures(const Suite *suite) {
    size_t count = 0;
    for (size_t i = 0; i < suite->count; i++)
        count += case_fails(&suite->cases[i]);
    return count;
}

size_t suite_count(const Suite *suite, Verdict verdict) {
    size_t count = 0;
    for (size_t i = 0; i < suite->count; i++)
        count += suite->cases[i].verdict == verdict;
    return count;
}

static void case_free(Case *each) {
    for (size_t i = 0; i < each->assertion_count; i++)
        free(each->assertions[i].limit);
    free(each->assertions);
    free(each->name);
    free(each->source);
    free(each->folder);
    free(each->reason);
    notes_free(&each->objections);
    scenario_free(&each->scenario);
    trial_free(&each->trial);
    json_decref(each->record);
    notes_free(&each->remarks);
}

void suite_free(Suite *suite) {
    for (size_t i = 0; i < suite->count; i++)
        case_free(&suite->cases[i]);
    free(suite->cases);
    *suite = (Suite){0};
}
