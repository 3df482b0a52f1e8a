// Text inside HTML or SVG.
#pragma once

#include <stdio.h>

// Safe in an element and in a quoted attribute. NULL writes nothing.
void markup_write(const char *raw, FILE *stream);
// <TAG ATTRIBUTES>text</TAG>, or nothing if there is no text. In a <p>, numbers keep their units.
void markup_element(const char *tag, const char *attributes, const char *raw, FILE *stream);
