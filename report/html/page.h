// A document as one page that needs no script, no network and no other file.
#pragma once

#include "report/document/document.h"

#include <stdio.h>

// A failed write shows in ferror(stream).
void html_write_document(const Document *document, FILE *stream);
