#include "traces/workload.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const priority_names[] = {"high", "low", NULL};
static const char *const turn_input_names[] = {"whole", "added", NULL};

static bool parse_range(char *text, TraceWindow *window, Error *error) {
    static const char busiest[] = "busiest:";
    window->busiest = strncasecmp(text, busiest, strlen(busiest)) == 0;
    if (window->busiest)
        return quantity_parse(text + strlen(busiest), UNIT_SECONDS, &window->to_s, error);
    char *dots = strstr(text, "..");
    if (!dots)
        return FAIL(error, "cannot read '%s'; write it like 2h..3h or busiest:1h", text);
    *dots = '\0';
    const char *from = text_trim(text), *to = text_trim(dots + 2);
    return quantity_parse(*from ? from : "0", UNIT_SECONDS, &window->from_s, error) &&
           quantity_parse(*to ? to : "inf", UNIT_SECONDS, &window->to_s, error);
}

static bool parse_window(const char *text, void *member, Error *error) {
    TraceWindow *window = member;
    char *copy = memory_copy_text(text);
    const bool ok = parse_range(copy, window, error);
    free(copy);
    return ok && ((window->from_s >= 0 && window->to_s > window->from_s) ||
                  FAIL(error, "'%s' is no stretch of time; write it like 2h..3h", text));
}

static void format_window(const void *member, Text *text) {
    const TraceWindow *window = member;
    if (window->busiest)
        text_add(text, "busiest:");
    else
        text_add(text, "%ss..", number_exact(window->from_s).chars);
    text_add(text, "%s%s", number_exact(window->to_s).chars, isinf(window->to_s) ? "" : "s");
}

static const FieldCodec window_codec = {"FROM..TO|busiest:TIME", parse_window, format_window};

#define TIME(key, member, least, ...)                                                              \
    FIELD_NUMBER(Workload, key, member, UNIT_SECONDS, least, LONGEST_RUN_S, __VA_ARGS__)
#define COUNTS(key, member, ...)                                                                   \
    FIELD_CUSTOM(Workload, key, member, &count_distribution_codec, __VA_ARGS__)

