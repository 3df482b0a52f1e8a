#include "base/stored_format.h"
#include "tests/support/support.h"

static bool add_one(void *content, Error *error) {
    return ++*(int *)content < 100 || FAIL(error, "too large");
}

static bool double_it(void *content, Error *error) {
    (void)error;
    *(int *)content *= 2;
    return true;
}

static const StoredFormat third = {(Migration *const[]){add_one, double_it, NULL}};

Test(stored_format, an_older_file_passes_through_each_later_migration_in_order) {
    static const int expected[] = {[1] = 22, [2] = 20, [3] = 10};
    Error error;
    cr_assert_eq(stored_format_schema(&third), 3);
    for (int schema = 1; schema <= 3; schema++) {
        int content = 10;
        cr_assert(stored_format_upgrade(&third, schema, &content, "f", &error));
        cr_assert_eq(content, expected[schema]);
    }
}

Test(stored_format, only_a_later_schema_is_too_new) {
    Error error;
    int content = 99;
    cr_assert_not(stored_format_upgrade(&third, 4, &content, "f", &error));
    assert_contains(error.message, "f is in schema 4, from a later release");
    cr_assert_not(stored_format_upgrade(&third, 0, &content, "f", &error));
    assert_contains(error.message, "missing or damaged");
    cr_assert_not(stored_format_upgrade(&third, 1, &content, "f", &error));
    cr_assert_str_eq(error.message, "f: too large");
}

Test(stored_format, a_scenario_may_state_its_schema) {
    const char *run = "printf '[scenario]\\nschema = %s\\n' $s >a.ini; fleetwatt run a.ini "
                      "--num-prompts 1";
    cr_assert_eq(shell("s=1; %s", run).status, 0);
    assert_contains(shell("s=99; %s", run).err, "a.ini is in schema 99, from a later release");
    assert_contains(shell("s=one; %s", run).err, "a.ini:2: schema: 'one' is no schema");
}
