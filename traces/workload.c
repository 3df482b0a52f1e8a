#include "traces/workload.h"

#include "traces/presets.h"
#include "traces/read/store.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum { DEFAULT_PROMPTS = 1000, DEFAULT_RATE = 5, MOST_MEAN_TURNS = 100000 };

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool is_given(const Workload *workload, const char *name) {
    const Field *field = fields_find(workload_fields, name);
    if (!field_is_set(field, workload) || !field->fallback)
        return field_is_set(field, workload);
    Text value = {0};
    field_format(field, workload, &value);
    const bool differs = !text_equal(text_chars(&value), field->fallback);
    text_free(&value);
    return differs;
}

static void set(Workload *workload, const char *name, const char *value) {
    Error impossible;
    field_parse(fields_find(workload_fields, name), value, workload, &impossible);
}

// Gives a setting that is unset the preset's value, or else `otherwise`, which may be NULL.
static void set_default(Workload *workload, const char *name, const char *otherwise) {
    const char *value = preset_value(workload->preset, name);
    if ((value || otherwise) && !is_given(workload, name))
        set(workload, name, value ? value : otherwise);
}

static void drop_unused(Workload *workload, const char *const *names, const char *reason,
                        Notes *notes) {
    for (; *names; names++) {
        if (!is_given(workload, *names))
            continue;
        notes_add(notes, "%s has no effect %s", *names, reason);
        set(workload, *names, "");
    }
}

double workload_default_rate(const Workload *workload) {
    return workload->max_concurrency == FIELD_UNSET ? DEFAULT_RATE : INFINITY;
}

// A trace that cannot be read is reported when it is opened for a run.
static bool trace_lacks_times(const Workload *workload) {
    struct stat status;
    if (workload->trace_spool <= 0 && (stat(workload->trace, &status) != 0 ||
                                       !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))))
        return false;
    Error ignored;
    TraceCursor *cursor = trace_cursor_open(workload, false, &ignored);
    const bool lacks = cursor && !trace_cursor_facts(cursor)->has_times;
    trace_cursor_close(cursor);
    return lacks;
}

static bool resolve_trace(Workload *workload, bool endless, Notes *notes, Error *error) {
    drop_unused(workload,
                NAMES("preset", "input_tokens", "output_tokens", "turns", "turn_tokens",
                      "think_time", "compact_at_tokens", "compact_to"),
                "with a trace, which gives the lengths", notes);
    if (workload->loops != floor(workload->loops))
        return FAIL(error, "loops: give a whole number, or inf with a duration");
    if (isinf(workload->loops) && !endless && workload->num_prompts == FIELD_UNSET &&
        isnan(workload->duration_s))
        return FAIL(error, "loops: inf never ends; give duration or num_prompts too");
    if (isnan(workload->request_rate) && trace_lacks_times(workload))
        workload->request_rate = workload_default_rate(workload);
    if (!isnan(workload->request_rate))
        drop_unused(workload, NAMES("spread_ties"), "where request_rate gives the times", notes);
    return true;
}

static bool resolve_sessions(Workload *workload, Notes *notes, Error *error) {
    set_default(workload, "turns", NULL);
    if (workload->turns.mean > MOST_MEAN_TURNS)
        return FAIL(error, "turns: too many; keep the mean to %d or fewer", MOST_MEAN_TURNS);
    if (!workload_has_sessions(workload)) {
        drop_unused(workload, NAMES("turn_tokens", "think_time", "compact_at_tokens", "compact_to"),
                    "unless turns is above 1", notes);
        return true;
    }
    set_default(workload, "turn_tokens", NULL);
    if (!workload->turn_tokens.kind)
        workload->turn_tokens = workload->input_tokens;
    set_default(workload, "think_time",
                "exponential(mean=30s)"); // assumed: a person reads and types
    set_default(workload, "compact_to", "20%");
    return true;
}

