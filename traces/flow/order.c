#include "traces/flow/order.h"

#include "base/hot_path.h"
#include "base/memory.h"
#include "traces/read/store.h"

#include <stdlib.h>

enum { ROWS_CHECKED_AFTER_STOP = 200000 };

struct Order {
    const Workload *workload;
    TraceCursor *cursor;
    bool is_sorted, read_all, gave_up_checking;
    Ticks last_given;
    bool read_ahead;
    int64_t position_before; // the cursor's, before it read ahead
    size_t first, count;
    TraceRow ring[REORDER_ROWS];
};

static TraceRow *ring_at(Order *order, size_t index) {
    return &order->ring[(order->first + index) % REORDER_ROWS];
}

static ReadStatus read_row(Order *order, TraceRow *row, Error *error) {
    const ReadStatus status = trace_cursor_next(order->cursor, row, error);
    order->read_all = status == READ_END;
    return status;
}

Order *order_open(const Workload *workload, bool sort_first, Error *error) {
    TraceCursor *cursor = trace_cursor_open(workload, sort_first, error);
    if (!cursor)
        return NULL;
    Order *order = NEW(Order, 1);
    order->workload = workload;
    order->cursor = cursor;
    order->is_sorted = sort_first;
    order->last_given = INT64_MIN;
    return order;
}

void order_close(Order *order) {
    if (!order)
        return;
    for (size_t i = 0; i < order->count; i++)
        free(ring_at(order, i)->prefix);
    trace_cursor_close(order->cursor);
    free(order);
}

const TraceFacts *order_facts(const Order *order) {
    return trace_cursor_facts(order->cursor);
}

static void sink_last(Order *order) {
    const TraceRow row = *ring_at(order, order->count - 1);
    size_t at = order->count - 1;
    for (; at && ring_at(order, at - 1)->time > row.time; at--)
        *ring_at(order, at) = *ring_at(order, at - 1);
    *ring_at(order, at) = row;
}

OUT_OF_LINE static bool undo_reading_ahead(Order *order, Error *error) {
    TraceCursor *cursor = trace_cursor_open(order->workload, false, error);
    if (!cursor)
        return false;
    trace_cursor_close(order->cursor);
    order->cursor = cursor;
    order->read_ahead = order->read_all = order->gave_up_checking = false;
    return trace_cursor_seek(cursor, order->position_before, error);
}

static Flow fill_ring(Order *order, Error *error) {
    if (order->read_ahead && !undo_reading_ahead(order, error))
        return FLOW_FAILED;
    while (order->count < REORDER_ROWS && !order->read_all) {
        TraceRow *row = ring_at(order, order->count);
        const ReadStatus status = read_row(order, row, error);
        if (status == READ_FAILED)
            return FLOW_FAILED;
        if (status == READ_END)
            break;
        order->count++;
        if (row->time < order->last_given)
            return FLOW_UNSORTED;
        if (order->count > 1 && row->time < ring_at(order, order->count - 2)->time)
            sink_last(order);
    }
    return order->count ? FLOW_ROW : FLOW_END;
}

Flow order_next(Order *order, TraceRow *row, Error *error) {
    const Flow flow = fill_ring(order, error);
    if (flow != FLOW_ROW)
        return flow;
    *row = *ring_at(order, 0);
    order->first++;
    order->count--;
    order->last_given = row->time;
    return FLOW_ROW;
}

// The margin refills the ring, which is then just as if nothing had been passed over.
void order_allow_skip(Order *order, Ticks time) {
    trace_cursor_allow_skip(order->cursor, time, REORDER_ROWS);
}

OUT_OF_LINE Flow order_check_rest(Order *order, Error *error) {
    if (!order_facts(order)->has_times || order->is_sorted || order->read_all || order->read_ahead)
        return FLOW_END;
    order->read_ahead = true;
    order_allow_skip(order, INT64_MIN);
    order->position_before = trace_cursor_position(order->cursor);
    for (int checked = 0; checked < ROWS_CHECKED_AFTER_STOP && !order->read_all; checked++) {
        TraceRow row;
        const ReadStatus status = read_row(order, &row, error);
        if (status != READ_OK)
            return status == READ_END ? FLOW_END : FLOW_FAILED;
        free(row.prefix);
        if (row.time < order->last_given)
            return FLOW_UNSORTED;
    }
    order->gave_up_checking = !order->read_all;
    return FLOW_END;
}

void order_notes(const Order *order, Notes *notes) {
    const char *name = trace_name(order->workload);
    trace_cursor_notes(order->cursor, notes);
    if (order->gave_up_checking)
        notes_add(notes,
                  "%s: reading stopped %s rows past the last one used, and the rest are "
                  "taken to be later still; 'fleetwatt trace convert' sorts a whole file",
                  name, number_count(ROWS_CHECKED_AFTER_STOP).chars);
}
