#include "tests/support/support.h"

#include "base/memory.h"

#include <stdlib.h>

static const char *const trace = "arrival_s,input_tokens,output_tokens\n0,100,10\n1,200,20\n";

Test(page, users_text_stays_text_and_nothing_is_fetched) {
    cr_assert_eq(shell("fleetwatt run --title '<script>alert(1)</script>' --html a.html").status,
                 0);
    const char *page = scratch_read("a.html");
    assert_contains(page, "<h1>&lt;script&gt;alert(1)&lt;/script&gt;");
    static const char *const never[] = {
        "<script>alert", "http:", "https:", "src=", "url(", "@import"};
    for (size_t i = 0; i < COUNT_OF(never); i++)
        cr_assert_not(strstr(page, never[i]), "%s", never[i]);
}

Test(page, the_split_sums_to_the_facility_energy) {
    const json_t *report = shell_json("fleetwatt run --html a.html --format json");
    const char *at = strstr(scratch_read("a.html"), "class=\"bars\""),
               *end = strstr(at, "</figure>");
    double sum = 0;
    while ((at = strstr(at + 1, "data-y=\"")) && at < end)
        sum += strtod(at + strlen("data-y=\""), NULL);
    assert_near(sum, number_at(report, "energy.facility.j_per_token"), 1e-6);
}

Test(page, ends_with_the_audit_facts) {
    shell("fleetwatt run --power-cap 400W --clock 1500MHz --pue 1.42 --quantization fp8 "
          "--warmup 10s --html a.html");
    const char *audit = strstr(scratch_read("a.html"), "<dl>");
    static const char *const facts[] = {"400 W", "1500 MHz", "1.42",   "fp8 weights", "10.0 s",
                                        "Idle",  "Boundary", "Carbon", "seed 1",      "chat"};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        assert_contains(audit, facts[i]);
}

Test(page, a_week_stays_under_two_megabytes) {
    cr_assert_eq(shell("fleetwatt run --duration 168h --request-rate 0.02 --html a.html").status,
                 0);
    cr_assert_lt(strlen(scratch_read("a.html")), 2000000);
    assert_contains(scratch_read("a.html"), "Time (days)");
}

Test(page, never_replaces_an_input) {
    scratch_file("t.csv", trace);
    scratch_file("t.html", trace);
    scratch_file("s.ini", "[workload]\ntrace = t.csv\n");
    scratch_file("m.csv", "trace,energy.gpu.j\nt.csv,100\n");
    static const char *const commands[] = {"run --trace t.csv --html ./t.csv",
                                           "run s.ini --html t.csv",
                                           "run s.ini --html s.ini",
                                           "run --trace t.html --html t.html",
                                           "validate m.csv --html t.csv",
                                           "run --requests-csv r.html --html r.html",
                                           "sweep --vary trace=t.csv,t.html --html t.csv"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const Outcome outcome = shell("fleetwatt %s", commands[i]);
        cr_assert_eq(outcome.status, 2, "%s", commands[i]);
        assert_contains(outcome.err, "--html");
    }
    cr_assert_str_eq(scratch_read("t.csv"), trace);
    cr_assert_str_eq(scratch_read("t.html"), trace);
    assert_contains(scratch_read("s.ini"), "[workload]");
}

Test(page, a_failed_write_leaves_the_old_page) {
    scratch_file("a.html", "old");
    const Outcome outcome = shell("ulimit -f 8; fleetwatt run --html a.html");
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.err, "a.html");
    cr_assert_str_eq(scratch_read("a.html"), "old");
    cr_assert_not(strstr(shell("ls").out, ".part"));
    cr_assert_eq(shell("fleetwatt run --html a.html").status, 0);
    assert_contains(scratch_read("a.html"), "</html>");
}