const Field workload_fields[] = {
    FIELD_PATH(Workload, "trace", trace, .unset_means = "generated requests", .topic = "replay",
               .is_common = true,
               .help = "Requests to replay: a file, a folder of files, or - for standard input"),
    FIELD_CHOICE(Workload, "trace_format", trace_format, trace_format_names,
                 .unset_means = "detected", .help = "The trace's format"),
    FIELD_CUSTOM(Workload, "trace_columns", trace_columns, &column_choices_codec,
                 .unset_means = "the format's",
                 .help = "Which column holds what: arrival=ts:ms input=prompt output=completion"),
    FIELD_TEXT(Workload, "trace_tenant", trace_tenant, .unset_means = "every row",
               .help = "Replays only the rows that have this in the trace's tenant column"),
    FIELD_CHOICE(Workload, "trace_decimal_mark", trace_decimal_mark, decimal_mark_names,
                 .fallback = "auto", .help = "How to read 1,234 and 1.234 in the trace"),
    FIELD_CHOICE(Workload, "trace_date_order", trace_date_order, date_order_names,
                 .fallback = "auto", .help = "How to read 01/02/2024 in the trace"),
    FIELD_INTEGER(Workload, "trace_block_tokens", trace_block_tokens, 1, 1e6,
                  .unset_means = "the format's",
                  .help = "The tokens that each of the trace's hash ids stands for"),
    FIELD_CHOICE(Workload, "trace_turn_input", trace_turn_input, turn_input_names,
                 .unset_means = "whole, unless the file says",
                 .help = "Whether a later turn's input in the trace is its whole prompt, or is "
                         "added to the session's prompts and replies so far"),
    FIELD_CUSTOM(Workload, "window", window, &window_codec, .unset_means = "all of it",
                 .help = "Part of the trace, from its first arrival: 2h..3h, or busiest:1h"),
    FIELD_NUMBER(Workload, "speedup", speedup, UNIT_NONE, 1e-6, 1e9, .fallback = "1",
                 .help = "Play the trace this many times as fast"),
    FIELD_NUMBER(Workload, "loops", loops, UNIT_NONE, 1, INFINITY, .fallback = "1",
                 .help = "Times to play the trace; inf plays it until duration or num_prompts"),
    TIME("spread_ties", spread_ties_s, 1e-9, .unset_means = "not spread",
         .help = "Spreads arrivals that share a timestamp at random, over at most this long"),
    FIELD_CHOICE(Workload, "preset", preset, preset_names, .unset_means = "chat",
                 .topic = "traffic", .is_common = true,
                 .help = "Typical lengths and arrivals for generated requests"),
    FIELD_NUMBER(Workload, "request_rate", request_rate, UNIT_NONE, 1e-7, INFINITY,
                 .unset_means = "5; inf with max_concurrency; a trace keeps its own times",
                 .is_common = true,
                 .help = "Requests a second, for the whole workload; inf sends all at once"),
    FIELD_NUMBER(Workload, "burstiness", burstiness, UNIT_NONE, 1e-4, INFINITY,
                 .unset_means = "the preset's",
                 .help = "How evenly requests arrive: 1 is Poisson, less is burstier, inf is even"),
    FIELD_INTEGER(Workload, "max_concurrency", max_concurrency, 1, 1e8, .unset_means = "no limit",
                  .is_common = true, .help = "The most requests, or sessions, under way at once"),
    FIELD_INTEGER(Workload, "num_prompts", num_prompts, 1, 1e12,
                  .unset_means = "1,000 without a trace or a duration",
                  .help = "Arrivals stop after this many requests"),
    TIME("duration", duration_s, 1e-6, .unset_means = "no limit", .is_common = true,
         .help = "Arrivals stop at this time"),
    COUNTS("input_tokens", input_tokens, .unset_means = "the preset's",
           .help = "Prompt length: 1024, uniform(100 200) or lognormal(mean=650 cv=0.9)"),
    COUNTS("output_tokens", output_tokens, .unset_means = "the preset's",
           .help = "Reply length, written as input_tokens is"),
    COUNTS("turns", turns, .unset_means = "the preset's", .topic = "sessions",
           .help = "Requests in a session. Each waits for the last reply, and its prompt holds the "
                   "session so far"),
    COUNTS("turn_tokens", turn_tokens, .unset_means = "the preset's, or input_tokens",
           .help = "New prompt tokens in each turn after a session's first"),
    FIELD_CUSTOM(Workload, "think_time", think_time, &time_distribution_codec,
                 .unset_means = "the preset's",
                 .help = "The pause between a reply and the session's next turn"),
    FIELD_INTEGER(Workload, "compact_at_tokens", compact_at_tokens, 2, MOST_REQUEST_TOKENS,
                  .unset_means = "max_model_len",
                  .help = "A session whose next turn would pass this length shrinks its history"),
    FIELD_NUMBER(Workload, "compact_to", compact_to, UNIT_FRACTION, 0, 0.95, .unset_means = "20%",
                 .help = "The share of its history that a session keeps when it shrinks"),
    FIELD_INTEGER(Workload, "shared_prefix_tokens", shared_prefix_tokens, 0, MOST_REQUEST_TOKENS,
                  .unset_means = "none",
                  .help = "The leading tokens of each prompt that others have too"),
    FIELD_INTEGER(Workload, "shared_prefix_groups", shared_prefix_groups, 1, 1e9,
                  .unset_means = "1", .help = "How many different shared prefixes there are"),
    FIELD_NUMBER(Workload, "cycle_amplitude", shape.cycle_amplitude, UNIT_FRACTION, 0, 1,
                 .unset_means = "no cycle", .topic = "traffic",
                 .help = "The load swings this far above and below its mean, as a cosine"),
    TIME("cycle_period", shape.cycle_period_s, 60, .unset_means = "24h",
         .help = "The length of the cycle"),
    TIME("cycle_peak", shape.cycle_peak_s, 0, .unset_means = "half of cycle_period",
         .help = "When the cycle's load is highest"),
    FIELD_NUMBER(Workload, "ramp_factor", shape.ramp_factor, UNIT_NONE, 1e-3, 1e6,
                 .unset_means = "no ramp",
                 .help = "The load changes evenly to this multiple of its start, and stays there"),
    TIME("ramp_time", shape.ramp_time_s, 1e-3, .unset_means = "duration",
         .help = "How long the ramp takes"),
    FIELD_NUMBER(Workload, "burst_factor", shape.burst_factor, UNIT_NONE, 0, 1e6,
                 .unset_means = "no bursts", .help = "Multiplies the load during a burst"),
    TIME("burst_at", shape.burst_at_s, 0, .unset_means = "burst_every, or 0",
         .help = "When the first burst begins"),
    TIME("burst_duration", shape.burst_duration_s, 1e-3, .unset_means = "60s",
         .help = "How long a burst lasts"),
    TIME("burst_every", shape.burst_every_s, 1, .unset_means = "one burst",
         .help = "The time from the start of one burst to the next"),
    FIELD_CHOICE(Workload, "priority", priority, priority_names, .fallback = "high", .topic = "slo",
                 .help = "The priority of requests, unless the trace gives each its own"),
    {0},
};
