// A trace's rows in order of time, with ties in the file's order. Gateways log in order of
// completion, so a bounded buffer mends small disorder; the rest needs `sort_first`.
#pragma once

#include "traces/flow/flow.h"
#include "traces/read/reader.h"

enum { REORDER_ROWS = 1024 };

typedef struct Order Order;

// NULL on failure.
Order *order_open(const Workload *workload, bool sort_first, Error *error);
void order_close(Order *order);
const TraceFacts *order_facts(const Order *order);
Flow order_next(Order *order, TraceRow *row, Error *error);
// Lets it leave out rows before `time`, though never the last request before it.
void order_allow_skip(Order *order, Ticks time);
// For a caller that expects to want no more: reads on for a while, and gives FLOW_END if no row
// belongs among those already given. order_next may follow, at the cost of reading again.
Flow order_check_rest(Order *order, Error *error);
void order_notes(const Order *order, Notes *notes);
