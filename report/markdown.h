// A document as GitHub's Markdown, without its charts.
#pragma once

#include "report/document/document.h"

#include <stdio.h>

void markdown_write_document(const Document *document, FILE *stream);
