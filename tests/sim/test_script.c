#include "base/memory.h"
#include "tests/support/runs.h"

#define LOAD "[workload]\npreset=chat\nrequest_rate=20\nnum_prompts=400\n[pool]\nreplicas=3\n"

static const Recording *scripted(const char *trace, const char *settings, const char *source) {
    return record(trace, "%s\npolicy_script=%s", settings, scratch_file("p.lua", source));
}

static void assert_same_run(const Recording *a, const Recording *b) {
    cr_assert_eq(a->count, b->count);
    for (size_t i = 0; i < a->count; i++)
        cr_assert(a->records[i].end == b->records[i].end &&
                      a->records[i].replica == b->records[i].replica,
                  "request %zu", i);
    cr_assert_eq(metric(a, "energy.gpu.j"), metric(b, "energy.gpu.j"));
}

Test(script, imitates_each_setting_to_the_bit) {
    const char *const shapes[] = {"", "data_parallel_size=2\n", "pipeline_parallel_size=2\n",
                                  "model=gpt-oss-20b\ndata_parallel_size=2\n"};
    const char *const cases[][2] = {
        {"power_cap=300W", "function govern() return { cap_w = 300 } end"},
        {"clock=1200MHz", "function govern() return { clock_mhz = 1200 } end"},
        {"max_num_seqs=3", "function batch() return { max_num_seqs = 3 } end"},
        {"max_num_batched_tokens=512",
         "function batch() return { max_num_batched_tokens = 512 } end"},
        {"router=round-robin",
         "function route(request, pool) return request.number % #pool + 1 end"},
        {"batcher=hold", "function batch(r) return r.running == 0 and r.waiting < 4 and { hold_s = "
                         "0.1 - r.oldest_wait_s } end"},
    };
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
        const char *pool =
            keep(text_format(LOAD "%skv_cache_tokens=200000\ngovernor_delay=0", shapes[shape]));
        for (size_t i = 0; i < COUNT_OF(cases); i++)
            assert_same_run(scripted(NULL, pool, cases[i][1]),
                            record(NULL, "%s\n%s", pool, cases[i][0]));
    }
}

Test(script, returning_nothing_leaves_the_pools_own_policies_in_charge) {
    const char *pool =
        "[workload]\npreset=chat\nrequest_rate=20\nnum_prompts=900\nslo_tpot=20ms\n[pool]"
        "\nreplicas=2\n"
        "max_replicas=4\nrouter=random\ngovernor=slo\nbatcher=adaptive\nautoscaler=load";
    assert_same_run(scripted(NULL, pool,
                             "function batch() end function govern() return {} end\n"
                             "function route() end function scale() end"),
                    record(NULL, "%s", pool));
}

Test(script, a_cap_acts_after_190_ms_and_a_clock_after_60) {
    const char *source = "parameters = { key = '', value = 0, delay_s = 0 }\n"
                         "function govern(replica)\n"
                         "  local acts = replica[parameters.key] == parameters.value\n"
                         "  assert(acts == (replica.time_s > parameters.delay_s), 'wrong time')\n"
                         "  return { [parameters.key] = parameters.value, revisit_s = 0.007 }\n"
                         "end";
    cr_assert_eq(scripted("0,10,5\n1,10,5\n",
                          "[pool]\nscript_key=cap_w\nscript_value=300\nscript_delay_s=190ms",
                          source)
                     ->count,
                 2);
    cr_assert_eq(scripted("0,10,5\n1,10,5\n",
                          "[pool]\nscript_key=clock_mhz\nscript_value=1200\nscript_delay_s=60ms",
                          source)
                     ->count,
                 2);
}

Test(script, a_hold_ends_without_asking_again) {
    const Recording *run =
        scripted("0,10,1\n", "[pool]", "function batch() return { hold_s = 7 } end");
    cr_assert_eq(run->records->first_scheduled, 7 * TICKS_PER_S);
}

