#include "sim/policy.h"

const Policy row_none = {
    .kind = POLICY_ROW,
    .name = "none",
    .help = "Nothing limits the row's power",
};
