// Tables of what is built in, made from the catalog and the descriptors.
#pragma once

#include "report/document/document.h"

// `subject` is "gpus", "settings", ...
bool listing_describe(const char *subject, Document *document, Error *error);
