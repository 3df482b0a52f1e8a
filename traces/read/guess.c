#include "traces/read/guess.h"

#include "base/input/column_name.h"
#include "base/text.h"
#include "traces/time/unit.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define TOKEN_WORDS "tokens token toks tok "
#define COUNT_WORDS TOKEN_WORDS "usage count counts n "
#define INPUT_WORDS "input inputs prompt in evaluated prefill "
#define OUTPUT_WORDS                                                                               \
    "output outputs completion completions out candidates generated predicted response decode "    \
    "eval "
#define CACHE_WORDS "cache cached "

// These tell a direction only beside a word for tokens, and no other: "request_tokens".
#define PLAIN_INPUT_WORDS "request req sent context ctx "
#define PLAIN_OUTPUT_WORDS "generation gen reply answer res received "
#define PLAIN_WORDS COUNT_WORDS "num number of "

// Money, times, settings, and the shares of a count that make no difference here.
static const char other_words[] =
    "cost costs price prices spend usd ms ns us sec second seconds duration time latency rate per "
    "ratio "
    "percent pct fraction max maximum min limit budget remaining capacity kv queries avg mean "
    "audio "
    "image images video id ids logprobs accepted rejected tool tools ephemeral first char chars "
    "bytes cumulative draft parameters params";

static Role direction_of(const char *name) {
    if (column_name_has(name, INPUT_WORDS))
        return ROLE_INPUT;
    if (column_name_has(name, OUTPUT_WORDS))
        return ROLE_OUTPUT;
    if (column_name_count(name, PLAIN_INPUT_WORDS PLAIN_OUTPUT_WORDS) != 1 ||
        !column_name_has(name, TOKEN_WORDS "n") ||
        !column_name_has_only(name, PLAIN_WORDS PLAIN_INPUT_WORDS PLAIN_OUTPUT_WORDS))
        return ROLE_COUNT;
    return column_name_has(name, PLAIN_INPUT_WORDS) ? ROLE_INPUT : ROLE_OUTPUT;
}

bool guess_is_bare(const char *name) {
    return key_last_part(name) == name && !column_name_is(name, "cache") &&
           column_name_has_only(name, CACHE_WORDS
                                "read write creation reasoning thinking prompt completion total");
}

// "usage.input" and "eval_count" do, where "cache_usage" and "retry_count" do not.
static bool counts_tokens(const char *name) {
    return column_name_has(name, TOKEN_WORDS "n") ||
           strncasecmp(name, "usage", strlen("usage")) == 0 ||
           column_name_count(name, "usage") > column_name_count(key_last_part(name), "usage") ||
           column_name_count(name, "eval count") == 2;
}

static Role count_role(const char *name) {
    const char *key = key_last_part(name);
    if (column_name_is(key, "toolUsePromptTokenCount")) // Gemini's, which its prompt leaves out
        return ROLE_CACHE_WRITE;
    if (!(counts_tokens(name) || guess_is_bare(name)) || column_name_has(name, other_words) ||
        column_name_has(key, "text message messages"))
        return ROLE_COUNT;
    if (column_name_has(name, CACHE_WORDS) && column_name_has(key, "miss"))
        return ROLE_INPUT;
    if (column_name_has(name, CACHE_WORDS) && !column_name_has(key, "no non"))
        return column_name_has(name, "write writes written creation created") ? ROLE_CACHE_WRITE
                                                                              : ROLE_CACHED;
    if (column_name_has(key, "reasoning thoughts thought thinking"))
        return ROLE_REASONING;
    if (direction_of(key) != ROLE_COUNT)
        return direction_of(key);
    if (column_name_has(key, "total") && column_name_has_only(key, COUNT_WORDS "total llm num"))
        return ROLE_TOTAL;
    // As in "input.tokens" and "input_tokens.value".
    return column_name_has_only(key, "tokens value count") && key != name &&
                   !column_name_has(name, "usage")
               ? direction_of(name)
               : ROLE_COUNT;
}

// The shortest name is the plainest, and a call's own usage beats a running total's. A gateway's
// own counts give way to the model's native ones.
RoleGuess guess_count_role(const char *name) {
    enum { WORD = 2, BARE = 50, NATIVE = -WORD - 1 };
    const int totals_above =
        column_name_count(name, "total") - column_name_count(key_last_part(name), "total");
    return (RoleGuess){count_role(name), WORD * (column_name_count(name, NULL) + totals_above + 1) +
                                             (guess_is_bare(name) ? BARE : 0) +
                                             (column_name_has(name, "native") ? NATIVE : 0)};
}

