// The glossary, as Markdown, from the terms that the lessons define.
#include "studies/lessons/terms.h"
#include "tools/manual/manual.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static int by_term(const void *a, const void *b) {
    const char *first = ((const IniEntry *)a)->key, *second = ((const IniEntry *)b)->key;
    return strcasecmp(first ? first : "", second ? second : "");
}

bool glossary_write(FILE *stream) {
    IniFile terms = {0};
    Error error = {{0}};
    const bool ok = terms_read(&terms, &error);
    if (ok) {
        qsort(terms.entries, terms.count, sizeof *terms.entries, by_term);
        fputs("# Glossary\n\n"
              "The words of the manual, the reports and the lessons. `make docs` writes this page "
              "from `studies/lessons/terms.ini`. The words that only the source uses are in "
              "[architecture](architecture.md#words).\n\n"
              "| Term | Meaning |\n|---|---|\n",
              stream);
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    for (const IniEntry *term = terms.entries; ok && term < terms.entries + terms.count; term++)
        if (term->key)
            fprintf(stream, "| %s | %c%s |\n", term->key, toupper((unsigned char)term->value[0]),
                    term->value + 1);
    ini_file_free(&terms);
    return ok;
}
