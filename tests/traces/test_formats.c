#include "base/memory.h"
#include "tests/traces/play.h"
#include "traces/read/format.h"

#define TRACE(content) .trace = scratch_file("trace", content)

// Each holds requests of (100, 10) at 0 s and (200, 20) at 1.5 s.
Test(formats, each_is_detected_from_its_content) {
    static const struct {
        const char *content;
        int skipped;
    } files[] = {
        {"TIMESTAMP,ContextTokens,GeneratedTokens\r\n2020-02-28 23:59:59.5000000,100,10\r\n"
         "2020-02-29 00:00:01.0000000,200,20",
         0},
        {"TIMESTAMP,NumImages,ContextTokens,GeneratedTokens\n2020-01-01T00:00:00+00:00,0,100,10\n"
         "2020-01-01T00:00:01.500Z,0,200,20\n",
         0},
        {"Timestamp,Session ID,Model,Request tokens,Response tokens,Total tokens\n"
         "7,,m,100,10,110\n8,,m,5,0,5\n8.5,s,m,200,20,220\n",
         1},
        {"{\"timestamp\": 500, \"input_length\": 100, \"output_length\": 10, \"hash_ids\": [1]}\n"
         "{\"timestamp\": 2000, \"input_length\": 200, \"output_length\": 20, \"hash_ids\": [2]}\n",
         0},
        {"{\"chat_id\": 1, \"timestamp\": 0.5, \"input_length\": 100, \"output_length\": 10}\n"
         "{\"chat_id\": 2, \"timestamp\": 2, \"input_length\": 200, \"output_length\": 20}\n",
         0},
        {"{\"session_id\": \"a\", \"timestamp\": 0, \"input_length\": 100, \"output_length\": 10, "
         "\"hash_ids\": []}\n"
         "{\"session_id\": \"a\", \"delay\": 1500, \"input_length\": 200, \"output_length\": 20}\n",
         0},
        {"arrived_at,num_prefill_tokens,num_decode_tokens\n0.0,100,10\n1.5,200,20\n", 0},
        {"request_id,arrival_timestamp,prompt_size,token_size\n0,1,100,10\n1,2.5,200,20\n", 0},
        {"arrival_time_us,input_tokens,output_tokens,prefix_group,prefix_length,status\n"
         "0,100,10,,64,ok\n5,9,9,,,timeout\n1500000,136,20,g,64,ok\n",
         1},
        {"session_id,arrival_time,prefix_len,input_len,output_len,tool_wait_after_ms\n"
         "0,40,0,100,10,1500\n0,40,110,90,20,0\n",
         0},
        {"{\"input_toks\":100,\"output_toks\":10,\"arrival_time_ns\":5,\"input_tok_ids\":[1,2]}\n"
         "{\"input_toks\":200,\"output_toks\":20,\"arrival_time_ns\":1500000005}\n",
         0},
        {"{\"metadata\":{\"request_start_ns\":1700000000000000000},\"error\":{\"code\":500}}\n"
         "{\"metadata\":{\"request_start_ns\":1700000000000000001},\"error\":null,\"metrics\":{"
         "\"input_sequence_length\":{\"value\":100},\"output_sequence_length\":{\"value\":10}}}\n"
         "{\"metadata\":{\"request_start_ns\":1700000001500000001},\"metrics\":{"
         "\"input_sequence_length\":{\"value\":200},\"output_sequence_length\":{\"value\":20.0}}}"
         "\n",
         1},
        {"{\"total_input_tokens\":1,\"input_lens\":[100,7,200],\"output_lens\":[10,7,20],"
         "\"itls\":[[0.1],[],[]],\"start_times\":[90,91,91.5],\"errors\":[\"\",\"Bad\",\"\"]}",
         1},
        {"{\"benchmarks\":[{\"requests\":{\"total\":null,\"errored\":[{\"start_time\":null}],"
         "\"successful\":["
         "{\"start_time\":1700000000,\"prompt_tokens\":100,\"output_tokens\":10}]}},{\"requests\":{"
         "\"successful\":["
         "{\"request_start_time\":1700000001.5,\"prompt_tokens\":200,\"output_tokens\":20}]}}]}",
         1},
        {"{\"requests\":[{\"t\":0,\"in\":100,\"out\":10},{\"t\":9,\"in\":200,\"out\":20,\"think_"
         "time\":1.5}]}",
         0},
        {"{\"data\":[{\"startTime\":\"2020-01-01T00:00:01.5Z\",\"prompt_tokens\":200,\"completion_"
         "tokens\":20,\"spend\":1},"
         "{\"startTime\":\"2020-01-01T00:00:01Z\",\"prompt_tokens\":null,\"status\":\"failure\"},"
         "{\"startTime\":\"2020-01-01T00:00:00Z\",\"prompt_tokens\":100,\"completion_tokens\":10}],"
         "\"page\":1}",
         1},
        {"[{\"created\":1700000000000,\"usage\":{\"prompt_tokens\":\"100\",\"completion_tokens\":"
         "10}},\n"
         " {\"created\":1700000001500,\"usage\":{\"prompt_tokens\":200,\"completion_tokens\":20}}]",
         0},
        {"End Time,Latency (ms),Tokens In,Tokens Out,Status "
         "Code\n9,4000,200,20,200\n4,,,,429\n4,500,100,10,200\n",
         1},
        {"time,input,output\nms,tokens,tokens\n0,100,10\n1500,200,20\n", 0},
        {"Date,Time,ISL,OSL\n2020-01-01,23:59:59,100,10\n2020-01-02,00:00:00.5,200,20\n", 0},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const Played played = PLAY(TRACE(files[i].content));
        cr_expect_str_eq(played_rows(&played), "0 100 10; 1.5 200 20", "%s gave %s",
                         files[i].content, played_rows(&played));
        cr_expect_eq(played.counts.skipped, files[i].skipped, "%s", files[i].content);
    }
}

