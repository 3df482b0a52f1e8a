// Sorts the sources into deployment files and metrics, and reads each kind.
#include "base/input.h"
#include "base/memory.h"
#include "studies/import/importing.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_FOLDER = 3, SHOWN_BYTES = 1 << 16 };

typedef struct {
    Importing *importing;
    MetricsFile *metrics; // they own their paths
    size_t metrics_count;
    Entries deployments; // each text, named by its base name
} Sources;

static bool read_whole(Input *input, Text *content, Error *error) {
    Slice line;
    ReadStatus status = READ_OK;
    while ((status = input_line(input, &line, error)) == READ_OK) {
        text_add(content, "%s\n", line.chars);
        if (content->length > LARGEST_DEPLOYMENT_BYTES)
            return FAIL(error,
                        "%s: it holds no metrics at its start, and a deployment file has at most "
                        "%d MiB; check the path",
                        input_name(input), LARGEST_DEPLOYMENT_BYTES >> 20);
    }
    return status == READ_END;
}

static bool add_file(Sources *sources, const char *path) {
    Error *error = sources->importing->error;
    int spool = NO_SPOOL;
    Input *input = input_spool(path, &spool, error) ? input_open(path, spool, error) : NULL;
    Slice start;
    Text content = {0};
    bool ok = input && input_peek(input, SHOWN_BYTES, &start, error);
    if (ok && metrics_begin_with(start.chars)) {
        *APPEND(sources->metrics, sources->metrics_count) =
            (MetricsFile){memory_copy_text(path), spool};
        spool = NO_SPOOL;
    } else if (ok && (ok = read_whole(input, &content, error))) {
        entries_add(&sources->deployments, path_base_name(path), text_chars(&content),
                    input_name(input));
    }
    *APPEND(sources->importing->paths.items, sources->importing->paths.count) =
        memory_copy_text(path);
    text_free(&content);
    input_close(input);
    if (spool != NO_SPOOL)
        close(spool);
    return ok;
}

static bool add_path(Sources *sources, const char *path, int depth);

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

// Such as a README, an empty file from a scrape that failed, or what an earlier import wrote.
static bool is_passed_over(const char *path, const struct stat *status) {
    static const char *const endings[] = {".md", ".ini", ".csv", ".png", ".html", ".log"};
    bool is = S_ISREG(status->st_mode) ? !status->st_size : !S_ISDIR(status->st_mode);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        is |= text_ends_with(path, endings[i]);
    return is;
}

static bool add_folder(Sources *sources, const char *folder, int depth) {
    struct dirent **names = NULL;
    const int count = scandir(folder, &names, is_visible, alphasort);
    bool ok = (count > 0 || (depth && !count)) ||
              FAIL(sources->importing->error, "%s: the folder is empty or cannot be read; check it",
                   folder);
    Text passed_over = {0};
    for (int i = 0; i < count; i++) {
        char *path =
            text_format("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", names[i]->d_name);
        struct stat status;
        if (stat(path, &status) != 0 || !is_passed_over(path, &status))
            ok = ok && add_path(sources, path, depth + 1);
        else if (passed_over.length < 200)
            text_add(&passed_over, "%s%s", passed_over.length ? ", " : "", names[i]->d_name);
        free(path);
        free(names[i]);
    }
    if (passed_over.length)
        notes_add(&sources->importing->document->warnings, "%s: passed over %s%s", folder,
                  passed_over.chars, passed_over.length < 200 ? "" : " and the like");
    text_free(&passed_over);
    free(names);
    return ok;
}

static bool add_path(Sources *sources, const char *path, int depth) {
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (!exists && !depth && strchr(path, ' ') &&
        (text_mentions(path, "vllm") || text_mentions(path, "sglang") ||
         text_mentions(path, "trtllm"))) {
        entries_add(&sources->deployments, "", path, "the launch line");
        return true;
    }
    if (!exists || !S_ISDIR(status.st_mode))
        return add_file(sources, path);
    return depth < DEEPEST_FOLDER
               ? add_folder(sources, path, depth)
               : FAIL(sources->importing->error,
                      "%s: folders nest over %d deep; name the inner ones", path, DEEPEST_FOLDER);
}

// A file that a launch names with --config is part of that server, and not another; nor is a
// Service or a Secret, in a folder of manifests.
static bool read_deployments(Importing *importing, const Entries *files) {
    DeployedService trial = {0};
    Error unused;
    entries_add_all(&trial.files, files);
    FOR_ENTRIES(file, files)
        service_read_text(&trial, file->place, file->value, &unused);
    entries_add_all(&importing->service.files, &trial.files);
    bool ok = true;
    FOR_ENTRIES(file, files) {
        if (!ok || notes_hold(&trial.configs, file->name))
            continue;
        importing->service.may_lack_server = trial.count > 0;
        ok = service_read_text(&importing->service, file->place, file->value, importing->error);
    }
    if (!ok && strstr(importing->error->message, "no options here"))
        error_set(importing->error, "%s. Metrics must be a range query's JSON, or scrapes",
                  importing->error->message);
    service_free(&trial);
    service_pair_phases(&importing->service);
    importing->has_deployment = importing->service.count > 0;
    return ok;
}

bool sources_read(Importing *importing) {
    const ImportRequest *request = importing->request;
    Sources sources = {.importing = importing};
    bool ok = true;
    for (size_t i = 0; ok && i < request->source_count; i++)
        ok = add_path(&sources, request->sources[i], 0);
    ok = ok && read_deployments(importing, &sources.deployments) &&
         (!sources.metrics_count ||
          server_metrics_read(sources.metrics, sources.metrics_count, &request->metrics,
                              &importing->metrics, importing->error));
    notes_add_all(&importing->document->warnings, &importing->service.notes);
    notes_add_all(&importing->document->warnings, &importing->metrics.notes);
    for (size_t i = 0; i < sources.metrics_count; i++) {
        free((char *)sources.metrics[i].path);
        if (sources.metrics[i].spool != NO_SPOOL)
            close(sources.metrics[i].spool);
    }
    free(sources.metrics);
    entries_free(&sources.deployments);
    return ok;
}
