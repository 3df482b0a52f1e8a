#include "studies/check/matching.h"

#include "base/embedded.h"
#include "base/memory.h"
#include "base/output_file.h"
#include "scenarios/paths.h"
#include "studies/check/record.h"
#include "studies/trials/settings_diff.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// An added scenario that differs from a removed one in more settings is not taken for it.
enum { MOST_CHANGES_IN_A_RENAME = 8 };

typedef struct {
    Suite *suite;
    const Reference *reference;
    json_t *unclaimed; // records by name
} Matcher;

static bool is_file(const char *path) {
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

// What stands before the name in the path: "ci/" for "ci/eu/prod.ini" and "eu/prod". NULL if the
// path does not end in that name.
static char *root_of(const char *path, const char *name) {
    if (!path)
        return NULL;
    const size_t stem = strlen(path) - (text_ends_with(path, ".ini") ? strlen(".ini") : 0);
    const size_t length = strlen(name);
    if (stem < length || strncmp(path + stem - length, name, length) != 0 ||
        (stem > length && path[stem - length - 1] != '/'))
        return NULL;
    return text_format("%.*s", (int)(stem - length), path);
}

static bool ends_in(const char *path, const char *name) {
    char *root = root_of(path, name);
    const bool ends = root != NULL;
    free(root);
    return ends;
}

static const char *stored_file(const json_t *record) {
    return json_string_value(json_object_get(record, "file"));
}

// Where the record's scenario was, from the working folder; NULL if it does not say.
static char *file_of(const json_t *record, const Reference *reference) {
    return stored_file(record) ? path_beside(reference->path, stored_file(record)) : NULL;
}

// Absolute, and ending in a slash. NULL if there is no such folder.
static char *real_folder_of(const char *path) {
    char *folder = path_beside(path, "."), *real = realpath(folder, NULL);
    char *closed = real ? text_format("%s%s", real, real[1] ? "/" : "") : NULL;
    free(folder);
    free(real);
    return closed;
}

void matching_put_file(const Case *each, const Reference *reference) {
    char *from = real_folder_of(reference->path);
    char *to = is_file(each->source) ? real_folder_of(each->source) : NULL;
    Text way = {0};
    if (from && to) {
        size_t shared = 0;
        for (size_t i = 0; from[i] && from[i] == to[i]; i++)
            shared = from[i] == '/' ? i + 1 : shared;
        for (const char *at = from + shared; *at; at++)
            text_add(&way, "%s", *at == '/' ? "../" : "");
        text_add(&way, "%s%s", to + shared, path_base_name(each->source));
    }
    json_put(each->record, "file", way.length ? json_from_text(way.chars) : json_null());
    text_free(&way);
    free(from);
    free(to);
}

// A file that is named by itself must not replace the record of another file of that name.
char *matching_name_to_store(const Case *each, const Reference *reference) {
    const bool keeps_name =
        each->earlier && !each->is_renamed && ends_in(each->source, each->earlier_name);
    const char *name = keeps_name ? each->earlier_name : each->name;
    char *held = file_of(json_object_get(reference->records, name), reference);
    const bool is_taken = !each->folder && is_file(held) && is_file(each->source) &&
                          !paths_same_file(held, each->source);
    free(held);
    if (!is_taken)
        return memory_copy_text(name);
    Text whole = {0};
    text_add(&whole, "%s", strchr(each->source, '/') ? "" : "./");
    text_add_printable(&whole, each->source);
    if (text_ends_with(whole.chars, ".ini"))
        whole.chars[whole.length - strlen(".ini")] = '\0';
    return text_take(&whole);
}

// How well a record fits a case: 0 if not at all, and more for a better fit.
typedef size_t Likeness(const Matcher *matcher, const Case *each, const char *name,
                        const json_t *record);

static size_t fit_by_file(const Matcher *matcher, const Case *each, const char *name,
                          const json_t *record) {
    if (!ends_in(each->source, path_base_name(name)))
        return 0;
    char *file = file_of(record, matcher->reference);
    const bool is_same = file && paths_same_file(file, each->source);
    free(file);
    return is_same;
}

// "ci/eu/prod.ini", named by itself, is "eu/prod" sooner than "prod".
static size_t fit_by_name(const Matcher *matcher, const Case *each, const char *name,
                          const json_t *record) {
    (void)matcher, (void)record;
    return text_equal(name, each->name) || (!each->folder && ends_in(each->source, name))
               ? strlen(name) + 1
               : 0;
}

// One name may be the other, seen from a folder further up.
static size_t fit_by_tail(const Matcher *matcher, const Case *each, const char *name,
                          const json_t *record) {
    (void)matcher, (void)record;
    return ends_in(name, each->name) || ends_in(each->name, name);
}

static void claim(Matcher *matcher, Case *each, const char *name) {
    void *entry = json_object_iter_at(matcher->reference->records, name);
    each->earlier = json_object_iter_value(entry);
    each->earlier_name = json_object_iter_key(entry);
    json_object_del(matcher->unclaimed, each->earlier_name);
}

// Gives each case that has no record the one that fits best, unless two fit alike.
static void claim_by(Matcher *matcher, Likeness *fit) {
    const Suite *suite = matcher->suite;
    for (Case *each = suite->cases; each != suite->cases + suite->count; each++) {
        const char *name = NULL, *found = NULL;
        const json_t *record = NULL;
        size_t best = 0;
        json_object_foreach(matcher->unclaimed, name, record) {
            const size_t score = each->earlier ? 0 : fit(matcher, each, name, record);
            if (score >= best)
                found = score > best ? name : NULL;
            best = GREATER(best, score);
        }
        if (found)
            claim(matcher, each, found);
    }
}

// Whether two records came from one folder. Those that do not say are taken to.
static bool are_siblings(const char *name, const json_t *record, const Case *other) {
    char *a = root_of(stored_file(record), name);
    char *b = root_of(stored_file(other->earlier), other->earlier_name);
    const bool are =
        a && b ? text_equal(a, b)
               : !json_object_get(record, "file") && !json_object_get(other->earlier, "file");
    free(a);
    free(b);
    return are;
}

// Whether a check that met this case under `root` should have met a scenario of that name there.
static bool would_have_met(const Case *each, const char *root, const char *name,
                           bool looks_beside) {
    if (each->folder && text_equal(each->folder, root))
        return true;
    char *path = text_format("%s%s.ini", root, name), *bare = text_format("%s%s", root, name);
    const bool is_missing = !is_file(path) && !is_file(bare);
    free(path);
    free(bare);
    return looks_beside && is_missing;
}

// Judged by where its siblings are now, if any is in the suite.
static bool is_missing_among_siblings(const Matcher *matcher, const char *name,
                                      const json_t *record, bool *has_sibling) {
    const Suite *suite = matcher->suite;
    const bool looks_beside = (suite->count > 1 || suite->has_folder) &&
                              (stored_file(record) || !matcher->reference->path);
    bool is_missing = false;
    for (const Case *each = suite->cases; each != suite->cases + suite->count; each++) {
        if (!each->earlier || !is_file(each->source) || !are_siblings(name, record, each))
            continue;
        char *root = root_of(each->source, each->earlier_name);
        is_missing |= root && would_have_met(each, root, name, looks_beside);
        *has_sibling = true;
        free(root);
    }
    return is_missing;
}

static bool is_same_folder(const char *a, const char *b) {
    char *first = real_folder_of(a), *second = real_folder_of(b);
    const bool is_same = first && second && text_equal(first, second);
    free(first);
    free(second);
    return is_same;
}

// Without siblings, it is looked for beside the cases from the folder where it was. An old side
// stands for any folder.
static bool is_missing_where_it_was(const Matcher *matcher, const char *name,
                                    const json_t *record) {
    const Suite *suite = matcher->suite;
    char *file = file_of(record, matcher->reference), *was = root_of(file, name);
    bool is_missing = false;
    for (const Case *each = suite->cases; each != suite->cases + suite->count; each++) {
        char *root = is_file(each->source) ? root_of(each->source, each->name) : NULL;
        if (root && (!matcher->reference->path || (was && is_same_folder(root, was))))
            is_missing |= would_have_met(each, root, name, true);
        free(root);
    }
    free(file);
    free(was);
    return is_missing;
}

static bool is_gone(const Matcher *matcher, const char *name, const json_t *record) {
    const bool may_be_built_in = matcher->reference->path && !stored_file(record);
    if (may_be_built_in && (embedded_find(BUILTIN_SCENARIOS, name) || text_equal(name, "defaults")))
        return false;
    bool has_sibling = false;
    return is_missing_among_siblings(matcher, name, record, &has_sibling) ||
           (!has_sibling && is_missing_where_it_was(matcher, name, record));
}

static void keep_only_the_gone(Matcher *matcher) {
    const char *name = NULL;
    const json_t *record = NULL;
    void *next = NULL;
    json_object_foreach_safe(matcher->unclaimed, next, name, record) {
        if (!is_gone(matcher, name, record))
            json_object_del(matcher->unclaimed, name);
    }
}

static size_t count_changes(const json_t *before, const json_t *now) {
    Notes keys = {0};
    settings_diff(json_object_get(before, "settings"), json_object_get(now, "settings"), &keys);
    const size_t count = keys.count;
    notes_free(&keys);
    return count;
}

// Takes the closest pair of an added scenario and a gone one for a rename. False if there is none.
static bool claim_a_rename(Matcher *matcher) {
    const Suite *suite = matcher->suite;
    const char *name = NULL, *old_name = NULL;
    const json_t *record = NULL;
    Case *renamed = NULL;
    size_t fewest = MOST_CHANGES_IN_A_RENAME + 1;
    json_object_foreach(matcher->unclaimed, name, record) {
        for (Case *each = suite->cases; each != suite->cases + suite->count; each++) {
            const size_t changes =
                each->record && !each->earlier ? count_changes(record, each->record) : fewest;
            if (changes < fewest) {
                fewest = changes;
                renamed = each;
                old_name = name;
            }
        }
    }
    if (renamed) {
        renamed->is_renamed = true;
        claim(matcher, renamed, old_name);
    }
    return renamed != NULL;
}

static void add_removed(Matcher *matcher) {
    for (void *entry = NULL; (entry = json_object_iter(matcher->unclaimed));) {
        Case *removed = APPEND(matcher->suite->cases, matcher->suite->count);
        claim(matcher, removed, json_object_iter_key(entry));
        removed->name = memory_copy_text(removed->earlier_name);
        case_close(removed, VERDICT_REMOVED, "it was checked before, and is gone");
    }
}

// One scenario and one record belong together, whatever their names.
static void claim_the_only_record(Matcher *matcher) {
    const char *name = json_object_iter_key(json_object_iter(matcher->reference->records));
    Case *only = matcher->suite->cases;
    if (matcher->suite->count > 1 || only->folder || only->earlier ||
        json_object_size(matcher->reference->records) != 1)
        return;
    only->is_renamed = json_object_get(matcher->unclaimed, name) != NULL;
    claim(matcher, only, name);
}

void suite_match(Suite *suite, const Reference *reference) {
    if (!reference->records)
        return;
    Matcher matcher = {suite, reference, json_copy(reference->records)};
    claim_by(&matcher, fit_by_file);
    claim_by(&matcher, fit_by_name);
    claim_by(&matcher, fit_by_tail);
    keep_only_the_gone(&matcher);
    claim_the_only_record(&matcher);
    while (claim_a_rename(&matcher))
        continue;
    add_removed(&matcher);
    json_decref(matcher.unclaimed);
    for (Case *each = suite->cases; each != suite->cases + suite->count; each++)
        if (each->earlier && each->verdict == VERDICT_SKIPPED)
            case_close(each, VERDICT_REMOVED, "it was checked before, and is now %s", each->reason);
}
