// Defines each term of terms.ini where a lesson first uses it.
#pragma once

#include "base/ini_file.h"
#include "report/document/document.h"

// Call ini_file_free whatever it returns.
bool terms_read(IniFile *terms, Error *error);
bool terms_define(Document *document, Error *error);
