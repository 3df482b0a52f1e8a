// The turns that wait for a reply, and then for their think time.
#pragma once

#include "base/containers/heap.h"
#include "base/containers/id_map.h"
#include "traces/row.h"

enum { MOST_WAITING_TURNS = 10000000 }; // over 1 GB

typedef struct Chain Chain;

// Starts zeroed.
typedef struct {
    IdMap chain_of; // a session's index in `chains`
    Chain *chains;
    size_t chain_count;
    size_t waiting_turns; // in all chains
    Heap thinking;        // turns, by the time at which each arrives
    Heap due; // those that arrive at `due_time`, by the number of the request before each
    Ticks due_time;
} Sessions;

void sessions_free(Sessions *sessions);
// Turns added from now on wait for the request with this number.
void sessions_begin_turn(Sessions *sessions, uint64_t session, int64_t number);
// For a row that forks from request number `parent`, which arrives `now`.
void sessions_add_fork(Sessions *sessions, const TraceRow *row, int64_t parent, Ticks now);
// False if no turn of the row's session is under way.
bool sessions_add_turn(Sessions *sessions, const TraceRow *row);
// True if another turn follows; it is then thinking.
bool sessions_end_turn(Sessions *sessions, uint64_t session, int64_t number, Ticks now);

// When the first of the thinking turns arrives; TICKS_NEVER if there is none.
static inline Ticks sessions_next_time(const Sessions *sessions) {
    return sessions->due.count ? sessions->due_time : heap_least_key(&sessions->thinking);
}

// Takes that turn.
TraceRow sessions_take_turn(Sessions *sessions);
