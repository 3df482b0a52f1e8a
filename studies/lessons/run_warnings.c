#include "studies/lessons/run_warnings.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *example; // the longest, which says most
    const ExperimentGroup *group;
    const Experiment *source, *last_counted;
    size_t runs;
} WarningKind;

typedef struct {
    WarningKind *kinds;
    size_t count;
} Survey;

static const char *next_letter(const char *at) {
    while (*at && *at != ':' && !isalpha((unsigned char)*at))
        at++;
    return at;
}

static const char *past_section(const char *warning) {
    const char *close = warning[0] == '[' ? strchr(warning, ']') : NULL;
    return close ? close + 1 : warning;
}

// Two warnings are of a kind if they have the same words before their first colon, whichever pool
// they name.
static bool are_alike(const char *a, const char *b) {
    for (a = past_section(a), b = past_section(b);; a++, b++) {
        a = next_letter(a);
        b = next_letter(b);
        if (*a != *b || !*a || *a == ':')
            return *a == *b;
    }
}

static void count_warning(Survey *survey, const ExperimentGroup *group,
                          const Experiment *experiment, const char *warning) {
    size_t at = 0;
    while (at < survey->count && !are_alike(survey->kinds[at].example, warning))
        at++;
    if (at == survey->count)
        *APPEND(survey->kinds, survey->count) = (WarningKind){.example = ""};
    WarningKind *kind = &survey->kinds[at];
    if (strlen(warning) > strlen(kind->example))
        *kind = (WarningKind){warning, group, experiment, kind->last_counted, kind->runs};
    kind->runs += kind->last_counted != experiment;
    kind->last_counted = experiment;
}

static void count_group(Survey *survey, const ExperimentGroup *group) {
    for (size_t i = 0; i < group->count && group->experiments[i].run; i++) {
        const Notes *warnings = &group->experiments[i].run->results.notes;
        for (size_t at = 0; at < warnings->count; at++)
            count_warning(survey, group, &group->experiments[i], warnings->items[at]);
    }
}

static void add_warning(const WarningKind *kind, Notes *notes) {
    Text where = {0};
    if (kind->group->varied)
        text_add(&where, "at %s = %s", kind->group->varied, kind->source->label);
    else
        text_add(&where, "in the run \"%s\"", kind->source->label);
    if (kind->runs > 1)
        text_add(&where, ", and in %zu other run%s", kind->runs - 1, kind->runs > 2 ? "s" : "");
    notes_add(notes, "%s (Seen %s.)", kind->example, where.chars);
    text_free(&where);
}

void experiments_add_warnings(const Experiments *experiments, Notes *notes) {
    Survey survey = {0};
    for (size_t i = 0; i < experiments->group_count; i++)
        if (!experiments->groups[i].is_probe)
            count_group(&survey, &experiments->groups[i]);
    for (size_t i = 0; i < survey.count; i++)
        add_warning(&survey.kinds[i], notes);
    free(survey.kinds);
}
