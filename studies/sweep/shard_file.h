// A sweep's finished points on disk, for --shard, --resume and --merge. The file is JSON Lines: a
// header that says which sweep it belongs to, then a line for each point, in any order.
#pragma once

#include "studies/sweep/sweep.h"

#include <stdatomic.h>
#include <stdio.h>

#define SHARD_FORMAT "fleetwatt-shard"

// The header of a prepared sweep. It reads every input, to hash it. NULL on failure.
json_t *shard_header_new(const Sweep *sweep, const Scenario *scenario, Error *error);
void shard_write(const Sweep *sweep, const json_t *header, FILE *stream);
// Rebuilds a zeroed sweep from all of its shards, refusing any that is missing, unfinished,
// repeated or of another sweep. The shards must agree with one another, but not with this build.
bool shards_merge(const char *const *paths, size_t count, Sweep *sweep, Error *error);

// A shard file that grows as points finish. Starts zeroed, and stays where it is once open.
typedef struct {
    FILE *stream;
    const char *path;
    atomic_int cause; // the errno of a write that failed
} Journal;

// Takes the points that the file already holds, if it exists, and has the sweep add to it. A last
// line that was cut short is dropped, and its point runs again.
bool journal_open(Journal *journal, const char *path, Sweep *sweep, const json_t *header,
                  Error *error);
// Fails if any write did. Does nothing if the journal is not open.
bool journal_close(Journal *journal, Error *error);
