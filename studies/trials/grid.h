// Settings to vary, and the grid of every combination of their values.
#pragma once

#include "scenarios/scenario.h"
#include "studies/trials/setting_value.h"

enum { MOST_VARIED_VALUES = 100000 };
// A variation that moves a figure by less than this share has next to no effect on it.
#define NEGLIGIBLE_SHARE 0.01
// The origin of the assignments that a grid makes.
#define GRID_ORIGIN "--vary"

typedef struct {
    char *key; // "power_cap" or "NAME.power_cap"
    Setting setting;
    SettingValue *values; // as given
    size_t count;
    // Indexes into `values`. Numbers rise, and "none", which lifts a limit, comes last.
    size_t *order;
    bool is_ordered; // false for names and choices, whose `order` is as given
} Variation;

// Starts zeroed. Points are numbered as nested loops would meet them, the last variation innermost.
typedef struct {
    Variation *variations;
    size_t count;
} Grid;

// Adds "KEY=A,B,C". Any item may be a range, FROM:TO:STEP or FROM:TO:xFACTOR. Checks every value,
// and refuses a grid of more than `most_points`.
bool grid_add(Grid *grid, const Scenario *scenario, const char *text, size_t most_points,
              Error *error);
// Adds a variation from a stored sweep: what json_from_variation wrote.
bool grid_add_stored(Grid *grid, const json_t *stored, size_t most_points, Error *error);
json_t *json_from_variation(const Variation *variation);
void grid_free(Grid *grid);

size_t grid_size(const Grid *grid);
const SettingValue *grid_value(const Grid *grid, size_t point, size_t variation);
// The place of a point's value in its variation's `order`.
size_t grid_rank(const Grid *grid, size_t point, size_t variation);
// The point that differs from this one only in having that rank.
size_t grid_move(const Grid *grid, size_t point, size_t variation, size_t rank);

// Sets the point's values in a scenario.
bool grid_apply(const Grid *grid, size_t point, Scenario *scenario, Error *error);
// Whether every point overrides the assignment.
bool grid_overrides(const Grid *grid, const Assignment *assignment);
// Whether any point does, as a varied vLLM file may. The assignment is one of the scenario's.
bool grid_may_override(const Grid *grid, const Scenario *scenario, const Assignment *given);
// A line of the schedule that replaces the varied value during the run, or NULL.
const Assignment *grid_find_rescheduled(const Variation *varied, const Scenario *scenario);
// Warns of each flag that the grid overrides, and of each variation that the schedule does.
void grid_note_overrides(const Grid *grid, const Scenario *scenario, Notes *warnings);

// "power_cap=400W, replicas=2". The caller frees it.
char *grid_label(const Grid *grid, size_t point);
json_t *json_from_point(const Grid *grid, size_t point);
// For CSV: a cell for each member of an object of json_from_value's results.
void table_add_settings(Table *table, json_t *settings);
// For people: a cell for each variation.
void table_add_point(Table *table, const Grid *grid, size_t point);