static RoleGuess guess_time_role(const char *name, const char *sample) {
    enum { UNNAMED = 100 };
    const bool is_number = !isnan(time_bare_number(sample));
    const bool names_start =
        column_name_has(name, "arrival arrived start started begin sent send submit "
                              "submitted received created enqueued issued");
    const bool names_time =
        column_name_has(name, "timestamp time ts at epoch unix offset date datetime") ||
        column_name_time_unit(name);
    const bool is_time = time_is_plain(sample) ? !is_number || names_time || names_start
                                               : is_number && ((names_start && names_time) ||
                                                               column_name_has(name, "timestamp"));
    if (!is_time ||
        column_name_has(name,
                        "first completion updated modified expires expiry deadline delay key user"))
        return (RoleGuess){ROLE_COUNT, 0};
    const bool is_end = column_name_has(name, "end ended finish finished completed done stop");
    return (RoleGuess){is_end ? ROLE_END : ROLE_ARRIVAL,
                       column_name_count(name, NULL) + (names_start ? 1 : UNNAMED)};
}

RoleGuess guess_role(const char *name, const char *sample) {
    const int words = column_name_count(name, NULL);
    const RoleGuess count = guess_count_role(name);
    if (count.role != ROLE_COUNT && (*sample ? guess_is_count(sample) : !guess_is_bare(name)))
        return count;
    if (column_name_has(name, "status") &&
        column_name_has_only(name, "status code http response resp res upstream"))
        return (RoleGuess){ROLE_STATUS, words};
    if (column_name_has(name, CACHE_WORDS) &&
        column_name_has_only(name, CACHE_WORDS "hit is was from status response"))
        return (RoleGuess){ROLE_CACHE_HIT, words};
    if (column_name_has(name, "id") &&
        column_name_has_only(name, "id request response message completion") &&
        (words > 1 || guess_is_reply_id(sample)))
        return (RoleGuess){ROLE_REQUEST_ID, guess_is_reply_id(sample) ? 1 : 2};
    return guess_time_role(name, sample);
}

// As OpenAI's, Anthropic's and OpenRouter's APIs, and the servers that follow them, begin one.
bool guess_is_reply_id(const char *value) {
    return text_starts_with(value, "chatcmpl-") || text_starts_with(value, "cmpl-") ||
           text_starts_with(value, "resp_") || text_starts_with(value, "msg_") ||
           text_starts_with(value, "gen-");
}

bool guess_is_latency(const char *name, const char *sample) {
    const double number = time_bare_number(sample);
    return column_name_has(name, "time") && column_name_has_only(name, "time request s ms") &&
           !isnan(number) && !time_is_like_epoch(number);
}

bool guess_names_tokens(const char *name) {
    return column_name_has(name, TOKEN_WORDS) &&
           column_name_has_only(name, PLAIN_WORDS "input prompt in output completion out");
}

bool guess_is_count(const char *sample) {
    const double number = time_bare_number(sample);
    return number >= 0 && number == floor(number);
}

bool guess_is_prompt_text(const char *name, const char *sample) {
    return *sample && isnan(time_bare_number(sample)) &&
           column_name_has(key_last_part(name), "text texts input prompt prompts messages") &&
           !column_name_has(name, COUNT_WORDS OUTPUT_WORDS "id length len");
}

bool names_say_inside(const char *part) {
    return key_last_part(part) != part && column_name_has(part, "tokens token") &&
           column_name_has(part, "details");
}

// Anthropic's and Bedrock's input is what the cache did not touch, llama.cpp's prompt_n is what it
// computed, and Gemini's candidates are without its thoughts.
bool names_say_apart(const char *part, const char *whole) {
    const bool is_cache_traffic = column_name_has(part, "read write creation") &&
                                  !text_mentions(part, "gen_ai"); // OpenTelemetry's is inside
    return !names_say_inside(part) &&
           ((is_cache_traffic && column_name_has(key_last_part(whole), "input")) ||
            (column_name_has(part, CACHE_WORDS) &&
             column_name_has(key_last_part(whole), "n uncached miss")) ||
            column_name_has(part, "thoughts"));
}