Test(formats, trace_columns_takes_any_white_space_around_a_name) {
    for (const char *space = " \t\n\v\f\r"; *space; space++) {
        char *typed = text_format("arrival_=_when_:ms_;_input_=_Prompt size_,");
        for (char *mark = typed; (mark = strchr(mark, '_'));)
            *mark = *space;
        ColumnChoices choices = {0};
        Error error;
        cr_assert(column_choices_codec.parse(typed, &choices, &error), "%s", error.message);
        cr_assert_str_eq(choices.roles[ROLE_ARRIVAL].name, "when");
        cr_assert_str_eq(choices.roles[ROLE_ARRIVAL].unit, "ms");
        cr_assert_str_eq(choices.roles[ROLE_INPUT].name, "Prompt size");
        free(typed);
    }
}

Test(formats, trace_columns_names_what_is_not_usual) {
    const char *log = "when,Prompt size,reply,took\n2000,100,10,1\n4500,200,20,2\n";
    assert_contains(REFUSAL(TRACE(log)), "It has: when, Prompt size, reply, took");
    assert_rows(PLAY(TRACE(log),
                     .settings = "trace_columns = arrival=when:ms input=Prompt size, output=reply"),
                "0 100 10; 2.5 200 20");
    assert_rows(
        PLAY(TRACE(log), .settings = "trace_columns = end=when:ms latency=took input=2 output=3"),
        "0 100 10; 1.5 200 20");
    assert_contains(REFUSAL(TRACE(log), .settings = "trace_columns = output=repyl"),
                    "did you mean 'reply'");
    assert_rows(PLAY(TRACE("ts,in,out\n45246.25,1,1\n45246.5,1,1\n"),
                     .settings = "trace_columns = arrival=ts:d"),
                "0 1 1; 21600 1 1");
    assert_contains(REFUSAL(TRACE("0,1,2\n")), "no header");
    assert_rows(PLAY(TRACE("0,1,2\n"), .settings = "trace_columns = arrival=1 input=3 output=2"),
                "0 2 1");
}

