#include "report/charts/area.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { BRAILLE_BLANK = 0x2800, BRAILLE_FULL = 0x28ff, FIRST_NON_ASCII = 0x80, EIGHTHS = 8 };

Area sheet_clear(Sheet *sheet, int width, int height) {
    const size_t count = (size_t)width * (size_t)height;
    sheet->cells = memory_resize(sheet->cells, count + 1, sizeof(Glyph));
    sheet->width = width;
    sheet->height = height;
    for (size_t i = 0; i < count; i++)
        sheet->cells[i] = (Glyph){' ', INK_PLAIN};
    return (Area){sheet, 0, 0, width, height};
}

static void write_utf8(uint32_t code, FILE *stream) {
    const int tails = (code >= FIRST_NON_ASCII) + (code >= 0x800) + (code >= 0x10000);
    putc((int)(tails ? 0xff80U >> tails | code >> 6 * tails : code), stream);
    for (int i = tails - 1; i >= 0; i--)
        putc((int)(0x80 | (code >> 6 * i & 0x3f)), stream);
}

void sheet_write(const Sheet *sheet, const Terminal *terminal, FILE *stream) {
    for (int y = 0; y < sheet->height; y++) {
        const Glyph *cell = &sheet->cells[(ptrdiff_t)y * sheet->width], *end = cell + sheet->width;
        while (end > cell && end[-1].code == ' ')
            end--;
        for (Ink ink = INK_PLAIN; cell < end; cell++) {
            if (cell->code != ' ' && cell->ink != ink)
                terminal_set_ink(terminal, ink = cell->ink, stream);
            if (cell->code)
                write_utf8(cell->code, stream);
        }
        terminal_set_ink(terminal, INK_PLAIN, stream);
        putc('\n', stream);
    }
}

void sheet_free(Sheet *sheet) {
    free(sheet->cells);
}

static int within(int value, int most) {
    return GREATER(LESSER(value, most), 0);
}

Area area_cut_top(Area *area, int height) {
    Area strip = *area;
    strip.height = within(height, area->height);
    area->top += strip.height;
    area->height -= strip.height;
    return strip;
}

Area area_cut_bottom(Area *area, int height) {
    Area strip = *area;
    *area = area_cut_top(&strip, strip.height - height);
    return strip;
}

Area area_cut_left(Area *area, int width) {
    Area strip = *area;
    strip.width = within(width, area->width);
    area->left += strip.width;
    area->width -= strip.width;
    return strip;
}

Area area_cut_right(Area *area, int width) {
    Area strip = *area;
    *area = area_cut_left(&strip, strip.width - width);
    return strip;
}

static Glyph *cell_at(Area area, int x, int y) {
    if (x < 0 || x >= area.width || y < 0 || y >= area.height)
        return NULL;
    return &area.sheet->cells[(area.top + y) * area.sheet->width + area.left + x];
}

static uint32_t shown_as(const Sheet *sheet, uint32_t code) {
    static const uint32_t symbols[] = U"─│┤└┬╌┊◆●×▲■○□▽◇·…←→↑↓▸°▓▒░█▁▂▃▄▅▆▇▏▎▍▌▋▊▉";
    static const char likenesses[] = "-|+++-:@ox+#%=vs.~<>^v> @+-#_.,:+*#||||###";
    _Static_assert(COUNT_OF(symbols) == COUNT_OF(likenesses), "one likeness for each symbol");
    for (size_t i = 0; code >= FIRST_NON_ASCII && !sheet->has_unicode && symbols[i]; i++)
        if (symbols[i] == code)
            return (uint32_t)likenesses[i];
    return code;
}

void area_put(Area area, int x, int y, Ink ink, uint32_t code) {
    Glyph *cell = cell_at(area, x, y);
    if (cell)
        *cell = (Glyph){shown_as(area.sheet, code), ink};
}

void area_repeat(Area area, int x, int y, Ink ink, uint32_t code, int count) {
    for (int i = 0; i < count; i++)
        area_put(area, x + i, y, ink, code);
}

bool area_is_blank(Area area, int x, int y, int count) {
    for (int i = 0; i < count; i++) {
        const Glyph *cell = cell_at(area, x + i, y);
        if (!cell || (cell->code != ' ' && cell->ink != INK_BACKDROP))
            return false;
    }
    return true;
}

Ink area_ink(Area area, int x, int y) {
    const Glyph *cell = cell_at(area, x, y);
    return cell ? cell->ink : INK_PLAIN;
}

