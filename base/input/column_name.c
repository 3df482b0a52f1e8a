#include "base/input/column_name.h"

#include "base/input/value.h"
#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static uint64_t hash_letters(uint64_t hash, const char *name, const char *end) {
    for (; name != end && *name; name++) {
        const char letter = (char)(*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name);
        if ((letter >= 'a' && letter <= 'z') || is_digit(letter) || (unsigned char)letter >= 0x80)
            hash = hash_bytes(hash, &letter, 1);
    }
    return hash;
}

uint64_t column_name_hash(const char *name) {
    return hash_letters(HASH_START, name, NULL);
}

uint64_t column_name_hash_more(uint64_t hash, const char *name) {
    return hash_letters(hash, name, NULL);
}

// NULL unless the name ends in brackets.
static const char *last_bracket(const char *name) {
    if (text_ends_with(name, ")"))
        return strrchr(name, '(');
    return text_ends_with(name, "]") ? strrchr(name, '[') : NULL;
}

uint64_t column_stem_hash(const char *name) {
    return hash_letters(HASH_START, name, last_bracket(name));
}

bool column_name_is(const char *name, const char *wanted) {
    const uint64_t hash = column_name_hash(wanted);
    return column_name_hash(name) == hash || column_stem_hash(name) == hash;
}

UnitText column_name_unit(const char *name) {
    UnitText unit = {""};
    const char *bracket = last_bracket(name);
    if (bracket)
        snprintf(unit.chars, sizeof unit.chars, "%.*s", (int)strlen(bracket) - 2, bracket + 1);
    return unit;
}

// "GPUs" is one word, and "GPUId" two.
static size_t word_length(const char *word) {
    static const char upper[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
                      lower[] = "abcdefghijklmnopqrstuvwxyz";
    const size_t capitals = strspn(word, upper), small = strspn(word + capitals, lower);
    const bool is_plural = small == 1 && word[capitals] == 's';
    return capitals > 1 && small && !is_plural ? capitals - 1 : capitals + small;
}

static bool is_listed(const char *word, size_t length, const char *words) {
    for (size_t each = 0; (each = strcspn(words += strspn(words, " "), " ")); words += each)
        if (each == length && strncasecmp(word, words, length) == 0)
            return true;
    return false;
}

int column_name_count(const char *name, const char *words) {
    int count = 0;
    while (*name) {
        const size_t length = word_length(name);
        count += length && (!words || is_listed(name, length, words));
        name += length ? length : 1;
    }
    return count;
}

uint64_t column_name_hash_without(const char *name, const char *words) {
    uint64_t hash = HASH_START;
    for (size_t length = 0; *name; name += length) {
        length = word_length(name);
        length += !length;
        hash = is_listed(name, length, words) ? hash : hash_letters(hash, name, name + length);
    }
    return hash;
}

size_t column_name_last_word(const char *name) {
    const char *word = name + strlen(name);
    while (word > name && isalpha((unsigned char)word[-1]) &&
           !(isupper((unsigned char)word[0]) && islower((unsigned char)word[-1])))
        word--;
    return (size_t)(word - name);
}

Ticks column_name_time_unit(const char *name) {
    if (last_bracket(name))
        return time_unit_named(column_name_unit(name).chars);
    const size_t word = column_name_last_word(name);
    const Ticks unit = word ? time_unit_named(name + word) : 0;
    return unit <= TICKS_PER_S || strlen(name + word) > 3 ? unit : 0; // "_min" is a minimum
}
