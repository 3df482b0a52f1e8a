#include "studies/trials/work.h"

#include "base/quantity.h"

#include <math.h>

// Between unlike sets of requests: the standard errors, and the share of tokens, that chance may
// explain. Both are assumed.
static const double CHANCE_ERRORS = 3, CHANCE_TOKEN_SHARE = 0.1;

Work work_of(const Metrics *metrics) {
    const double *of = metrics->of;
    return (Work){of[METRIC_OFFERED], of[METRIC_REJECTED], of[METRIC_CLIPPED],
                  of[METRIC_INPUT_TOKENS] + of[METRIC_OUTPUT_TOKENS]};
}

// A clipped request may be rejected too, and those clipped in the warm-up are not offered.
double work_lost_share(Work work) {
    return fmin((work.rejected + work.clipped) / work.offered, 1);
}

bool work_is_less(Work work, Work other) {
    const double lost = work_lost_share(work), other_lost = work_lost_share(other);
    const bool is_alike = work.offered == other.offered;
    const double pooled =
        (lost * work.offered + other_lost * other.offered) / (work.offered + other.offered);
    const double error = sqrt(pooled * (1 - pooled) * (1 / work.offered + 1 / other.offered));
    if (fabs(lost - other_lost) > (is_alike ? 0 : CHANCE_ERRORS * error))
        return lost > other_lost;
    // As many are clipped, but perhaps to a shorter length.
    return work.clipped > 0 &&
           work.tokens / work.offered <
               (is_alike ? 1 : 1 - CHANCE_TOKEN_SHARE) * (other.tokens / other.offered);
}

void work_describe(Work work, Text *text) {
    const NumberText offered = number_count(round(work.offered));
    if (work_lost_share(work) == 0) {
        text_add(text, "serves all %s requests whole", offered.chars);
        return;
    }
    if (work.rejected > 0)
        text_add(text, "rejects %s%s", number_count(ceil(work.rejected)).chars,
                 work.clipped > 0 ? " and " : "");
    if (work.clipped > 0)
        text_add(text, "clips %s", number_count(ceil(fmin(work.clipped, work.offered))).chars);
    text_add(text, " of %s requests", offered.chars);
}
