#include "base/suggest.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 127 };

static size_t edit_distance(const char *a, const char *b) {
    size_t row[LONGEST_NAME + 1] = {0};
    const size_t length = strlen(b);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t replace =
                diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            const size_t insert = LESSER(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = LESSER(replace, insert);
        }
    }
    return row[length];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
    const size_t typed_length = strlen(suggestion->typed);
    if (typed_length > LONGEST_NAME || strlen(candidate) > LONGEST_NAME)
        return;
    const size_t allowed = 1 + typed_length / 4;
    size_t distance = edit_distance(suggestion->typed, candidate);
    // A name's whole first word ranks first: "h200" means "h200-sxm", though "b200" is one slip
    // away. Another part of a name ranks between one slip and two. The shortest name comes first.
    if (text_starts_with(candidate, suggestion->typed) && candidate[typed_length] == '-')
        distance = strlen(candidate) - typed_length;
    else if (distance > 1 && typed_length >= 3 && strstr(candidate, suggestion->typed))
        distance += LONGEST_NAME + 1;
    else if (distance <= allowed)
        distance *= LONGEST_NAME + 1;
    else
        return;
    if (!suggestion->nearest[0] || distance < suggestion->distance) {
        snprintf(suggestion->nearest, sizeof suggestion->nearest, "%s", candidate);
        suggestion->distance = distance;
    }
}

void suggestion_explain(const Suggestion *suggestion, const char *kind, const char *advice,
                        Error *error) {
    if (suggestion->nearest[0])
        error_set(error, "unknown %s '%s'; did you mean '%s'? %s", kind, suggestion->typed,
                  suggestion->nearest, advice);
    else
        error_set(error, "unknown %s '%s'. %s", kind, suggestion->typed, advice);
}