static bool resolve_generated(Workload *workload, bool endless, Notes *notes, Error *error) {
    drop_unused(workload,
                NAMES("trace_format", "trace_columns", "trace_tenant", "trace_decimal_mark",
                      "trace_date_order", "trace_block_tokens", "trace_turn_input", "window",
                      "loops", "spread_ties"),
                "without a trace", notes);
    set_default(workload, "preset", "chat");
    set_default(workload, "input_tokens", NULL);
    set_default(workload, "output_tokens", NULL);
    if (isnan(workload->request_rate)) {
        set_default(workload, "max_concurrency", NULL);
        workload->request_rate = workload_default_rate(workload);
    }
    if (!endless && workload->num_prompts == FIELD_UNSET && isnan(workload->duration_s))
        workload->num_prompts = DEFAULT_PROMPTS;
    return resolve_sessions(workload, notes, error);
}

static bool resolve_arrivals(Workload *workload, Notes *notes, Error *error) {
    if (isfinite(workload->request_rate))
        set_default(workload, "burstiness", "1");
    else
        drop_unused(workload, NAMES("burstiness"), "without a finite request_rate", notes);
    if (!isinf(workload->request_rate))
        return true;
    drop_unused(workload, NAMES("speedup", "cycle_amplitude", "ramp_factor", "burst_factor"),
                "when request_rate is inf", notes);
    const bool runs_out = *workload->trace && !isinf(workload->loops);
    return runs_out || workload->num_prompts != FIELD_UNSET ||
           workload->max_concurrency != FIELD_UNSET ||
           FAIL(error, "request_rate: inf sends every request at time 0, so time cannot end it; "
                       "give num_prompts or max_concurrency");
}

static void resolve_cycle(Workload *workload, Notes *notes) {
    LoadShape *shape = &workload->shape;
    if (isnan(shape->cycle_amplitude)) {
        drop_unused(workload, NAMES("cycle_period", "cycle_peak"), "without cycle_amplitude",
                    notes);
        return;
    }
    set_default(workload, "cycle_period", "24h");
    if (isnan(shape->cycle_peak_s))
        shape->cycle_peak_s = shape->cycle_period_s / 2;
}

static bool resolve_ramp(Workload *workload, Notes *notes, Error *error) {
    LoadShape *shape = &workload->shape;
    if (isnan(shape->ramp_factor)) {
        drop_unused(workload, NAMES("ramp_time"), "without ramp_factor", notes);
        return true;
    }
    if (isnan(shape->ramp_time_s))
        shape->ramp_time_s = workload->duration_s;
    return !isnan(shape->ramp_time_s) ||
           FAIL(error, "ramp_factor: the ramp has no length; give ramp_time or duration");
}

static bool resolve_bursts(Workload *workload, Notes *notes, Error *error) {
    LoadShape *shape = &workload->shape;
    if (isnan(shape->burst_factor)) {
        drop_unused(workload, NAMES("burst_at", "burst_duration", "burst_every"),
                    "without burst_factor", notes);
        return true;
    }
    set_default(workload, "burst_duration", "60s");
    if (isnan(shape->burst_at_s))
        shape->burst_at_s = isnan(shape->burst_every_s) ? 0 : shape->burst_every_s;
    if (shape->burst_at_s >= workload->duration_s)
        notes_add(notes, "burst_factor has no effect: arrivals stop before burst_at");
    return !(shape->burst_duration_s >= shape->burst_every_s) ||
           FAIL(error,
                "burst_every: the bursts would run together; make it longer than "
                "burst_duration (%s)",
                quantity_rounded(shape->burst_duration_s, UNIT_SECONDS).chars);
}

// The run would fail too, but only after simulating 500 days. Among so many, chance averages out.
static bool check_fits_clock(const Workload *workload, Error *error) {
    enum { MANY_PROMPTS = 1000000 };
    const double fastest = workload->request_rate * workload->speedup *
                           fmax(workload->shape.ramp_factor, 1) *
                           fmax(workload->shape.burst_factor, 1);
    const double span_s = (double)workload->num_prompts / fastest;
    return *workload->trace || !isnan(workload->duration_s) ||
           workload->num_prompts < MANY_PROMPTS || span_s < 2.0 * LONGEST_RUN_S ||
           FAIL(error,
                "num_prompts: at this rate they take %s to arrive, and a run can simulate at most "
                "%d days; give fewer, a higher request_rate or a duration",
                quantity_rounded(span_s, UNIT_SECONDS).chars, LONGEST_RUN_S / 86400);
}

