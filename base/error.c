#include "base/error.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// An overlong message loses its middle, since the place comes first and the cure last.
static void keep_message(Error *error, Text *text) {
    const char *whole = text_chars(text);
    const int half = (int)sizeof error->message / 2 - 4;
    if (text->length < sizeof error->message)
        memcpy(error->message, whole, text->length + 1);
    else
        snprintf(error->message, sizeof error->message, "%.*s...%s", half, whole,
                 whole + text->length - half);
    text_free(text);
}

void error_set(Error *error, const char *format, ...) {
    Text text = {0};
    TEXT_ADD_ARGUMENTS(&text, format);
    keep_message(error, &text);
}

void error_prefix(Error *error, const char *format, ...) {
    Text text = {0};
    TEXT_ADD_ARGUMENTS(&text, format);
    text_add(&text, ": %s", error->message);
    keep_message(error, &text);
}

bool notes_hold(const Notes *notes, const char *note) {
    for (size_t i = 0; i < notes->count; i++)
        if (text_equal(notes->items[i], note))
            return true;
    return false;
}

void notes_add(Notes *notes, const char *format, ...) {
    if (!notes)
        return;
    Text text = {0};
    TEXT_ADD_ARGUMENTS(&text, format);
    if (!notes_hold(notes, text_chars(&text)))
        *APPEND(notes->items, notes->count) = text_take(&text);
    text_free(&text);
}

void notes_add_all(Notes *notes, const Notes *more) {
    const bool may_repeat = notes && notes->count; // `more` holds each note once
    for (size_t i = 0; notes && i < more->count; i++)
        if (!may_repeat || !notes_hold(notes, more->items[i]))
            *APPEND(notes->items, notes->count) = memory_copy_text(more->items[i]);
}

void notes_free(Notes *notes) {
    for (size_t i = 0; i < notes->count; i++)
        free(notes->items[i]);
    free(notes->items);
    *notes = (Notes){0};
}
