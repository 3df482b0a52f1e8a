#include "traces/flow/sessions.h"

#include "base/hot_path.h"
#include "base/memory.h"

#include <stdlib.h>

struct Chain {
    uint64_t session;
    int64_t awaited; // a request's number
    TraceRow *turns;
    size_t count, released;
};

typedef struct {
    TraceRow row;
    int64_t after; // a request's number
} Turn;

static void chain_free(Chain *chain) {
    for (size_t i = chain->released; i < chain->count; i++)
        free(chain->turns[i].prefix);
    free(chain->turns);
}

void sessions_free(Sessions *sessions) {
    for (size_t i = 0; i < sessions->chain_count; i++)
        chain_free(&sessions->chains[i]);
    free(sessions->chains);
    id_map_free(&sessions->chain_of);
    while (sessions_next_time(sessions) != TICKS_NEVER)
        free(sessions_take_turn(sessions).prefix);
    heap_free(&sessions->thinking);
    heap_free(&sessions->due);
}

static Chain *find_chain(const Sessions *sessions, uint64_t session) {
    const int64_t *index = id_map_find(&sessions->chain_of, session);
    return index ? &sessions->chains[*index] : NULL;
}

void sessions_begin_turn(Sessions *sessions, uint64_t session, int64_t number) {
    Chain *chain = find_chain(sessions, session);
    if (!chain) {
        *id_map_at(&sessions->chain_of, session) = (int64_t)sessions->chain_count;
        chain = APPEND(sessions->chains, sessions->chain_count);
        chain->session = session;
    }
    chain->awaited = number;
}

static void start_thinking(Sessions *sessions, const TraceRow *row, int64_t after, Ticks now) {
    Turn *turn = NEW(Turn, 1);
    *turn = (Turn){*row, after};
    heap_push(&sessions->thinking, now + row->think, turn);
}

void sessions_add_fork(Sessions *sessions, const TraceRow *row, int64_t parent, Ticks now) {
    sessions_begin_turn(sessions, row->session, -1);
    start_thinking(sessions, row, parent, now);
}

bool sessions_add_turn(Sessions *sessions, const TraceRow *row) {
    Chain *chain = find_chain(sessions, row->session);
    if (chain)
        *APPEND(chain->turns, chain->count) = *row;
    sessions->waiting_turns += chain != NULL;
    return chain != NULL;
}

static void remove_chain(Sessions *sessions, Chain *chain) {
    const uint64_t session = chain->session;
    chain_free(chain);
    *chain = sessions->chains[--sessions->chain_count];
    *id_map_at(&sessions->chain_of, chain->session) = chain - sessions->chains;
    id_map_remove(&sessions->chain_of, session);
}

bool sessions_end_turn(Sessions *sessions, uint64_t session, int64_t number, Ticks now) {
    Chain *chain = find_chain(sessions, session);
    if (!chain || chain->awaited != number)
        return false;
    if (chain->released == chain->count) {
        remove_chain(sessions, chain);
        return false;
    }
    sessions->waiting_turns--;
    start_thinking(sessions, &chain->turns[chain->released++], number, now);
    return true;
}

OUT_OF_LINE TraceRow sessions_take_turn(Sessions *sessions) {
    sessions->due_time = sessions_next_time(sessions);
    while (heap_least_key(&sessions->thinking) == sessions->due_time) {
        Turn *turn = heap_pop(&sessions->thinking);
        heap_push(&sessions->due, turn->after, turn);
    }
    Turn *turn = heap_pop(&sessions->due);
    const TraceRow row = turn->row;
    free(turn);
    return row;
}
