// Defines each term of terms.ini where a lesson first uses it.
#pragma once

#include "report/document/document.h"

bool terms_define(Document *document, Error *error);
