#include "sim/results/results.h"

#include "base/suggest.h"

#include <stdlib.h>

bool results_find(const Results *results, const MetricPath *path, double *value, Error *error) {
    *value = results->metrics.of[path->id];
    if (!path->part[0])
        return true;
    Suggestion suggestion = {.typed = path->part};
    for (const Part *part = results->parts; part < results->parts + results->part_count; part++) {
        if (part->kind != path->kind)
            continue;
        *value = part->metrics.of[path->id];
        if (text_equal(part->name, path->part))
            return true;
        suggestion_offer(&suggestion, part->name);
    }
    suggestion_explain(&suggestion, part_kind_names[path->kind], "Name one that the scenario has",
                       error);
    return false;
}

void results_free(Results *results) {
    free(results->parts);
    request_stats_free(results->requests);
    free(results->site.timeline);
    free(results->site.watched);
    free(results->site.rates);
    free(results->site.sensor);
    notes_free(&results->notes);
    *results = (Results){0};
}