Test(formats, a_guessed_unit_and_unmodelled_images_get_a_note) {
    assert_contains(PLAY(TRACE("ts,input,output\n5,1,1\n")).notes, "read as seconds");
    assert_contains(PLAY(TRACE("timestamp,input_length,output_length\n5,1,1\n")).notes,
                    "read as milliseconds");
    assert_contains(
        PLAY(TRACE("TIMESTAMP,NumImages,ContextTokens,GeneratedTokens\n2020-01-01,2,1,1\n")).notes,
        "images are not modelled");
}

Test(formats, lengths_without_times_arrive_as_generated) {
    const Played played = PLAY(TRACE("num_prefill_tokens,num_decode_tokens\n5,1\n6,2\n"),
                               .settings = "burstiness = inf");
    assert_rows(played, "0 5 1; 0.2 6 2");
    assert_contains(played.notes, "follow request_rate");
    assert_rows(PLAY(TRACE("{\"input_lens\":[5,6],\"output_lens\":[1,2]}"),
                     .settings = "max_concurrency = 1", .service_s = 3),
                "0 5 1; 3 6 2");
}

Test(formats, what_is_not_a_list_of_requests_is_refused_with_the_reason) {
    static const char *const cases[][2] = {
        {"start_time,num_model_requests,input_tokens,output_tokens\n1,5,9,9\n", "usage export"},
        {"{\"object\":\"page\",\"data\":[{\"start_time\":1,\"results\":[]}]}", "usage export"},
        {"{\"completed\":5,\"total_input_tokens\":9}", "--save-detailed"},
        {"{\"input_lens\":[1,2],\"output_lens\":[1]}", "output_lens has 1 items"},
        {"{\"benchmarks\":[{\"requests\":{\"successful\":[]}}]}", "no requests"},
        {"[]", "no requests"},
        {"{\"ts\":1,\"in\":1,\"out\":1}\n{\"ts\":2,\"in\":1,\"ou",
         "trace:2: a string is never closed"},
        {"{\"ts\":1,\"in\":1,\"out\":1}\n{\"ts\":2,\"out\":1}", "trace:2: in: the value is empty"},
        {"arrival_s,input_tokens,output_tokens\n0,1,1\n1,1,\n",
         "trace:3: output_tokens: the value is empty"},
        {"ts,in,out\n0,100000001,1\n", "above the limit of 100,000,000"},
        {"arrival_s,input_tokens,output_tokens\n0,1,1\n5e7,1,1\n",
         "trace:3: arrival_s: more than 500 days"},
        {"ts,in,out\n2020-01-01 10:00,1,1\n45000.5,1,1\n", "lacks a date"},
        {"ts,in,out\n45246.76,1,1\n", "a spreadsheet's date"},
        {"ts,in,out\n20240510143000,1,1\n", "a date without separators"},
        {"ts,in,out\n202405101430,1,1\n", "a date without separators"},
        {"date,api_requests,prompt_tokens,completion_tokens\n2024-05-10,5,9,9\n", "usage export"},
        {"hour,requests,input_tokens,output_tokens\n0,5,9,9\n", "its column 'requests'"},
        {"{\"benchmarks\":[{\"metrics\":{\"request_totals\":{\"successful\":2}}}]}", "lists none"},
        {"ts,in,out\n23:59:59,1,1\n00:00:01,1,1\n", "pass midnight"},
        {"arrival_s,input_tokens,output_tokens,cached_tokens\n0,5,1,6\n",
         "more than the prompt's 5"},
        {"\n{\"timestamp\":0,\"input_length\":20,\"output_length\":1,\"hash_ids\":[1,2]}",
         "trace:2: hash_ids: 2 hash ids for a prompt of 20 tokens, but the block size is 512"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(REFUSAL(TRACE(cases[i][0])), cases[i][1]);
}

Test(formats, mooncake_ids_name_whole_prefixes_and_loops_share_none) {
    const Played played = PLAY(
        TRACE("{\"timestamp\":0,\"input_length\":1100,\"output_length\":1,\"hash_ids\":[0,1,2]}\n"
              "{\"timestamp\":1,\"input_length\":1500,\"output_length\":1,\"hash_ids\":[0,1,3]}\n"),
        .settings = "loops = 2");
    cr_assert_eq(common_tokens(&played.requests[0], &played.requests[1]), 1024);
    cr_assert_eq(common_tokens(&played.requests[0], &played.requests[2]), 0);
    cr_assert_eq(common_tokens(&played.requests[2], &played.requests[3]), 1024);
}

Test(formats, bailian_ids_are_chained_and_parents_make_sessions) {
#define CHAT(id, parent, ids)                                                                      \
    "{\"chat_id\":" #id ",\"parent_chat_id\":" #parent ",\"timestamp\":" #id                       \
    ",\"input_length\":48,\"output_length\":1,\"hash_ids\":" ids "}\n"
    const Request *turns = PLAY(TRACE(CHAT(1, -1, "[7,8,9]") CHAT(2, 1, "[7,5,9]")
                                          CHAT(3, 2, "[7,5,9]") CHAT(4, -1, "[6,8,9]")))
                               .requests;
    cr_assert_eq(common_tokens(&turns[0], &turns[1]), 16);
    cr_assert_eq(common_tokens(&turns[0], &turns[3]), 0);
    cr_assert(turns[0].session == turns[2].session && turns[0].session != turns[3].session);
}

Test(formats, a_folder_of_agent_sessions_keeps_their_ids_apart) {
    const char *session =
        "{\"requests\":[{\"t\":0,\"in\":9,\"out\":1,\"hash_ids\":[1,2],\"think_time\":0},"
        "{\"requests\":[{\"t\":1,\"in\":3,\"out\":1,\"hash_ids\":[]}],\"t\":4,\"type\":"
        "\"subagent\"},"
        "{\"t\":50,\"in\":5,\"out\":1,\"hash_ids\":[1],\"think_time\":7}],\"block_size\":4}";
    const char *folder = scratch_path("");
    scratch_file("a.json", session);
    scratch_file("b.json", session);
    scratch_file("README.md", "Two sessions");
    const Played played = PLAY(.trace = folder, .service_s = 2);
    assert_rows(played, "0 9 1; 0 9 1; 5 3 1; 5 3 1; 9 5 1; 9 5 1");
    assert_contains(played.notes, "and not README.md");
    cr_assert_eq(common_tokens(&played.requests[0], &played.requests[1]), 0);
    cr_assert_eq(common_tokens(&played.requests[0], &played.requests[4]), 4);
    scratch_file("c.csv", "ts,in,out\n0,1,1\n");
    assert_contains(REFUSAL(.trace = folder), "c.csv: not in the format of");
}

#define BLIS "session_id,prefix_group,prefix_length,input_tokens,output_tokens,arrival_time_us,"

Test(formats, turns_may_give_only_what_they_add) {
    const char *turns = BLIS "status\na,g,50,100,10,0,ok\nb,,0,7,1,1000000,ok\n"
                             "a,g,50,20,5,2000000,ok\na,g,50,0,5,3000000,ok\n";
    Played played = PLAY(TRACE(turns));
    assert_rows(played, "0 150 10; 1 7 1; 2 70 5; 3 50 5");
    assert_contains(played.notes, "trace_turn_input = added");
    played = PLAY(TRACE(turns), .settings = "trace_turn_input = whole");
    cr_assert_str_empty(played.notes);
    played = PLAY(TRACE(turns), .settings = "trace_turn_input = added");
    assert_rows(played, "0 150 10; 1 7 1; 2 180 5; 3 185 5");
    cr_assert_eq(common_tokens(&played.requests[0], &played.requests[2]), 160);
    assert_rows(
        PLAY(
            TRACE("{\"session_id\":1,\"input_length\":600,\"output_length\":4,\"hash_ids\":[1,2]}\n"
                  "{\"session_id\":1,\"delay\":500,\"input_length\":9,\"output_length\":2,\"hash_"
                  "ids\":[3]}"),
            .settings = "trace_turn_input = added", .service_s = 1),
        "0 600 4; 1.5 613 2");
    assert_contains(PLAY(TRACE("ts,in,out\n0,1,1\n"), .settings = "trace_turn_input = added").notes,
                    "no effect");
}

Test(formats, blis_resets_pauses_and_server_counts_are_followed) {
    assert_rows(PLAY(TRACE(BLIS "think_time_us,input_tokens_reset\na,,0,200,100,0,,\n"
                                "a,,0,0,10,9,500000,120\na,,0,5,1,9,0,\n"),
                     .service_s = 1),
                "0 200 100; 1.5 120 10; 2.5 135 1");
    assert_rows(PLAY(TRACE(BLIS "server_input_tokens\n,,0,100,10,0,131\n,,0,100,10,0,0\n")),
                "0 131 10; 0 100 10");
}

Test(formats, a_status_is_judged_by_its_words) {
    static const char *const bad[] = {
        "Internal Server Error", "client_cancelled", "TIMEOUT", "timed out", "503", "no", "FALSE"};
    static const char *const good[] = {"normal",   "timely",  "200",       "OK",
                                       "no error", "success", "incomplete"};
    for (size_t i = 0; i < COUNT_OF(bad) + COUNT_OF(good); i++) {
        const char *status = i < COUNT_OF(bad) ? bad[i] : good[i - COUNT_OF(bad)];
        const char *log = keep(text_format("ts,in,out,status\n0,1,1,ok\n1,1,1,%s\n", status));
        cr_expect_eq(PLAY(TRACE(log)).counts.skipped, i < COUNT_OF(bad), "%s", status);
    }
    assert_contains(PLAY(TRACE("ts,in,out,status\n0,1,1,302\n")).notes, "such as '302'");
}

Test(formats, what_a_log_leaves_out_gets_a_note) {
    const Played gateway = PLAY(TRACE("startTime,prompt_tokens,completion_tokens,spend,cache_hit\n"
                                      "2024-05-10 10:00,1,1,1,None\n2024-05-10 10:01,2,2,0,True\n"
                                      "2024-05-10 10:02,3,3,1,False\n"));
    assert_rows(gateway, "0 1 1; 120 3 3");
    assert_contains(gateway.notes, "answered from its cache");
    assert_contains(
        PLAY(TRACE(
                 "{\"benchmarks\":[{\"request_totals\":{\"successful\":3},\"requests\":{"
                 "\"successful\":[{\"start_time\":1,\"prompt_tokens\":1,\"output_tokens\":1}]}}]}"))
            .notes,
        "only 1 of the 3 requests");
    const char *log = "{\"arrived_at\":0,\"prompt_size\":5,\"token_size\":2,\"usage\":{\"cache_"
                      "read_input_tokens\":90}}";
    const char *cure =
        "prefix_tokens=usage.cache_read_input_tokens cached=usage.cache_read_input_tokens";
    assert_contains(PLAY(TRACE(log)).notes, cure);
    const Played cured =
        PLAY(TRACE(log), .settings = keep(text_format("trace_columns = %s", cure)));
    assert_rows(cured, "0 95 2");
    cr_assert(cured.requests[0].cached_tokens == 90 && !strstr(cured.notes, "not counted"));
    assert_contains(PLAY(TRACE("in,out,session,think_s\n1,1,a,\n3,1,a,0\n"),
                         .settings = "trace_columns = think=think_s")
                        .notes,
                    "counts the sessions");
}

Test(formats, tenants_that_differ_in_case_are_two) {
    assert_rows(PLAY(TRACE("ts,in,out,tenant\n0,1,1,Acme\n1,2,2,acme\n"),
                     .settings = "trace_tenant = Acme"),
                "0 1 1");
}

Test(formats, llmservingsim_agents_wait_for_their_tools) {
    const Played played =
        PLAY(TRACE("{\"sub_requests\":[{\"input_toks\":100,\"output_toks\":10,\"tool_duration_ns\":"
                   "500000000},"
                   "{\"input_toks\":130,\"output_toks\":5,\"tool_duration_ns\":0}],\"arrival_time_"
                   "ns\":7}\n"
                   "{\"arrival_time_ns\":1000000007,\"input_toks\":9,\"output_toks\":1}\n"),
             .service_s = 2);
    assert_rows(played, "0 100 10; 1 9 1; 2.5 130 5");
    cr_assert_eq(common_tokens(&played.requests[0], &played.requests[2]), 110);
    assert_contains(REFUSAL(TRACE("{\"arrival_time_ns\":0,\"sub_requests\":[{\"input_toks\":1}]}")),
                    "trace:1: a request lacks output_toks");
}

// The parent takes 2 s over each turn, so its second comes at 9 s, and it ends at 11 s.
Test(formats, a_sub_agent_starts_after_its_parent_in_every_loop_and_once_converted) {
    const char *path = scratch_file(
        "a.json", "{\"requests\":[{\"t\":0,\"in\":9,\"out\":1},{\"t\":4,\"requests\":["
                  "{\"t\":1,\"in\":3,\"out\":1},{\"t\":2,\"in\":4,\"out\":1,\"think_time\":1}]},"
                  "{\"t\":50,\"in\":5,\"out\":1,\"think_time\":7}]}");
    cr_assert_eq(shell("fleetwatt trace convert a.json >a.csv").status, 0);
    for (int i = 0; i < 2; i++, path = scratch_path("a.csv"))
        assert_rows(
            PLAY(.trace = path, .settings = "loops = 2\nmax_concurrency = 1", .service_s = 2),
            "0 9 1; 5 3 1; 8 4 1; 9 5 1; 11 9 1; 16 3 1; 19 4 1; 20 5 1");
}

Test(formats, columns_that_only_sound_like_counts_are_left_alone) {
    const Played played = PLAY(
        TRACE("time_s,input_tokens,output_tokens,kv_cache_tokens,gpu_cache_usage,cache_hit_count,"
              "max_reasoning_tokens,cached_tokens_pct,total_time_ms\n0,100,10,900,1,3,50,40,77\n"));
    assert_rows(played, "0 100 10");
    cr_assert(!played.requests[0].cached_tokens && !*played.notes, "%s", played.notes);
}

// Each holds requests of (100, 10) at 0 s and (200, 20) at 2 s.
Test(formats, a_services_columns_are_told_from_their_lookalikes) {
    static const struct {
        const char *content;
        int cached_tokens;
    } files[] = {
        {"t,input,cache_read,cache_write,output,reasoning,total\n"
         "0,10,60,30,6,4,110\n"
         "2,200,0,0,20,0,220\n",
         60},
        {"arrival_s,input_tokens,output_tokens,reasoning_tokens,total_tokens\n"
         "0,100,6,4,110\n"
         "2,200,20,0,220\n",
         0},
        {"timestamp,input_length,output_length,cached_tokens\n"
         "0,100,10,60\n"
         "2000,200,20,0\n",
         60},
        {"arrival_s,input_length,output_length,prompt_tokens,completion_tokens\n"
         "0,400,40,100,10\n"
         "2,800,80,200,20\n",
         0},
        {"t,cache_hit_tokens,cache_miss_tokens,generation_tokens\n"
         "0,60,40,10\n"
         "2,0,200,20\n",
         60},
        {"t,tokens_prompt,native_tokens_prompt,tokens_received\n"
         "0,90,100,10\n"
         "2,190,200,20\n",
         0},
        {"t,http_status,n_prompt,n_gen\n"
         "0,200,100,10\n"
         "1,503,7,7\n"
         "2,200,200,20\n",
         0},
        {"t,isl,osl,prefill_tokens\n0,100,10,5\n2,200,20,5\n", 0},
        {"arrival_s,input_tokens,output_tokens,thinking,cached\n0,100,10,900,0\n2,200,20,900,0.5\n",
         0},
        {"arrival_s,input_tokens,output_tokens,total_tokens,status\n0,100,10,110,ok\n2,200,20,220,"
         "timeout\n",
         0},
        {"{\"time\":0,\"in\":100,\"out\":10,\"created_at\":1773064800}\n"
         "{\"time\":2,\"in\":200,\"out\":20,\"created_at\":1773064800}\n",
         0},
        {"{\"logs\":[{\"t\":0,\"input\":100,\"output\":10},{\"t\":2,\"input\":200,\"output\":20}],"
         "\n"
         "\"results\":[{\"t\":2,\"input\":300,\"output\":30}]}",
         0},
        {"created_at,time,input,output\n"
         "2026-03-09T14:00:00Z,1.5,100,10\n"
         "2026-03-09T14:00:02Z,0.3,200,20\n",
         0},
        {"date,time_ms,input,output\n"
         "2026-03-09T14:00:00Z,900,100,10\n"
         "2026-03-09T14:00:02Z,300,200,20\n",
         0},
        {"{\"results\":[{\"t\":0,\"usage\":{\"request_tokens\":100,\"response_tokens\":10}},\n"
         "{\"t\":2,\"usage\":{\"promptTokenCount\":150,\"toolUsePromptTokenCount\":50,\n"
         "\"candidatesTokenCount\":20,\"totalTokenCount\":220}}]}",
         0},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const Played played = PLAY(TRACE(files[i].content));
        cr_expect_str_eq(played_rows(&played), "0 100 10; 2 200 20", "%s", files[i].content);
        cr_expect_eq(played.requests[0].cached_tokens, files[i].cached_tokens, "%s",
                     files[i].content);
    }
}

Test(formats, what_may_be_miscounted_is_told) {
    static const char *const flags[][3] = {
        {"cached", "false", "true"}, {"cache_status", "MISS", "HIT"}, {"is_cache_hit", "", "1"}};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        const char *log =
            keep(text_format("t,input,output,error,%s\n0,9,1,,%s\n1,8,1,,%s\n2,7,1,x,\n",
                             flags[i][0], flags[i][1], flags[i][2]));
        const char *cure = keep(text_format("cache_hit=%s", flags[i][0]));
        assert_rows(PLAY(TRACE(log)), "0 9 1; 1 8 1");
        assert_contains(PLAY(TRACE(log)).notes, cure);
        assert_rows(PLAY(TRACE(log), .settings = keep(text_format("trace_columns = %s", cure))),
                    "0 9 1");
    }
    assert_contains(PLAY(TRACE("t,input,output,metadata\n0,9,1,{}\n")).notes, "holds JSON as text");
}

Test(formats, tokens_that_two_rows_give_are_counted_once) {
    static const char *const two = "0 100 10; 2 200 20";
    static const struct {
        const char *content, *settings, *rows, *note;
    } logs[] = {
        {"t,id,input,output\n0,chatcmpl-a,100,0\n2,chatcmpl-b,200,5\n3,chatcmpl-a,100,4\n"
         "4,chatcmpl-b,200,20\n5,chatcmpl-a,100,10\n6,chatcmpl-a,100,10\n",
         "", two, "all but the longest are skipped (4)"},
        {"t,request_id,message_id,input,output\n0,x,msg_a,100,10\n1,y,msg_a,100,10\n2,z,msg_b,200,"
         "20\n",
         "", two, "request_id=-"},
        {"t,request_id,input,output\n0,a,100,3\n1,a,100,10\n2,a,200,20\n",
         "trace_columns = request_id=request_id", two, "skipped (1)"},
        {"t,request_id,input,output\n0,a,9,1\n1,b,8,1\n30,a,9,1\n", "", "0 9 1; 1 8 1; 30 9 1",
         "'request_id=request_id'"},
        {"t,id,choice_index,input,output\n0,cmpl-a,0,9,1\n0,cmpl-a,1,9,2\n", "", "0 9 1; 0 9 2",
         "request_id=id"},
        {"t,id,input,output\n0,user-000123,9,1\n1,user-000123,9,1\n", "", "0 9 1; 1 9 1", ""},
        {"t,id,parent_run_id,input,output\n0,root,,300,30\n0,a,root,100,10\n2,b,chain,200,20\n"
         "2,chain,root,200,20\n",
         "", two, "children's are skipped (2)"},
        {"t,span_id,parent_id,input,output\n0,a,,100,10\n2,b,a,200,20\n", "", two, "not the sum"},
        {"t,id,parent_id,input,output\n0,a,,9,1\n1,b,a,9,1\n", "", "0 9 1; 1 9 1", ""},
    };
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        const Played played = PLAY(TRACE(logs[i].content), .settings = logs[i].settings);
        cr_expect_str_eq(played_rows(&played), logs[i].rows, "%s", logs[i].content);
        assert_contains(played.notes, logs[i].note);
    }
}
