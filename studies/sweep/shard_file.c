#include "studies/sweep/shard_file.h"

#include "base/input.h"
#include "base/json_member.h"
#include "base/memory.h"
#include "base/output_file.h"
#include "base/stored_format.h"
#include "studies/sweep/shard_build.h"
#include "studies/sweep/stored_point.h"
#include "studies/sweep/subject.h"
#include "studies/trials/fingerprint.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

json_t *shard_header_new(const Sweep *sweep, const Scenario *scenario, Error *error) {
    uint64_t hash = 0;
    if (!subject_fingerprint(scenario, &sweep->grid, &hash, error))
        return NULL;
    json_t *header = json_object(), *varied = json_array();
    for (size_t i = 0; i < sweep->grid.count; i++)
        json_array_append_new(varied, json_from_variation(&sweep->grid.variations[i]));
    json_put(header, "format", json_string(SHARD_FORMAT));
    json_put(header, "schema", json_integer(stored_format_schema(&shard_format)));
    json_put(header, "shard", json_integer((json_int_t)GREATER(sweep->shard.index, 1)));
    json_put(header, "shards", json_integer((json_int_t)GREATER(sweep->shard.count, 1)));
    json_put(header, "fingerprint", json_string(fingerprint_text(hash).chars));
    shard_build_describe(header, scenario, &sweep->grid);
    json_put(header, "varied", varied);
    json_put(header, "subject", json_incref(sweep->subject));
    json_put(header, "metrics", json_from_metric_names());
    return header;
}

// In one call, so that lines from different threads do not mingle.
static void write_line(const json_t *record, FILE *stream) {
    char *line = memory_checked(
        json_dumps(record, JSON_COMPACT | JSON_REAL_PRECISION(17) | JSON_ENSURE_ASCII));
    fprintf(stream, "%s\n", line);
    free(line);
}

static void write_point(const Sweep *sweep, size_t point, FILE *stream) {
    json_t *record = json_from_stored_point(&sweep->points[point], point);
    write_line(record, stream);
    json_decref(record);
}

void shard_write(const Sweep *sweep, const json_t *header, FILE *stream) {
    write_line(header, stream);
    for (size_t point = 0; point < sweep->count; point++)
        if (sweep->points[point].is_done)
            write_point(sweep, point, stream);
}

typedef struct {
    const char *path;
    Input *input;
    json_t *header;
    int64_t schema;
    Shard shard;
    StoredMetrics metrics;
} ShardReader;

// A line that is not JSON gives a NULL record.
static ReadStatus read_record(ShardReader *reader, json_t **record, Error *error) {
    Slice line;
    ReadStatus status = READ_OK;
    do
        status = input_line(reader->input, &line, error);
    while (status == READ_OK && !line.chars[strspn(line.chars, " \t")]);
    *record = status == READ_OK ? json_loadb(line.chars, line.length, 0, NULL) : NULL;
    return status;
}

static size_t count_in(const json_t *header, const char *key) {
    return (size_t)json_integer_value(json_object_get(header, key));
}

static bool reader_open(ShardReader *reader, const char *path, Error *error) {
    *reader = (ShardReader){.path = path, .input = input_open(path, NO_SPOOL, error)};
    if (!reader->input || read_record(reader, &reader->header, error) == READ_FAILED)
        return false;
    if (!text_equal(json_member_text(reader->header, "format"), SHARD_FORMAT))
        return FAIL(
            error, "%s is not a shard; give a file that `sweep --shard` or `--resume` wrote", path);
    reader->schema = stored_schema_of(reader->header);
    if (!stored_format_upgrade(&shard_format, reader->schema, reader->header, path, error))
        return false;
    const Shard shard = {count_in(reader->header, "shard"), count_in(reader->header, "shards")};
    reader->shard = shard;
    reader->metrics = stored_metrics_new(json_object_get(reader->header, "metrics"));
    return (shard.index >= 1 && shard.index <= shard.count && shard.count <= MOST_SWEEP_POINTS &&
            reader->metrics.count) ||
           FAIL(error, "%s:1: the header is damaged; run this shard again", path);
}

static void reader_close(ShardReader *reader) {
    if (reader->input)
        input_close(reader->input);
    json_decref(reader->header);
    free(reader->metrics.ids);
}

