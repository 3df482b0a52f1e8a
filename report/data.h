// A document for other programs. A failed write shows in ferror(stream).
#pragma once

#include "report/document/document.h"

#include <stdio.h>

void json_write_document(const Document *document, FILE *stream);
void csv_write_table(const Table *table, FILE *stream);
