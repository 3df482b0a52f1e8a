// The style sheets and scripts in report/html/assets/, which the build embeds.
#pragma once

#include "base/embedded.h"

static inline const char *asset(const char *file_name) {
    return embedded_find("report/html/assets", file_name)->content;
}
