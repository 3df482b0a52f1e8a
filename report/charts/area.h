// A sheet of characters that text charts and the live view's panels draw on.
#pragma once

#include "base/error.h"
#include "report/terminal.h"

#include <stdint.h>

typedef struct {
    uint32_t code; // 0 for the right half of a wide character
    Ink ink;
} Glyph;

// Starts zeroed, but for `has_unicode`. Without that, each symbol becomes its ASCII likeness.
typedef struct {
    Glyph *cells;
    int width, height;
    bool has_unicode;
} Sheet;

// Part of a sheet. Positions count from its corner, and nothing is drawn outside it.
typedef struct {
    Sheet *sheet;
    int left, top, width, height;
} Area;

// Gives the whole sheet, blank.
Area sheet_clear(Sheet *sheet, int width, int height);
// Each row as a line, without trailing spaces.
void sheet_write(const Sheet *sheet, const Terminal *terminal, FILE *stream);
void sheet_free(Sheet *sheet);

// Each cuts a strip from `area`, which keeps the rest.
Area area_cut_top(Area *area, int height);
Area area_cut_bottom(Area *area, int height);
Area area_cut_left(Area *area, int width);
Area area_cut_right(Area *area, int width);

void area_put(Area area, int x, int y, Ink ink, uint32_t code);
void area_repeat(Area area, int x, int y, Ink ink, uint32_t code, int count);
bool area_is_blank(Area area, int x, int y, int count);
// INK_PLAIN outside the area.
Ink area_ink(Area area, int x, int y);
// Gives the column after the text. Text that is too long ends in an ellipsis.
PRINTF_LIKE(5) int area_text(Area area, int x, int y, Ink ink, const char *format, ...);
// Text that ends before column `end`. Gives the column where it starts.
PRINTF_LIKE(5) int area_text_before(Area area, int end, int y, Ink ink, const char *format, ...);
// Writes in the nearest clear place beside a cell, if there is one.
bool area_label(Area area, int x, int y, Ink ink, const char *label);
// Wraps at spaces, and cuts the lines that it used from `area`.
void area_paragraph(Area *area, Ink ink, const char *text);

// A bar that fills `share` of `width` columns.
void area_bar(Area area, int x, int y, Ink ink, int width, double share);
// A slimmer one in whole columns, on a track.
void area_gauge(Area area, int x, int y, Ink ink, int width, double share);
// A bar that rises from the bottom through `share` of the height.
void area_column(Area area, int x, Ink ink, double share);

enum { DOTS_ACROSS = 2, DOTS_DOWN = 4 };
// One of a cell's Braille dots; the position counts dots.
void area_dot(Area area, int x, int y, Ink ink);