static int put_text(Area area, int x, int y, Ink ink, const char *text) {
    const bool is_cut = x + (int)text_width(text) > area.width;
    while (*text) {
        const uint32_t code = text_take_character(&text);
        const int columns = character_width(code);
        if (x + columns > area.width - is_cut) {
            area_put(area, x, y, ink, U'…');
            return area.width;
        }
        for (int i = 0; i < columns; i++)
            area_put(area, x++, y, ink, i ? 0 : code);
    }
    return x;
}

// Frees `raw`, and gives the column at the text's other end.
static int put_raw(Area area, int x, int y, Ink ink, Text *raw, bool ends_at_x) {
    Text safe = {0};
    text_add_printable(&safe, text_chars(raw));
    const int start = ends_at_x ? x - (int)text_width(text_chars(&safe)) : x;
    const int end = put_text(area, GREATER(start, 0), y, ink, text_chars(&safe));
    text_free(&safe);
    text_free(raw);
    return ends_at_x ? start : end;
}

int area_text(Area area, int x, int y, Ink ink, const char *format, ...) {
    Text raw = {0};
    TEXT_ADD_ARGUMENTS(&raw, format);
    return put_raw(area, x, y, ink, &raw, false);
}

int area_text_before(Area area, int end, int y, Ink ink, const char *format, ...) {
    Text raw = {0};
    TEXT_ADD_ARGUMENTS(&raw, format);
    return put_raw(area, end, y, ink, &raw, true);
}

bool area_label(Area area, int x, int y, Ink ink, const char *label) {
    const int width = (int)text_width(label);
    const int places[][2] = {{-width / 2, -1}, {2, 0},          {-width - 1, 0}, {-width / 2, 1},
                             {-width, -1},     {1, -1},         {1 - width, 1},  {0, 1},
                             {-width / 2, -2}, {1 - width, -2}, {0, -2},         {-width / 2, 2}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (area_is_blank(area, x + places[i][0], y + places[i][1], width)) {
            area_text(area, x + places[i][0], y + places[i][1], ink, "%s", label);
            return true;
        }
    }
    return false;
}

void area_paragraph(Area *area, Ink ink, const char *text) {
    char *words = memory_copy_text(text), *rest = NULL;
    int x = 0, y = 0;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (x && x + (int)text_width(word) > area->width && y + 1 < area->height) {
            x = 0;
            y++;
        }
        x = area_text(*area, x, y, ink, "%s", word) + 1;
    }
    area_cut_top(area, y + 1);
    free(words);
}

// Anything above zero shows.
static int eighths_of(double share, int cells) {
    return share > 0 ? (int)fmax(round(fmin(share, 1) * cells * EIGHTHS), 1) : 0;
}

void area_bar(Area area, int x, int y, Ink ink, int width, double share) {
    for (int left = eighths_of(share, width); left > 0 && width > 0; left -= EIGHTHS)
        area_put(area, x++, y, ink, U"▏▎▍▌▋▊▉█"[LESSER(left, EIGHTHS) - 1]);
}

void area_gauge(Area area, int x, int y, Ink ink, int width, double share) {
    area_repeat(area, x, y, INK_FAINT, U'·', width);
    area_repeat(area, x, y, ink, U'■', (eighths_of(share, width) + EIGHTHS / 2) / EIGHTHS);
}

void area_column(Area area, int x, Ink ink, double share) {
    int y = area.height;
    for (int left = eighths_of(share, area.height); left > 0; left -= EIGHTHS)
        area_put(area, x, --y, ink, U"▁▂▃▄▅▆▇█"[LESSER(left, EIGHTHS) - 1]);
}

void area_dot(Area area, int x, int y, Ink ink) {
    static const uint8_t bits[DOTS_DOWN][DOTS_ACROSS] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};
    Glyph *cell = x < 0 || y < 0 ? NULL : cell_at(area, x / DOTS_ACROSS, y / DOTS_DOWN);
    if (!cell)
        return;
    const bool has_dots = cell->code >= BRAILLE_BLANK && cell->code <= BRAILLE_FULL;
    if (area.sheet->has_unicode)
        cell->code = (has_dots ? cell->code : BRAILLE_BLANK) | bits[y % DOTS_DOWN][x % DOTS_ACROSS];
    else
        cell->code = (uint32_t) "'-.."[y % DOTS_DOWN];
    cell->ink = ink;
}