static const char *first_unlike_setting(const json_t *header, const json_t *other) {
    json_t *settings = json_object_get(json_object_get(header, "subject"), "settings");
    const json_t *others = json_object_get(json_object_get(other, "subject"), "settings");
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(settings, key, value) {
        if (json_differ_in(settings, others, key))
            return key;
    }
    return NULL;
}

// What tells two headers' sweeps apart, or NULL if they are of one sweep.
static const char *find_mismatch(const json_t *a, const json_t *b) {
    if (!json_differ_in(a, b, "fingerprint"))
        return json_differ_in(a, b, "shards") ? "the number of shards" : NULL;
    const char *setting = first_unlike_setting(a, b);
    setting = setting ? setting : first_unlike_setting(b, a);
    if (setting)
        return setting;
    return json_differ_in(a, b, "varied") ? "--vary"
                                          : "the schedule or the contents of an input file";
}

static bool take_point(const ShardReader *reader, json_t *record, Sweep *sweep, Error *error) {
    Trial trial;
    size_t point = 0;
    if (record &&
        !stored_format_upgrade(&shard_format, reader->schema, record, reader->path, error))
        return false;
    if (!stored_point_read(record, &reader->metrics, &trial, &point))
        return FAIL(error, "the line is damaged");
    if (point >= sweep->count || !shard_holds(reader->shard, point) ||
        sweep->points[point].is_done) {
        trial_free(&trial);
        return FAIL(error, "point %zu is repeated, or belongs to another shard", point);
    }
    sweep->points[point] = trial;
    return true;
}

// A job that is killed in mid-write leaves part of a line, and only at the end.
static bool take_points(ShardReader *reader, Sweep *sweep, Error *error) {
    for (;;) {
        json_t *record = NULL;
        const ReadStatus status = read_record(reader, &record, error);
        if (status != READ_OK)
            return status == READ_END;
        const long long line = input_line_number(reader->input);
        const bool is_json = record != NULL, ok = take_point(reader, record, sweep, error);
        json_decref(record);
        if (ok)
            continue;
        Error cause = *error;
        const bool is_last = read_record(reader, &record, error) == READ_END;
        json_decref(record);
        return (is_last && !is_json) ||
               FAIL(error, "%s:%lld: %.200s; delete that line, and --resume from the file",
                    reader->path, line, cause.message);
    }
}

typedef struct {
    Sweep *sweep;
    json_t *header; // the first file's
    const char *first_path;
    const char **path_of_shard; // from 0
    size_t shard_count;
} Merge;

static bool start_merge(Merge *merge, const ShardReader *reader, Error *error) {
    const json_t *varied = json_object_get(reader->header, "varied");
    merge->header = json_incref(reader->header);
    merge->first_path = reader->path;
    merge->shard_count = reader->shard.count;
    merge->path_of_shard = NEW(const char *, merge->shard_count);
    for (size_t i = 0; i < json_array_size(varied); i++)
        if (!grid_add_stored(&merge->sweep->grid, json_array_get(varied, i), MOST_SWEEP_POINTS,
                             error))
            return FAIL_AT(error, "%s:1: the header is damaged", reader->path);
    sweep_prepare(merge->sweep, NULL);
    merge->sweep->subject = json_incref(json_object_get(reader->header, "subject"));
    return merge->sweep->grid.count ||
           FAIL(error, "%s:1: the header is damaged; run this shard again", reader->path);
}

static bool admit(Merge *merge, const ShardReader *reader, Error *error) {
    const char *mismatch = find_mismatch(merge->header, reader->header);
    if (mismatch)
        return FAIL(error, "%s and %s are of different sweeps: they differ in %s; run one again",
                    merge->first_path, reader->path, mismatch);
    if (!shard_builds_agree(merge->header, reader->header, error))
        return FAIL_AT(error, "%s and %s cannot be joined", merge->first_path, reader->path);
    const char **holder = &merge->path_of_shard[reader->shard.index - 1];
    if (*holder)
        return FAIL(error, "shard %zu/%zu is repeated, in %s and %s; give each shard once",
                    reader->shard.index, reader->shard.count, *holder, reader->path);
    *holder = reader->path;
    return true;
}

