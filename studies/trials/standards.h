// What a run must do before it is advised: meet the user's requirements and, unless they are
// waived, those that go without saying.
#pragma once

#include "studies/trials/bound.h"
#include "studies/trials/trial.h"
#include "studies/trials/work.h"

#define USUAL_ATTAINMENT 0.99

// In the order in which they are reported.
typedef enum {
    FLAW_NONE,
    FLAW_REFUSAL,     // the real engine would not start
    FLAW_WORK,        // it rejects or clips more requests than it must
    FLAW_BREAKER,     // one trips, or is still heating when the arrivals end
    FLAW_REQUIREMENT, // a --require
    FLAW_EXPECT,      // a bound under the scenario's [expect]
    FLAW_SLO,         // too few of some workload's, or priority's, requests meet their SLO
    FLAW_OVERLOAD,    // the fleet falls behind its arrivals
    FLAW_COUNT,
} Flaw;

// As --waive takes them.
extern const char *const flaw_names[FLAW_COUNT];

typedef struct {
    Bound bound;
    const char *origin; // of a line of [expect], borrowed from its scenario; NULL for a --require
} Requirement;

// Starts zeroed. Waive first, then add the user's requirements, and then the scenario's.
typedef struct {
    Requirement *requirements;
    size_t count;
    bool is_waived[FLAW_COUNT];
    double attainment; // that each workload must reach; 0 to follow the requirements
} Standards;

bool flaw_can_be_waived(Flaw flaw);
// Reads "slo,expect" or "all".
bool standards_waive(Standards *standards, const char *names, Error *error);
// Leaves out a bound of the scenario's that is waived, or whose metric the user has bounded.
void standards_add(Standards *standards, const Bound *bound, const char *origin);
void standards_free(Standards *standards);

typedef struct {
    Flaw flaw;        // the first
    char why[512];    // "only 97.2% of requests meet the SLO"
    double shortfall; // summed over all flaws, each as a share of its limit; 0 only without one
} Assessment;

// `fullest` is the work to match, or NULL for any. Fails if a bounded metric is null.
bool standards_judge(const Standards *standards, const Results *results, const Work *fullest,
                     Assessment *assessment, Error *error);
// By the engine, the breakers and the SLOs alone, for a study that has no requirements.
Assessment trial_judge(const Trial *trial);