Test(script, scales_the_pool) {
    const Recording *run =
        scripted("0,10,5\n11,10,5\n11,10,5\n13,10,5\n13,10,5\n",
                 "[pool]\nmax_replicas=2\ncold_start=2s\nautoscaler_interval=10s",
                 "function scale(pool) return pool.max_replicas end");
    cr_assert(run->records[1].replica == 0 && run->records[2].replica == 0);
    cr_assert_eq(run->records[3].replica + run->records[4].replica, 1);
}

Test(script, sees_the_queue_and_the_hour_as_they_are) {
    const char *source =
        "function route(request, pool)\n"
        "  local replica, hour = pool[1], pool.time_s // 3600\n"
        "  assert(request.input_tokens == 100 + request.number and not request.session)\n"
        "  assert(replica.waiting == request.number % 3 and pool.requests == replica.waiting)\n"
        "  assert(replica.backlog_tokens == ({ 0, 100, 201, 0 })[request.number + 1])\n"
        "  assert(pool.carbon_intensity == (hour == 0 and 300 or 90) and pool.price == nil)\n"
        "  assert(pool.grid_change_s == 3600 and pool[2] == nil and #pool == 1)\n"
        "end";
    cr_assert_eq(scripted("0,100,5\n0,101,5\n0,102,5\n3600,103,5\n",
                          "[site]\ncarbon_intensity=hourly(300 90)\n[pool]", source)
                     ->count,
                 4);
}

Test(script, says_when_the_pools_limit_overrules_it) {
    assert_contains(remarks(scripted("0,10,5\n", "[pool]\nmax_num_seqs=4",
                                     "function batch() return { max_num_seqs = 5 } end")),
                    "max_num_seqs above the pool's own");
}

static const char *remarks_on(const char *source) {
    return remarks(scripted("0,10,5\n1,10,5\n", "[pool]", source));
}

