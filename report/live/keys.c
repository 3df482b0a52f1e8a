#include "report/live/keys.h"

#include "report/charts/plot.h"
#include "report/live/screen.h"

#include <math.h>

static const double slowest_speed = 0.01, fastest_speed = 10000;
// A step is this much real time, at the chosen speed.
static const double step_s = 0.1;

static void turn(Cockpit *cockpit, LiveKnob knob, bool up) {
    if (cockpit->has_ended)
        error_set(&cockpit->notice, "The run has ended, so nothing can change. Press q.");
    else
        knobs_turn(&cockpit->knobs, knob, up, sim_now(cockpit->sim), &cockpit->notice);
}

static void turn_selected(Cockpit *cockpit, int which) {
    turn(cockpit, cockpit->knobs.selected, which);
}

static void turn_cap(Cockpit *cockpit, int which) {
    turn(cockpit, KNOB_CAP, which);
}

static void turn_clock(Cockpit *cockpit, int which) {
    turn(cockpit, KNOB_CLOCK, which);
}

static void turn_batch(Cockpit *cockpit, int which) {
    turn(cockpit, KNOB_BATCH, which);
}

static void turn_load(Cockpit *cockpit, int which) {
    turn(cockpit, KNOB_LOAD, which);
}

static void select_knob(Cockpit *cockpit, int which) {
    cockpit->knobs.selected = (cockpit->knobs.selected + (which ? 1 : KNOB_COUNT - 1)) % KNOB_COUNT;
}

static void select_pool(Cockpit *cockpit, int which) {
    (void)which;
    cockpit->knobs.pool = (cockpit->knobs.pool + 1) % cockpit->config->pool_count;
    if (cockpit->config->pool_count == 1)
        error_set(&cockpit->notice, "This fleet has only one pool.");
}

static void select_boundary(Cockpit *cockpit, int which) {
    (void)which;
    cockpit->boundary = (cockpit->boundary + 1) % BOUNDARY_COUNT;
}

static void toggle_pause(Cockpit *cockpit, int which) {
    (void)which;
    cockpit->is_paused = !cockpit->is_paused;
}

static void step(Cockpit *cockpit, int which) {
    (void)which;
    cockpit->is_paused = true;
    cockpit_advance(cockpit, cockpit->speed * step_s);
}

static void change_speed(Cockpit *cockpit, int which) {
    const double speed =
        which ? round_up_125(cockpit->speed * 1.1) : round_down_125(cockpit->speed / 1.1);
    cockpit->speed = cockpit->reached_speed = fmin(fmax(speed, slowest_speed), fastest_speed);
}

static void zoom(Cockpit *cockpit, int which) {
    const View view = (View)(which + 1);
    cockpit->view = cockpit->view == view ? VIEW_OVERVIEW : view;
}

static void next_view(Cockpit *cockpit, int which) {
    cockpit->view = which ? VIEW_OVERVIEW : (cockpit->view + 1) % VIEW_COUNT;
}

static void show_help(Cockpit *cockpit, int which) {
    (void)which;
    cockpit->shows_help = true;
}

static void quit(Cockpit *cockpit, int which) {
    (void)which;
    cockpit->wants_to_quit = true;
}

const KeyBinding bindings[] = {
    {"← →", "lower or raise the selected knob", {PRESS_LEFT, PRESS_RIGHT}, turn_selected},
    {"↑ ↓", "select a knob; the curve follows it", {PRESS_UP, PRESS_DOWN}, select_knob},
    {"c C", "lower or raise the power cap: the watts that a GPU may draw", {'c', 'C'}, turn_cap},
    {"k K", "lower or raise the clock: the speed that a GPU may run at", {'k', 'K'}, turn_clock},
    {"b B", "lower or raise the batch limit: requests served at once", {'b', 'B'}, turn_batch},
    {"l L", "lower or raise the load: how much work is offered", {'l', 'L'}, turn_load},
    {"o", "turn the knobs of the next pool", {'o'}, select_pool},
    {"m", "meter the GPUs, whole nodes, or the facility", {'m'}, select_boundary},
    {"space", "pause or go on", {' ', 'p'}, toggle_pause},
    {".", "pause, and take one small step", {'.', 's'}, step},
    {"- +", "run slower or faster", {'-', '+', '='}, change_speed},
    {"1 to 6", "fill the screen with one panel", {'1', '2', '3', '4', '5', '6'}, zoom},
    {"tab 0", "show the next panel, or all of them", {'\t', '0', PRESS_ESCAPE}, next_view},
    {"?", "show this help", {'?', 'h'}, show_help},
    {"q", "quit, and print the report with your changes", {'q', 'Q', PRESS_HANG_UP}, quit},
    {0},
};

void keys_press(Cockpit *cockpit, int key) {
    if (key == PRESS_REDRAW)
        return;
    const bool closes_help = cockpit->shows_help;
    cockpit->shows_help = false;
    cockpit->notice.message[0] = '\0';
    for (const KeyBinding *binding = bindings; binding->label; binding++)
        for (int which = 0; binding->keys[which]; which++)
            if (binding->keys[which] == key && !(closes_help && binding->act == show_help))
                binding->act(cockpit, which);
}