static bool check_whole(const Merge *merge, Error *error) {
    enum { MOST_NAMED = 20 };
    Text missing = {0};
    size_t count = 0;
    for (size_t i = 0; i < merge->shard_count; i++)
        if (!merge->path_of_shard[i] && count++ < MOST_NAMED)
            text_add(&missing, "%s%zu/%zu", count > 1 ? ", " : "", i + 1, merge->shard_count);
    if (count)
        error_set(error, "%zu of %zu shards %s missing: %s%s; run and name every one", count,
                  merge->shard_count, count == 1 ? "is" : "are", text_chars(&missing),
                  count > MOST_NAMED ? ", ..." : "");
    text_free(&missing);
    for (size_t point = 0; !count && merge->shard_count && point < merge->sweep->count; point++)
        if (!merge->sweep->points[point].is_done)
            return FAIL(error,
                        "%s is unfinished: points are missing; run shard %zu/%zu with --resume",
                        merge->path_of_shard[point % merge->shard_count],
                        point % merge->shard_count + 1, merge->shard_count);
    return !count;
}

bool shards_merge(const char *const *paths, size_t count, Sweep *sweep, Error *error) {
    Merge merge = {.sweep = sweep};
    bool ok = count || FAIL(error, "--merge needs the shards: fleetwatt sweep --merge FILE...");
    for (size_t i = 0; ok && i < count; i++) {
        ShardReader reader;
        ok = reader_open(&reader, paths[i], error) && (i || start_merge(&merge, &reader, error)) &&
             admit(&merge, &reader, error) && take_points(&reader, sweep, error);
        reader_close(&reader);
    }
    ok = ok && check_whole(&merge, error);
    json_decref(merge.header);
    free(merge.path_of_shard);
    return ok;
}

static bool take_earlier_points(const char *path, Sweep *sweep, const json_t *header,
                                Error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || (S_ISREG(status.st_mode) && status.st_size == 0))
        return true;
    if (!S_ISREG(status.st_mode))
        return FAIL(error, "%s is not a regular file; name one", path);
    ShardReader reader;
    bool ok = reader_open(&reader, path, error);
    const char *mismatch = ok ? find_mismatch(header, reader.header) : NULL;
    if (ok && (mismatch || json_differ_in(header, reader.header, "shard")))
        ok =
            FAIL(error, "%s is of another sweep: it differs in %s; name another file, or delete it",
                 path, mismatch ? mismatch : "--shard");
    ok = ok &&
         (shard_builds_agree(reader.header, header, error) ||
          FAIL_AT(error, "%s cannot be continued", path)) &&
         take_points(&reader, sweep, error);
    reader_close(&reader);
    return ok;
}

static void append_point(void *user, const Sweep *sweep, size_t point) {
    Journal *journal = user;
    // Lines after a torn one would make the file unreadable.
    flockfile(journal->stream);
    if (!journal->cause) {
        errno = EIO;
        write_point(sweep, point, journal->stream);
        if (fflush(journal->stream) != 0 || ferror(journal->stream))
            journal->cause = errno;
    }
    funlockfile(journal->stream);
}

bool journal_open(Journal *journal, const char *path, Sweep *sweep, const json_t *header,
                  Error *error) {
    OutputFile file;
    if (!output_file_check(path, error) || !take_earlier_points(path, sweep, header, error) ||
        !output_file_open_to_update(&file, path, error))
        return false;
    shard_write(sweep, header, file.stream);
    if (!output_file_commit(&file, error))
        return false;
    journal->path = path;
    journal->stream = fopen(path, "a");
    if (!journal->stream)
        return FAIL(error, "cannot write %s: %s; check its permissions", path, strerror(errno));
    sweep->on_point = append_point;
    sweep->user = journal;
    return true;
}

bool journal_close(Journal *journal, Error *error) {
    if (journal->stream && fclose(journal->stream) != 0 && !journal->cause)
        journal->cause = errno;
    journal->stream = NULL;
    return !journal->cause ||
           FAIL(error, "cannot write %s: %s; free some space, and --resume from it", journal->path,
                strerror(journal->cause));
}
