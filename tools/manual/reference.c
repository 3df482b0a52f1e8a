// What the reference says, in any markup.
#include "base/memory.h"
#include "cli/arguments.h"
#include "scenarios/topics.h"
#include "sim/config/change.h"
#include "sim/policies/script/hooks.h"
#include "sim/policies/script/sights.h"
#include "sim/results/metrics.h"
#include "tools/manual/manual.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const Markup *markup;
    FILE *stream;
    ManualRow headings; // of the open table
} Page;

static void open_section(const Page *page, const char *title, const char *introduction) {
    page->markup->section(title, page->stream);
    if (introduction)
        page->markup->paragraph(introduction, page->stream);
}

static void open_table(Page *page, ManualRow headings) {
    page->headings = headings;
    page->markup->table(&headings, page->stream);
}

static void add_entry(const Page *page, ManualRow entry) {
    page->markup->entry(&page->headings, &entry, page->stream);
}

static const ManualRow flag_headings = {.name = "Flag", .value = "Value", .help = "Meaning"};

// It takes only the flags that every command takes, which come last in each one's list.
static const Command plainest = {0};

static size_t option_count(const Command *command) {
    size_t count = 0;
    while (command_option(command, count))
        count++;
    return count;
}

static void add_option(const Page *page, const Option *option) {
    char *flag = flag_spelling(option->name);
    add_entry(page, (ManualRow){.name = flag, .value = option->value, .help = option->help});
    free(flag);
}

static void write_command(Page *page, const Command *command) {
    page->markup->subsection(command->name, page->stream);
    char *usage = text_format("`fleetwatt %s %s [flags]`%s", command->name, command->operands,
                              command->takes_settings ? ", where any setting is a flag" : "");
    page->markup->paragraph(usage, page->stream);
    free(usage);
    page->markup->paragraph(command->summary, page->stream);
    if (command->examples)
        page->markup->code(command->examples, page->stream);
    const size_t own_count = option_count(command) - option_count(&plainest);
    if (own_count)
        open_table(page, flag_headings);
    for (size_t i = 0; i < own_count; i++)
        add_option(page, command_option(command, i));
}

static int by_rank(const void *a, const void *b) {
    return ((const Command *)a)->rank - ((const Command *)b)->rank;
}

static void write_commands(Page *page) {
    open_section(page, "Commands",
                 "Results go to standard output; progress, warnings and errors to standard error. "
                 "`fleetwatt --version` names the build. Every command takes these flags:");
    open_table(page, flag_headings);
    const Option *option = NULL;
    for (size_t i = 0; (option = command_option(&plainest, i)); i++)
        add_option(page, option);
    Command *ranked = NULL;
    size_t count = 0;
    for (const Command *const *each = commands; *each; each++)
        *APPEND(ranked, count) = **each;
    if (ranked)
        qsort(ranked, count, sizeof *ranked, by_rank);
    for (size_t i = 0; i < count; i++)
        write_command(page, &ranked[i]);
    free(ranked);
}

static NumberText bound_text(double bound) {
    if (fabs(bound) >= 1e3 && fabs(bound) < 1e9)
        return number_count(bound);
    NumberText text;
    snprintf(text.chars, sizeof text.chars, "%g", bound);
    return text;
}

static void describe_range(const Field *field, Text *text) {
    if (field->type != FIELD_TYPE_INTEGER && field->type != FIELD_TYPE_NUMBER &&
        field->type != FIELD_TYPE_AMOUNT)
        return;
    const char *symbol = unit_symbol(field->unit);
    text_add(text, "%s to %s%s%s", bound_text(field->min).chars, bound_text(field->max).chars,
             symbol[0] ? " " : "", symbol);
}

static void add_field(const Page *page, const Field *field) {
    Text syntax = {0}, range = {0};
    field_syntax(field, &syntax);
    describe_range(field, &range);
    add_entry(page, (ManualRow){field->name, text_chars(&syntax), text_chars(&range),
                                field_default(field), field->help});
    text_free(&syntax);
    text_free(&range);
}

static void write_topic(Page *page, const Topic *topic) {
    page->markup->subsection(topic->name, page->stream);
    for (SectionKind section = 0; section < SECTION_SCHEDULE; section++) {
        bool is_first = true;
        for (Setting setting = {0}; topic_next(topic, &setting);) {
            if (setting.section != section)
                continue;
            if (is_first) {
                char *lead = text_format("Under `[%s]`:", section_names[section]);
                page->markup->paragraph(lead, page->stream);
                free(lead);
                open_table(page, (ManualRow){"Setting", "Value", "Range", "Default", "Meaning"});
            }
            is_first = false;
            add_field(page, setting.field);
        }
    }
}

static void write_settings(Page *page) {
    open_section(page, "Settings",
                 "A scenario is an INI file of settings. A setting has one name everywhere: "
                 "`power_cap = 400W` in a file, `--power-cap 400W` as a flag, and `power_cap` in "
                 "`--vary` and as a CSV column. Flags override the file. `[workload NAME]` and "
                 "`[pool NAME]` may repeat; a flag reaches them all, and "
                 "`--set NAME.power_cap=400W` reaches one. `fleetwatt help TOPIC` prints one of "
                 "the topics below.");
    page->markup->paragraph("Quantities take units: `400W`, `0.4kW`, `1200MHz`, `50ms`, `2h`, "
                            "`80GiB`. A bare number is in W, MHz, seconds or bytes. A `SHARE` is "
                            "`0.9` or `90%`, and a value of `%` is a share of the rated figure.",
                            page->stream);
    for (const Topic *topic = topics; topic->name; topic++)
        write_topic(page, topic);
}

