#include "base/memory.h"
#include "base/output_file.h"
#include "cli/progress.h"
#include "report/markdown.h"
#include "studies/check/baseline.h"
#include "studies/check/check_document.h"
#include "studies/check/judge.h"
#include "studies/check/junit.h"
#include "studies/check/matching.h"
#include "studies/check/seeds.h"
#include "studies/compare/compare.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    Invocation *invocation;
    const char *baseline, *against;
    bool updates;
    Suite suite, old_side;
    Reference reference;
    int64_t seeds;
    Notes warnings;
} Check;

// The files that a check may write.
static const char *const file_options[] = {"baseline", "junit", "markdown"};

// How to tell an earlier report from a user's file.
typedef struct {
    const char *option, *start, *suffix;
} ReportFile;

static const ReportFile junit_report = {"junit", "<", ".xml"},
                        markdown_report = {"markdown", "## fleetwatt check", ".md"};

static bool check_flags(const Check *check, Error *error) {
    struct stat status;
    if (check->baseline && check->against)
        return FAIL(error, "--baseline and --against each give the earlier figures; keep one");
    if (check->updates && !check->baseline)
        return FAIL(error, "--update rewrites a baseline; name it with --baseline FILE");
    for (const char *const *flag = (const char *const[]){"accept", "seeds", NULL}; *flag; flag++)
        if (invocation_value(check->invocation, *flag) && !check->baseline && !check->against)
            return FAIL(error, "--%s has no effect without --baseline or --against; add one",
                        *flag);
    if (check->against && stat(check->against, &status) != 0)
        return FAIL(error, "--against: there is no %s; name the folder of the old scenarios",
                    check->against);
    for (size_t i = 0; i < COUNT_OF(file_options); i++) {
        for (size_t other = 0; other < i; other++) {
            const char *a = invocation_value(check->invocation, file_options[other]);
            const char *b = invocation_value(check->invocation, file_options[i]);
            if (a && b && paths_same_file(a, b))
                return FAIL(error, "--%s and --%s both name %s; give each its own file",
                            file_options[other], file_options[i], a);
        }
    }
    return true;
}

// A scenario that does not load is reported with the rest, which still run.
static void load(Invocation *invocation, Suite *suite) {
    Error error;
    for (Case *each = suite->cases; each != suite->cases + suite->count; each++)
        if (case_is_open(each) &&
            !invocation_scenario(invocation, each->source, &each->scenario, &error))
            case_close(each, VERDICT_ERROR, "%s", error.message);
}

static bool gather(Check *check, Error *error) {
    Invocation *invocation = check->invocation;
    for (size_t i = 0; i < GREATER(invocation->operand_count, 1); i++) {
        const char *operand = invocation->operand_count ? invocation->operands[i] : NULL;
        if (!suite_add(&check->suite, operand, error))
            return false;
    }
    if (!check->suite.count)
        return FAIL(error, "nothing to check: %s holds no .ini file", invocation->operands[0]);
    if (check->against && !suite_add(&check->old_side, check->against, error))
        return false;
    if (suite_is_within(&check->suite, &check->old_side))
        return FAIL(error,
                    "--against: %s holds the very files that are being checked, so nothing could "
                    "fail; name a copy of the old scenarios",
                    check->against);
    load(invocation, &check->suite);
    load(invocation, &check->old_side);
    return true;
}

