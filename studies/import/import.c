#include "base/input.h"
#include "base/memory.h"
#include "studies/import/importing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The scenario comes last, so that it stands only beside the files that it names.
typedef enum { OUT_REQUESTS, OUT_STRETCHES, OUT_MEASURED, OUT_SERVICE, OUT_COUNT } Output;
static const char *const output_names[] = {REQUESTS_FILE, STRETCHES_FILE, MEASURED_FILE,
                                           SERVICE_FILE};

// Read past base/input.h, which would make it an input that must not be replaced.
static char *earlier_scenario(const char *path) {
    enum { LARGEST_BYTES = 1 << 20 };
    struct stat status;
    FILE *stream = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "r") : NULL;
    char *text = NEW(char, LARGEST_BYTES + 1);
    if (stream) {
        text[fread(text, 1, LARGEST_BYTES, stream)] = '\0';
        fclose(stream);
    }
    return text;
}

static bool is_source(const Importing *importing, const char *path) {
    for (size_t i = 0; i < importing->paths.count; i++)
        if (paths_same_file(path, importing->paths.items[i]))
            return true;
    FOR_ENTRIES(flag, &importing->request->flags)
        if (paths_same_file(path, flag->value))
            return true;
    return false;
}

// A file may be replaced if it is as an import left it: no newer than an unedited scenario that
// names the trace.
static bool check_outputs(const Importing *importing, char *const *paths) {
    char *earlier = earlier_scenario(paths[OUT_SERVICE]);
    struct stat scenario, status;
    const bool is_ours =
        service_file_is_unedited(earlier) && stat(paths[OUT_SERVICE], &scenario) == 0;
    const bool had_trace = strstr(earlier, "trace = " REQUESTS_FILE);
    free(earlier);
    for (Output i = 0; i < OUT_COUNT; i++) {
        if (stat(paths[i], &status) != 0)
            continue;
        if (is_source(importing, paths[i]))
            return FAIL(importing->error,
                        "--out: %s is one of the inputs, and would be lost; name another folder",
                        paths[i]);
        if (!importing->request->replaces &&
            !(is_ours && (i == OUT_SERVICE || (had_trace && status.st_mtime <= scenario.st_mtime))))
            return FAIL(
                importing->error,
                "--out: %s was edited, or not written by an import, and would be lost; name "
                "another folder, or add --force",
                paths[i]);
    }
    return true;
}

static bool make_folder(const char *folder, Error *error) {
    char *path = text_format("%s/", folder);
    bool ok = true;
    for (char *slash = strchr(path + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ok = mkdir(path, 0777) == 0 || errno == EEXIST ||
             FAIL(error, "--out: cannot make %s: %s; name another folder", path, strerror(errno));
        *slash = '/';
    }
    free(path);
    return ok;
}

static bool write_timeline(Importing *importing, char *const *paths, OutputFile *files) {
    Error *error = importing->error;
    if (!output_file_open(&files[OUT_REQUESTS], paths[OUT_REQUESTS], error) ||
        (importing->has_sample &&
         !output_file_open(&files[OUT_STRETCHES], paths[OUT_STRETCHES], error)) ||
        !requests_write(importing, files[OUT_REQUESTS].stream, files[OUT_STRETCHES].stream))
        return false;
    measured_rows_make(importing);
    if (importing->row_count && !output_file_open(&files[OUT_MEASURED], paths[OUT_MEASURED], error))
        return false;
    if (importing->row_count)
        measured_rows_write(importing, files[OUT_MEASURED].stream);
    return true;
}

// What an earlier import wrote, and this one does not, would no longer agree with the rest.
static bool write_outputs(Importing *importing, char *const *paths) {
    OutputFile files[OUT_COUNT] = {0};
    bool ok = check_outputs(importing, paths) &&
              make_folder(importing->request->folder, importing->error) &&
              (!has_timeline(importing) || write_timeline(importing, paths, files)) &&
              output_file_open(&files[OUT_SERVICE], paths[OUT_SERVICE], importing->error);
    if (ok)
        fputs(importing->service_text.chars, files[OUT_SERVICE].stream);
    for (Output i = 0; i < OUT_COUNT; i++) {
        if (ok && !files[i].stream && !importing->request->replaces)
            unlink(paths[i]);
        ok = ok && output_file_commit(&files[i], importing->error);
        output_file_discard(&files[i]);
    }
    return ok;
}

static void importing_free(Importing *importing) {
    for (size_t i = 0; i < importing->load_count; i++)
        entries_free(&importing->loads[i].settings);
    for (size_t i = 0; i < importing->row_count; i++)
        entries_free(&importing->rows[i].settings);
    if (importing->bursty_trace >= 0)
        close(importing->bursty_trace);
    free(importing->loads);
    free(importing->rows);
    free(importing->stretches);
    free(importing->problem);
    entries_free(&importing->run);
    entries_free(&importing->site);
    text_free(&importing->service_text);
    notes_free(&importing->paths);
    service_free(&importing->service);
    server_metrics_free(&importing->metrics);
}

bool import_service(const ImportRequest *request, Document *document, Error *error) {
    Importing importing = {request, document, error, .bursty_trace = NO_SPOOL};
    char *paths[OUT_COUNT];
    for (Output i = 0; i < OUT_COUNT; i++)
        paths[i] = output_path(&importing, output_names[i]);
    bool ok =
        check_outputs(&importing, paths) && sources_read(&importing) && loads_match(&importing);
    if (ok) {
        stretches_choose(&importing);
        gaps_fill(&importing);
        service_file_compose(&importing);
        ok = write_outputs(&importing, paths);
    }
    if (ok)
        account_give(&importing);
    for (Output i = 0; i < OUT_COUNT; i++)
        free(paths[i]);
    importing_free(&importing);
    return ok;
}
