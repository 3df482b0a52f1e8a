// A document for a terminal or a pipe.
#pragma once

#include "report/document/document.h"
#include "report/terminal.h"

void text_write_document(const Document *document, const Terminal *terminal, FILE *stream);
