#include "base/memory.h"
#include "studies/trials/grid.h"
#include "tests/support/support.h"

#include <stdlib.h>

static const Scenario defaults = {0};

static void assert_values(const char *varied, const char *expected) {
    Grid grid = {0};
    Error error;
    cr_assert(grid_add(&grid, &defaults, varied, 1000, &error), "%s", error.message);
    Text values = {0};
    for (size_t i = 0; i < grid_size(&grid); i++)
        text_add(&values, "%s%s", i ? "|" : "", grid_value(&grid, i, 0)->text);
    cr_assert_str_eq(text_chars(&values), expected);
    text_free(&values);
    grid_free(&grid);
}

Test(grid, reads_lists_and_ranges) {
    assert_values("power_cap=200W:300W:50W", "200W|250W|300W");
    assert_values("power-cap = 0.2kW:320W:50W, none", "0.2kW|0.25kW|0.3kW|none");
    assert_values("power_cap=50%:100%:25%", "50%|75%|100%");
    assert_values("power_cap=400:400:10", "400");
    assert_values("request_rate=0.1:0.3:0.1", "0.1|0.2|0.3");
    assert_values("slo_ttft=500ms:1s:250ms", "500ms|750ms|1000ms");
    assert_values("replicas=2:4", "2|3|4");
    assert_values("max_num_seqs=1:1000:x10", "1|10|100|1000");
    assert_values("input_tokens=64:128:64,uniform(1, 9)", "64|128|uniform(1, 9)");
    assert_values("price=-0.3:0.1:0.1,a:b.csv", "-0.3|-0.2|-0.1|0|0.1|a:b.csv");
    assert_values("carbon_intensity=100:400:x2", "100|200|400");
    assert_values("window=busiest:1h,0..1h", "busiest:1h|0..1h");
}

Test(grid, refuses_what_cannot_be_meant) {
    static const char *const cases[][2] = {
        {"power_cap", "write KEY="},
        {"power_cap=", "a value is missing"},
        {"power_cap=200,,300", "a value is missing"},
        {"power_cap=700:200:25", "backwards"},
        {"power_cap=200:700:0", "never ends"},
        {"power_cap=200:700:-5", "never ends"},
        {"power_cap=200:700:x1", "never ends"},
        {"power_cap=200:700", "three parts"},
        {"power_cap=200:700:5:1", "three parts"},
        {"power_cap=200:700:1e-9", "more than 100,000"},
        {"power_cap=200:700:0.1", "the limit is 1,000"},
        {"power_cap=200:inf:5", "finite"},
        {"power_cap=50%:700W:5%", "mixed"},
        {"power_cap=200W:90%:5W", "cannot read"},
        {"power_cap=400W,0.4kW", "twice"},
        {"slo_ttft=100ms:500ms:100", "longer than the range"},
        {"replicas=0:3", "out of range"},
        {"replicas=1:2:0.5", "whole number"},
        {"batching=statik", "did you mean 'static'"},
        {"power_cup=400", "did you mean 'power_cap'"},
        {"spare.power_cap=400", "unknown pool"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Grid grid = {0};
        Error error;
        cr_assert_not(grid_add(&grid, &defaults, cases[i][0], 1000, &error), "%s", cases[i][0]);
        assert_contains(error.message, cases[i][0]);
        assert_contains(error.message, cases[i][1]);
        grid_free(&grid);
    }
}

Test(grid, numbers_points_as_nested_loops_and_moves_by_rank) {
    Grid grid = {0};
    Error error;
    cr_assert(grid_add(&grid, &defaults, "power_cap=none,500,300", 100, &error));
    cr_assert(grid_add(&grid, &defaults, "router=random,pack", 100, &error));
    char *label = grid_label(&grid, 3);
    cr_assert_str_eq(label, "power_cap=500, router=pack");
    cr_assert_eq(grid_rank(&grid, 0, 0), 2);
    cr_assert_eq(grid_move(&grid, 3, 0, 0), 5);
    cr_assert_eq(grid_move(&grid, 3, 1, 0), 2);
    cr_assert_not(grid_add(&grid, &defaults, "power_cap=200", 100, &error));
    free(label);
    grid_free(&grid);
}