Test(script, a_part_that_silently_does_nothing_gets_a_warning) {
    const char *const cases[][2] = {
        {"function govern()\nreturn { cap_w = 300, clock_mhz = slwo } end",
         "p.lua:2: `slwo` has not been set"},
        {"function route() n = (n or 0) + 1\nreturn True and 1 or 1 end", "p.lua:2: `True`"},
        {"parameters = { low_w = 300 }\nfunction govern() return { cap_w = low_w } end",
         "write parameters.low_w"},
        {"\nfunction govern() cap_w = 300 end",
         "p.lua:2: govern changed nothing, because it never"},
        {"function route()\nreturn 1\nend\nfunction route() return 1 end",
         "p.lua:4: route is defined again here, so the one at line 1 never"},
        {"route = function() return 1 end\nroute = function() return 1 end",
         "p.lua:2: route is defined again"},
        {"function scale() return 1 end", "the run ended before it was asked"},
        {"parameters = {\nlow_w = 300 } function route() return 1 end",
         "p.lua:2: script_low_w has no effect"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(remarks_on(cases[i][0]), cases[i][1]);
    static const char *const sound[] = {
        "parameters = { first = 1 } assert(not io) deadline = nil\n"
        "function route() calls = (calls or 0) + 1\n"
        "if calls == 1 and not deadline then return parameters.first end end",
        "if false then\nfunction route() end\nelse\nroute = function()\nreturn 1\nend end",
        "function route() return 1 end\nlocal plain = route\nfunction route() return plain() end"};
    for (size_t i = 0; i < COUNT_OF(sound); i++)
        cr_assert_not(strstr(remarks_on(sound[i]), "p.lua"), "%s", sound[i]);
}

Test(script, ordinary_lua_works) {
    const char *source =
        "local keys = {}\n"
        "for key in pairs { b = 1, a = 1, 7, 7, [true] = 1, [0.5] = 1 } do keys[#keys + 1] = "
        "tostring(key) end\n"
        "assert(table.concat(keys, ' ') == 'true 0.5 1 2 a b')\n"
        "assert(next {} == nil and next { z = 1, y = 2 } == 'y' and next({ z = 1, y = 2 }, 'y') == "
        "'z')\n"
        "for count = 0, 40 do\n"
        "  local list = {}\n"
        "  for i = 1, count do table.insert(list, 1, { rank = math.random(5), i = i }) end\n"
        "  table.sort(list, function(a, b) return a.rank < b.rank end)\n"
        "  for i = 2, count do\n"
        "    local a, b = list[i - 1], list[i]\n"
        "    assert(a.rank < b.rank or a.rank == b.rank and a.i > b.i)\n"
        "  end\n"
        "  assert(#list == count)\n"
        "end\n"
        "local Queue = {} Queue.__index = Queue\n"
        "function Queue:pop() return table.remove(self, 1) end\n"
        "local queue = setmetatable({ 4, 5 }, Queue)\n"
        "assert(queue:pop() == 4 and getmetatable(queue) == Queue and select('#', "
        "table.unpack(queue)) == 1)\n"
        "assert(('%5.1f%%p'):format(2) == '  2.0%p' and select(2, pcall(error, 'x')) == 'x')\n"
        "function helper() return 1 end\n"
        "function route() calls = (calls or 0) + 1 return helper() end";
    cr_assert_eq(scripted("0,10,5\n", "[pool]", source)->count, 1);
}

static void assert_refused(const char *source, const char *place, const char *reason) {
    const char *message =
        refusal("0,10,5\n2.5,10,5\n", "[pool]\npolicy_script=%s", scratch_file("p.lua", source));
    cr_expect(strstr(message, place) && strstr(message, reason), "%s\ngave: %s", source, message);
}

// Each body runs on line 3, at the second request.
static void assert_body_refused(const char *body, const char *reason) {
    assert_refused(
        keep(text_format(
            "function route(request, pool)\nif request.number == 0 then return end\n%s\nend",
            body)),
        "p.lua:3: at 2.5 s", reason);
}

Test(script, reaches_nothing_outside) {
    const char *const bodies[] = {"io.open('x')",
                                  "os.getenv('HOME')",
                                  "require('x')",
                                  "load('')",
                                  "dofile('x')",
                                  "loadfile('x')",
                                  "package.loadlib()",
                                  "debug.sethook()",
                                  "string.dump(route)",
                                  "(''):dump()",
                                  "collectgarbage('count')",
                                  "coroutine.wrap(route)",
                                  "xpcall(route, route)",
                                  "rawset(_G, 1, 1)",
                                  "warn('x')",
                                  "('a'):find('a')",
                                  "('a'):gsub('a', '')"};
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        assert_body_refused(bodies[i], "a nil value");
    assert_refused("\033LuaT", "p.lua:1", "binary chunk");
}

Test(script, cannot_get_around_its_limits) {
    const char *const cases[][2] = {
        {"while true do end", "instructions"},
        {"while true do pcall(function() while true do end end) end", "instructions"},
        {"string.rep('', 1 << 60)", "instructions"},
        {"table.move({}, 1, 1 << 60, 2)", "instructions"},
        {"table.concat(setmetatable({}, { __index = type }), '', 1, 1 << 60)", "instructions"},
        {"table.unpack({}, 1, 1 << 30)", "instructions"},
        {"local t = {} for i = 1, 1e6 do table.insert(t, 1, i) end", "instructions"},
        {"local t = {} for i = 1, 1e6 do t[i] = -i end table.sort(t)", "instructions"},
        {"local t = {} for i = 1, 1e5 do t[i] = i end for _ in next, t do end", "instructions"},
        {"local t = {} while true do t[#t + 1] = { 1, 2, 3, 4, 5, 6, 7, 8 } end", "memory"},
        {"local s = 'x' while true do pcall(function() s = s .. s end) end",
         "a string of more than"},
        {"setmetatable({}, { __gc = route })", "__gc"},
        {"setmetatable({}, { __mode = 'k' })", "__mode"},
        {"local m = {} local t = setmetatable({}, m) m.__close = route local _ <close> = t",
         "non-closable"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_body_refused(cases[i][0], cases[i][1]);
    assert_refused("\nwhile true do end", "p.lua:2: at 0 s", "instructions");
}

Test(script, an_error_names_the_file_the_line_and_the_time) {
    const char *const cases[][2] = {
        {"error('mine')", "in route: mine"},
        {"error({})", "give it a message"},
        {"return request.output_tokens", "unknown field 'output_tokens'"},
        {"return pool[1].wating", "did you mean 'waiting'?"},
        {"pool[1].waiting = 0", "read-only"},
        {"return ('%p'):format(pool)", "address"},
        {"math.randomseed()", "already seeded"},
        {"pairs { [pool] = 1 }", "no order"},
        {"return waiting > 0", "write replica.waiting"},
        {"return lenght(pool)", "`lenght` has not been set"},
        {"return pool.price > 1", "nil without `price`"},
        {"return pool[0].requests", "pool[1] to pool[#pool]"},
        {"return os.time()", "scripts have no io, os"},
        {"for _, replica in pool do end", "ipairs(pool)"},
        {"return #request", "route(request, pool)"},
        {"error(tostring(pool[1]))", "in route: replica"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_body_refused(cases[i][0], cases[i][1]);
}

Test(script, a_mistake_in_its_shape_is_refused) {
    assert_refused("function route() end\nfunction govren() end", "p.lua:2",
                   "did you mean 'govern'?");
    assert_refused("function route() end\nlocal function govern() end", "p.lua:2",
                   "remove `local`");
    assert_refused("function route() end\nlocal govern = function() end", "p.lua:2",
                   "remove `local`");
    assert_refused("function route() end\nscale = 2", "p.lua:2", "holds a number");
    assert_refused("", "p.lua:1", "no hook");
    assert_refused("\nx = = 1", "p.lua:2", "unexpected symbol");
    assert_refused("parameters = { Big = 1 }", "p.lua:1", "cannot name a setting");
    assert_refused("parameters = { list = {} }", "p.lua:1", "must be a number");
    assert_refused("parameters = {}\nparameters = {}", "p.lua:2", "set twice");
    assert_refused("parameters = { low_w = 1 }\nlocal x = parameters.lo_w", "p.lua:2",
                   "did you mean 'low_w'?");
}

Test(script, a_habit_from_another_language_gets_its_lua) {
    const char *const cases[][2] = {
        {"if a != b then end", "~="},  {"x = a && b", "`and`"},
        {"x = a || b", "`or`"},        {"n += 1", "n = n + 1"},
        {"n -= 1", "n = n - 1"},       {"# note", "starts with --"},
        {"// note", "starts with --"}, {"x = { 'cap_w' = 1 }", "no quotes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], "p.lua:1", cases[i][1]);
}

Test(script, an_impossible_answer_is_refused_at_its_hook) {
    const char *const cases[][3] = {
        {"route", "0", "from 1 to 1"},
        {"route", "1.5", "whole number"},
        {"route", "'1'", "a string"},
        {"scale", "2", "raise max_replicas"},
        {"govern", "300", "a table such as"},
        {"govern", "{ cap_w = 1 }", "cap_w = 1;"},
        {"govern", "{ cap_w = 0 / 0 }", "NaN"},
        {"govern", "{ clock_mhz = 1e6 }", "clock_mhz"},
        {"govern", "{ revisit_s = 0 }", "above 0"},
        {"govern", "{ cap = 300, zz = 1 }", "did you mean 'cap_w'?"},
        {"batch", "{ max_num_seqs = 0 }", "from 1"},
        {"batch", "{ hold_s = math.huge }", "up to 86400"},
        {"batch", "{ 3 }", "no name"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *path = scratch_file(
            "p.lua",
            keep(text_format("\n\nfunction %s()\nreturn %s\nend", cases[i][0], cases[i][1])));
        const char *message = refusal("0,10,5\n20,10,5\n", "[pool]\npolicy_script=%s", path);
        cr_expect(strstr(message, "p.lua:3: at ") && strstr(message, cases[i][2]), "%s", message);
    }
}