bool workload_resolve(Workload *workload, bool endless, Notes *notes, Error *error) {
    if (!(*workload->trace ? resolve_trace : resolve_generated)(workload, endless, notes, error) ||
        !resolve_arrivals(workload, notes, error))
        return false;
    if (workload->shared_prefix_tokens == FIELD_UNSET)
        drop_unused(workload, NAMES("shared_prefix_groups"), "without shared_prefix_tokens", notes);
    if (!*workload->trace &&
        (double)workload->shared_prefix_tokens >= workload->input_tokens.mean &&
        workload->input_tokens.kind != DISTRIBUTION_UNSET)
        notes_add(notes, "shared_prefix_tokens is a part of input_tokens, and here covers whole "
                         "prompts; for new tokens after the prefix, set input_tokens to the sum.");
    resolve_cycle(workload, notes);
    return resolve_ramp(workload, notes, error) && resolve_bursts(workload, notes, error) &&
           (endless || check_fits_clock(workload, error));
}

bool workload_is_random(const Workload *workload) {
    return isfinite(workload->burstiness) || !isnan(workload->spread_ties_s) ||
           workload->shared_prefix_groups > 1 || distribution_is_random(&workload->input_tokens) ||
           distribution_is_random(&workload->output_tokens) ||
           distribution_is_random(&workload->turns) ||
           distribution_is_random(&workload->turn_tokens) ||
           distribution_is_random(&workload->think_time);
}

static void describe_settings(const Workload *workload, const char *const *names, Text *text) {
    for (; *names; names++) {
        if (!is_given(workload, *names))
            continue;
        text_add(text, ", %s ", *names);
        field_format(fields_find(workload_fields, *names), workload, text);
    }
}

static bool has_preset_value(const Workload *workload, const char *name) {
    Text value = {0};
    field_format(fields_find(workload_fields, name), workload, &value);
    const char *preset = preset_value(workload->preset, name);
    const bool same = preset && text_equal(text_chars(&value), preset);
    text_free(&value);
    return same;
}

static void describe_origin(const Workload *workload, Text *text) {
    const char *slash = strrchr(workload->trace, '/');
    if (text_equal(workload->trace, "-")) {
        text_add(text, "standard input");
    } else if (*workload->trace) {
        text_add(text, "%s", slash && slash[1] ? slash + 1 : workload->trace);
    } else if (has_preset_value(workload, "input_tokens") &&
               has_preset_value(workload, "output_tokens")) {
        text_add(text, "%s preset", preset_names[workload->preset]);
    } else {
        text_add(text, "%s%s tokens in and %s%s out",
                 distribution_is_random(&workload->input_tokens) ? "about " : "",
                 number_count(workload->input_tokens.mean).chars,
                 distribution_is_random(&workload->output_tokens) ? "about " : "",
                 number_count(workload->output_tokens.mean).chars);
    }
}

void workload_describe(const Workload *workload, Text *text) {
    describe_origin(workload, text);
    const bool sessions = workload_has_sessions(workload);
    if (sessions)
        text_add(text, ", sessions of %.3g turns", workload->turns.mean);
    if (isfinite(workload->request_rate))
        text_add(text, ", %.6g requests/s", workload->request_rate);
    if (workload->max_concurrency != FIELD_UNSET)
        text_add(text, ", %s%s at a time", isinf(workload->request_rate) ? "" : "at most ",
                 number_count((double)workload->max_concurrency).chars);
    else if (isinf(workload->request_rate))
        text_add(text, ", all at once");
    describe_settings(workload,
                      NAMES("trace_tenant", "window", "speedup", "loops", "cycle_amplitude",
                            "ramp_factor", "burst_factor"),
                      text);
}