static void write_changes(Page *page) {
    open_section(page, "Schedule changes",
                 "Write `10min = power_cap=400W` under `[schedule]`, or give "
                 "`--at '10min power_cap=400W'`. `NAME.power_cap=400W` reaches one pool or "
                 "workload.");
    open_table(page, (ManualRow){"Change", "Value", "Range", NULL, "Meaning"});
    for (const Field *field = change_fields; field->name; field++)
        add_field(page, field);
}

static void add_policy(const Page *page, const Policy *policy) {
    Text settings = {0};
    for (const Field *field = policy->fields; field && field->name; field++)
        text_add(&settings, "%s`%s`", settings.length ? ", " : "", field->name);
    add_entry(page, (ManualRow){
                        .name = policy->name, .note = text_chars(&settings), .help = policy->help});
    text_free(&settings);
}

static void write_policies(Page *page) {
    open_section(page, "Policies", "Each kind is chosen by the setting of its name.");
    for (int kind = 0; kind < POLICY_KIND_COUNT; kind++) {
        page->markup->subsection(policy_kind_names[kind], page->stream);
        open_table(page, (ManualRow){.name = "Policy", .note = "Settings", .help = "What it does"});
        for (const Policy *const *policy = policies; *policy; policy++)
            if ((*policy)->kind == (PolicyKind)kind)
                add_policy(page, *policy);
    }
}

static void write_hook(Page *page, const HookSpec *hook) {
    char *title = text_format("%s(%s)", hook->name, hook->arguments),
         *help = text_format("%s.", hook->help);
    page->markup->subsection(title, page->stream);
    page->markup->paragraph(help, page->stream);
    free(title);
    free(help);
    if (hook->keys->name)
        open_table(page, (ManualRow){.name = "May return", .help = "Meaning"});
    for (int key = 0; key < MOST_ANSWERS && hook->keys[key].name; key++)
        add_entry(page, (ManualRow){.name = hook->keys[key].name, .help = hook->keys[key].help});
}

static void write_scripts(Page *page) {
    char *lead = text_format("`policy_script` names a Lua 5.4 file that defines any of these "
                             "hooks. One that is absent or "
                             "returns nothing leaves the pool's own policy in charge. A call may "
                             "take %s instructions and %d s of processor time. "
                             "Each pool's script may hold %d MiB, with strings of up to %d KiB. "
                             "Its file may have %d MiB and %d parameters.",
                             number_count(SCRIPT_INSTRUCTIONS).chars, SCRIPT_CPU_S,
                             SCRIPT_MEMORY_BYTES >> 20, SCRIPT_STRING_BYTES >> 10,
                             SCRIPT_SOURCE_BYTES >> 20, SCRIPT_PARAMETERS);
    open_section(page, "Scripts", lead);
    free(lead);
    for (Hook hook = 0; hook < HOOK_COUNT; hook++)
        write_hook(page, &hook_specs[hook]);
    for (SightKind kind = 0; kind < SIGHT_KIND_COUNT; kind++) {
        page->markup->subsection(sight_names[kind], page->stream);
        open_table(page, (ManualRow){.name = "Field", .help = "Meaning"});
        for (const SightField *field = sight_fields; field->name; field++)
            if (field->kinds >> kind & 1)
                add_entry(page, (ManualRow){.name = field->name, .help = field->help});
    }
}

static void write_metrics(Page *page) {
    static const char *const worse_names[] = {
        [WORSE_NEITHER] = "", [WORSE_HIGHER] = "higher", [WORSE_LOWER] = "lower"};
    open_section(page, "Metrics",
                 "A metric's name is its path in JSON, its CSV column, and its key under "
                 "`[expect]` and `[tolerance]`. `workload.NAME.METRIC`, `pool.NAME.METRIC` and "
                 "`priority.LEVEL.METRIC` give one part's share. A metric that does not apply is "
                 "null.");
    open_table(page,
               (ManualRow){.name = "Metric", .value = "Unit", .note = "Worse", .help = "Meaning"});
    for (const Metric *metric = metric_table; metric < metric_table + METRIC_COUNT; metric++)
        add_entry(page, (ManualRow){.name = metric->name,
                                    .value = metric->unit,
                                    .note = worse_names[metric->worse],
                                    .help = metric->help});
}

static void write_statuses(Page *page) {
    static const struct {
        ExitStatus status;
        const char *help;
    } statuses[] = {{STATUS_DONE, "Done"},
                    {STATUS_FAILED_CHECK, "A check failed, or nothing met the requirements"},
                    {STATUS_BAD_INPUT, "Bad usage, bad input or a failed write"},
                    {STATUS_INTERRUPTED, "Interrupted"}};
    open_section(page, "Exit status", NULL);
    open_table(page, (ManualRow){.name = "Status", .help = "Meaning"});
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        add_entry(page, (ManualRow){.name = number_count(statuses[i].status).chars,
                                    .help = statuses[i].help});
}

void reference_write(const Markup *markup, FILE *stream) {
    Page page = {.markup = markup, .stream = stream};
    markup->open(stream);
    write_commands(&page);
    write_settings(&page);
    write_changes(&page);
    write_policies(&page);
    write_scripts(&page);
    write_metrics(&page);
    write_statuses(&page);
}