// Found now, and not once the baseline has been rewritten. Opening a pipe or a device could be felt
// at its other end, so those are taken on trust.
static bool check_writable(const Invocation *invocation, const char *option, Error *error) {
    const char *path = invocation_value(invocation, option);
    struct stat status;
    OutputFile file;
    if (!path || (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
        return true;
    if (!output_file_open(&file, path, error))
        return FAIL_AT(error, "--%s", option);
    output_file_discard(&file);
    return true;
}

// Whether writing to `path` would replace something.
static bool is_kept_file(const char *path) {
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size &&
           !text_starts_with(path, "/dev/std");
}

static bool file_begins_with(const char *path, const char *start) {
    char head[32] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    const bool begins = fgets(head, sizeof head, file) && text_starts_with(head, start);
    fclose(file);
    return begins;
}

static const Case *first_unrun(const Suite *suite) {
    for (size_t i = 0; i < suite->count; i++)
        if (suite->cases[i].verdict == VERDICT_ERROR && !suite->cases[i].record)
            return &suite->cases[i];
    return NULL;
}

// A scenario that failed may have stopped before it read all its files.
static bool check_is_no_unread_input(const Check *check, const ReportFile *report, Error *error) {
    const char *path = invocation_value(check->invocation, report->option);
    const Case *unrun = first_unrun(&check->suite);
    unrun = unrun ? unrun : first_unrun(&check->old_side);
    return !unrun || !is_kept_file(path) || text_ends_with(path, report->suffix) ||
           file_begins_with(path, report->start) ||
           FAIL(error,
                "--%s: %s is no report, and would be lost; it may be an input of %s, which "
                "does not run: %s",
                report->option, path, unrun->name, unrun->reason);
}

static bool read_baseline(Check *check, Error *error) {
    if (!check->baseline)
        return true;
    if (check->updates && !baseline_may_replace(check->baseline, error))
        return FAIL_AT(error, "--baseline");
    check->reference.records = baseline_read(check->baseline, error);
    struct stat status;
    if (!check->reference.records && check->updates && stat(check->baseline, &status) == 0 &&
        status.st_size)
        notes_add(&check->warnings, "%s is damaged, so what has moved since cannot be shown.",
                  check->baseline);
    return check->reference.records || check->updates || FAIL_AT(error, "--baseline");
}

static bool take_old_side(Check *check, Error *error) {
    suite_skip_bases(&check->old_side);
    check->reference.records = baseline_of_suite(&check->old_side);
    for (size_t i = 0; i < check->old_side.count; i++)
        if (check->old_side.cases[i].verdict == VERDICT_ERROR)
            notes_add(&check->warnings, "The old %s does not run, so it is left out: %s",
                      check->old_side.cases[i].name, check->old_side.cases[i].reason);
    return json_object_size(check->reference.records) ||
           FAIL(error, "--against: no scenario in %s runs, so there is nothing to compare with%s%s",
                check->against, check->warnings.count ? ". " : "",
                check->warnings.count ? check->warnings.items[0] : "");
}

static bool take_acceptances(Check *check, Error *error) {
    const char *pattern = NULL;
    for (size_t i = 0; (pattern = invocation_value_at(check->invocation, "accept", i)); i++)
        if (!suite_accept(&check->suite, pattern, error))
            return FAIL_AT(error, "--accept");
    return true;
}

static bool run_all(Check *check, const Parallel *parallel, Error *error) {
    if (!suite_run(&check->old_side, parallel) || !suite_run(&check->suite, parallel))
        return FAIL(error, "interrupted");
    if (check->against && !take_old_side(check, error))
        return false;
    suite_match(&check->suite, &check->reference);
    return take_acceptances(check, error) &&
           (suite_run_seeds(&check->suite, &check->old_side, check->reference.kind,
                            (size_t)check->seeds, parallel) ||
            FAIL(error, "interrupted"));
}

static bool run_and_judge(Check *check, Error *error) {
    Progress progress = {0};
    const bool ok = progress_start(&progress, check->invocation, "runs", error) &&
                    run_all(check, &progress.parallel, error);
    progress_end(&progress);
    if (ok)
        suite_judge(&check->suite, check->reference.kind);
    return ok;
}

// A folder that shares no scenario with its baseline has been moved, or renamed throughout.
static bool is_stranger_to_baseline(const Check *check) {
    for (size_t i = 0; i < check->suite.count; i++)
        if (check->suite.cases[i].earlier)
            return false;
    return check->reference.kind == REFERENCE_BASELINE && check->suite.has_folder;
}

static ExitStatus status_of(const Check *check, Error *error) {
    const Suite *suite = &check->suite;
    for (const Case *each = suite->cases; each < suite->cases + suite->count; each++) {
        if (each->verdict == VERDICT_ERROR) {
            error_set(error, "%s", each->reason);
            if (suite->count > 1)
                error_prefix(error, "%s", each->name);
            return STATUS_BAD_INPUT;
        }
    }
    if (suite_count_failures(suite))
        return STATUS_FAILED_CHECK;
    if (is_stranger_to_baseline(check)) {
        error_set(error,
                  "nothing was checked against %s, which holds none of these scenarios; name their "
                  "own baseline, or run --update",
                  check->baseline);
        return STATUS_BAD_INPUT;
    }
    if (suite_count(suite, VERDICT_PASSED))
        return STATUS_DONE;
    error_set(error,
              "nothing was checked: no scenario has earlier figures or bounds; add [expect], "
              "or run --update");
    return STATUS_BAD_INPUT;
}

static bool write_markdown(const Check *check, const Document *document, Error *error) {
    const char *path = invocation_value(check->invocation, "markdown");
    OutputFile file = {0};
    if (path && output_file_open(&file, path, error))
        markdown_write_document(document, file.stream);
    return !path || (file.stream && output_file_commit(&file, error)) ||
           FAIL_AT(error, "--markdown");
}

// `failure` is why the check exits 2, or NULL. Where no scenario is to blame, it is the report.
static bool write_junit(const Check *check, const Error *failure, Error *error) {
    const char *path = invocation_value(check->invocation, "junit");
    OutputFile file = {0};
    if (!path)
        return true;
    if (!output_file_open(&file, path, error))
        return FAIL_AT(error, "--junit");
    if (failure && !suite_count(&check->suite, VERDICT_ERROR))
        junit_write_error(failure->message, file.stream);
    else
        junit_write(&check->suite, file.stream);
    return output_file_commit(&file, error) || FAIL_AT(error, "--junit");
}

// The inputs may not all be known yet, so only what begins as such a report does is replaced.
static bool open_in_place_of_report(const Invocation *invocation, const ReportFile *report,
                                    OutputFile *file) {
    const char *path = invocation_value(invocation, report->option);
    return is_kept_file(path) && file_begins_with(path, report->start) &&
           output_file_open(file, path, &(Error){0});
}

// So that CI never shows an earlier run's result as this one's.
static void report_no_verdict(const Invocation *invocation, const Error *error) {
    OutputFile file = {0};
    if (open_in_place_of_report(invocation, &junit_report, &file))
        junit_write_error(error->message, file.stream);
    output_file_commit(&file, &(Error){0});
    Document document = {0};
    document_set_title(&document, "fleetwatt check");
    document_set_answer(&document, "No verdict: %s", error->message);
    if (open_in_place_of_report(invocation, &markdown_report, &file))
        markdown_write_document(&document, file.stream);
    output_file_commit(&file, &(Error){0});
    document_free(&document);
}

// A result that cannot be written fails the check, and so the JUnit report waits for it.
static bool report(const Check *check, Document *document, const Error *failure, Error *error) {
    if (!invocation_emit(check->invocation, document, error))
        return false;
    if (fflush(stdout) != 0 || ferror(stdout))
        return FAIL(error, "cannot write the result: %s", strerror(errno));
    return write_markdown(check, document, error) && write_junit(check, failure, error);
}

// Returns false if a file or the result could not be written.
static bool conclude(Check *check, ExitStatus status, Error *error) {
    const bool writes = check->updates && status == STATUS_DONE;
    if (writes && !baseline_update(&check->suite, &check->reference, error))
        return false;
    Document document = {0};
    check_describe(&check->suite, check->reference.kind, writes ? check->baseline : NULL,
                   &document);
    notes_add_all(&document.warnings, &check->warnings);
    if (check->updates && !writes)
        notes_add(&document.remarks, "%s is left as it was, since not every scenario passes.",
                  check->baseline);
    Error fault;
    const bool ok = report(check, &document, status == STATUS_BAD_INPUT ? error : NULL, &fault);
    document_free(&document);
    if (!ok)
        *error = fault;
    return ok;
}

static ExitStatus run_check(Invocation *invocation, Error *error) {
    Check check = {.invocation = invocation,
                   .baseline = invocation_value(invocation, "baseline"),
                   .against = invocation_value(invocation, "against"),
                   .updates = invocation_value(invocation, "update") != NULL,
                   .seeds = USUAL_SEEDS};
    check.reference = (Reference){.kind = check.updates    ? REFERENCE_OUTGOING
                                          : check.baseline ? REFERENCE_BASELINE
                                          : check.against  ? REFERENCE_OLD_SIDE
                                                           : REFERENCE_NONE,
                                  .path = check.baseline};
    // In case it is killed.
    report_no_verdict(invocation, &(Error){"the check did not finish"});
    bool ok = check_flags(&check, error) &&
              invocation_integer(invocation, "seeds", 1, MOST_SEEDS, &check.seeds, error) &&
              gather(&check, error) && check_writable(invocation, "junit", error) &&
              check_writable(invocation, "markdown", error) && read_baseline(&check, error) &&
              run_and_judge(&check, error) &&
              check_is_no_unread_input(&check, &junit_report, error) &&
              check_is_no_unread_input(&check, &markdown_report, error);
    const ExitStatus status = ok ? status_of(&check, error) : STATUS_BAD_INPUT;
    ok = ok && conclude(&check, status, error);
    if (!ok)
        report_no_verdict(invocation, error);
    suite_free(&check.suite);
    suite_free(&check.old_side);
    json_decref(check.reference.records);
    notes_free(&check.warnings);
    return ok ? status : STATUS_BAD_INPUT;
}

const Command command_check = {
    .name = "check",
    .rank = 22,
    .operands = "SCENARIO|FOLDER...",
    .most_operands = SIZE_MAX,
    .summary = "Does a scenario still keep its bounds, and match its baseline?",
    .examples = "  fleetwatt check chat\n"
                "  fleetwatt check scenarios/ --baseline baseline.json --update\n"
                "  fleetwatt check scenarios/ --baseline baseline.json --junit report.xml\n"
                "  fleetwatt check scenarios/ --against main/scenarios/ --format markdown\n",
    .options =
        (const Option[]){
            {"baseline", "FILE", .help = "Fail if a guarded metric is worse than in this file"},
            {"update", NULL,
             .help = "Accept these scenarios' changes, and store them in the baseline"},
            {"against", "OLD_FOLDER",
             .help = "Compare with the old scenarios in this folder, run with the same flags"},
            {"accept", "SCENARIO", .repeats = true,
             .help = "Let this scenario's changes pass, unless they break a bound; may repeat, or "
                     "be a pattern"},
            {"seeds", "N", .help = "How many seeds to run a changed scenario on (10)"},
            {"junit", "FILE", .help = "Also write the result as JUnit XML"},
            {"markdown", "FILE", .help = "Also write it as Markdown, for a pull request"},
            OPTION_JOBS,
            {0},
        },
    .takes_settings = true,
    .run = run_check,
    .on_bad_usage = report_no_verdict,
};
