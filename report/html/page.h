// A document as one page that needs no network and no other file. Its script adds controls, and
// every figure shows without it.
#pragma once

#include "report/document/document.h"

#include <stdio.h>

// How every page begins.
#define PAGE_START                                                                                 \
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<meta "                \
    "name=\"generator\" content=\"fleetwatt\">\n"

// A failed write shows in ferror(stream).
void html_write_document(const Document *document, FILE *stream);
