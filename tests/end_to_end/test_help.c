#include "scenarios/topics.h"
#include "tests/support/support.h"

enum { SCREEN_LINES = 80, SCREEN_COLUMNS = 110 };

static const char *help_of(const char *arguments) {
    const Outcome help = shell("fleetwatt %s", arguments);
    cr_assert_eq(help.status, 0, "%s", help.err);
    size_t lines = 0;
    for (const char *line = help.out; *line; line = strchr(line, '\n') + 1, lines++)
        cr_assert_leq(strcspn(line, "\n"), SCREEN_COLUMNS, "too wide in `%s`: %s", arguments, line);
    cr_assert_leq(lines, SCREEN_LINES, "`%s` has %zu lines", arguments, lines);
    return help.out;
}

static const char *entry_of(const Field *field) {
    char *entry = keep(text_format("\n  --%s ", field->name));
    for (char *at = entry; (at = strchr(at, '_'));)
        *at = '-';
    return entry;
}

Test(help, every_command_fits_one_screen) {
    help_of("--help");
    char *names = (char *)shell("fleetwatt --help | sed -n '5,/^$/s/^  \\([a-z]*\\) .*/\\1/p'").out;
    assert_contains(names, "\nlist\n");
    for (const char *name = NULL; (name = strsep(&names, "\n"));) {
        if (!name[0])
            continue;
        cr_assert_null(topic_find(name), "the command %s hides a topic", name);
        cr_assert_str_eq(help_of(keep(text_format("%s --help", name))),
                         help_of(keep(text_format("help %s", name))));
    }
}

Test(help, every_setting_is_in_one_topic_of_one_screen) {
    Text all = {0};
    const char *run = help_of("run --help");
    for (const Topic *topic = topics; topic->name; topic++) {
        const char *help = help_of(keep(text_format("help %s", topic->name)));
        assert_contains(help, "\n  --");
        assert_contains(run, topic->name);
        text_add(&all, "%s", help);
    }
    const char *text = keep(text_take(&all));
    for (Setting setting = {0}; settings_next(&setting);) {
        const char *entry = entry_of(setting.field), *first = strstr(text, entry);
        cr_assert(first, "no topic has%s", entry);
        cr_assert_null(strstr(first + 1, entry), "two topics have%s", entry);
    }
}

Test(help, a_policy_and_its_settings_stand_with_the_setting_that_chooses_it) {
    const char *power = help_of("help power");
    assert_contains(power, "\n  --governor ");
    assert_contains(power, "\n      predictive ");
    assert_contains(power, "\n  --governor-slo-margin ");
    cr_assert_null(strstr(power, "--router"));
}

Test(help, explains_one_setting_however_it_is_spelt) {
    const char *help = help_of("help power_cap");
    assert_contains(help, "under [pool]");
    assert_contains(help, "fleetwatt help power`");
    cr_assert_str_eq(help_of("help --power-cap"), help);
    assert_contains(help_of("help trace-format"), "fleetwatt, azure,");
    assert_contains(help_of("run --help"), "\n  --power-cap ");
}

Test(help, gives_enough_to_write_a_script) {
    const char *text = shell("fleetwatt help scripts").out;
    assert_contains(text, "route(request, pool)");
    assert_contains(text, "{ cap_w }");
    assert_contains(text, "A request has number, input_tokens");
}

Test(help, suggests_a_name_for_a_misspelt_one) {
    const Outcome outcome = shell("fleetwatt help bathcing");
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.err, "did you mean 'batching'");
}
