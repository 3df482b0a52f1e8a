// The one way that a running simulation is changed, shared by schedules, keys and the autoscaler.
#pragma once

#include "base/field.h"
#include "base/ticks.h"

typedef struct SimConfig SimConfig;

typedef enum {
    CHANGE_POWER_CAP,
    CHANGE_CLOCK,
    CHANGE_MAX_NUM_SEQS,
    CHANGE_REPLICAS,
    CHANGE_LOAD,       // of a workload, as a multiple of its own
    CHANGE_ROW_BUDGET, // of every row
    CHANGE_COOLING,    // of every row, as a share of its own
    CHANGE_KIND_COUNT,
} ChangeKind;

enum { CHANGE_ALL = -1 };

typedef struct {
    Ticks at;
    ChangeKind kind;
    int32_t target; // a pool's or a workload's index, or CHANGE_ALL
    Amount value;   // NaN lifts a cap or a lock
} Change;

// A run's changes, in order of time.
typedef struct {
    Change *changes;
    size_t count, done;
} Agenda;

// What can be changed, by ChangeKind.
extern const Field change_fields[];

// Reads "power_cap=400W" or "NAME.power_cap=400W", and checks it. Leaves `at` alone.
bool change_parse(const SimConfig *config, const char *text, Change *change, Error *error);
// Whether the value suits every pool that it reaches.
bool change_check(const SimConfig *config, const Change *change, Error *error);
// The text that change_parse reads.
void change_format(const SimConfig *config, const Change *change, Text *text);

// Keeps the changes in order of time; one at the same time as another follows it.
void changes_insert(Change **changes, size_t *count, const Change *change);
// Whether any of this kind reaches this pool or workload.
bool changes_hold(const Change *changes, size_t count, ChangeKind kind, size_t index);

static inline bool change_reaches(const Change *change, size_t index) {
    return change->target == CHANGE_ALL || (size_t)change->target == index;
}

static inline bool change_is_for_pools(const Change *change) {
    return change->kind <= CHANGE_REPLICAS;
}
