#include "studies/lessons/lesson.h"

#include "base/embedded.h"
#include "base/memory.h"
#include "report/document/json.h"
#include "studies/lessons/lesson_file.h"

#include <stdlib.h>

typedef struct {
    const char *name;
    char *question;
    double rank;
} Listing;

static int by_rank(const void *a, const void *b) {
    const Listing *first = a, *second = b;
    return (first->rank > second->rank) - (first->rank < second->rank);
}

static bool read_listing(const EmbeddedFile *builtin, Listing *listing, Error *error) {
    IniFile file;
    LessonSection head = {0};
    const char *question = "", *rank = NULL;
    const bool ok = lesson_file_parse(&file, builtin->name, builtin->content, error) &&
                    lesson_file_next(&file, &head) &&
                    section_require(&head, "question", &question, error) &&
                    section_require(&head, "rank", &rank, error) &&
                    quantity_parse(rank, UNIT_NONE, &listing->rank, error);
    listing->name = builtin->name;
    listing->question = memory_copy_text(ok ? question : "");
    ini_file_free(&file);
    return ok || FAIL_AT(error, "%s", builtin->path);
}

static void fill_table(const Listing *listings, size_t count, Table *table) {
    table_add_columns(table, "lesson", "question", NULL);
    for (size_t i = 0; i < count; i++) {
        table_add_text(table, "%s", listings[i].name);
        table_add_text(table, "%s", listings[i].question);
    }
}

static void describe(const Listing *listings, size_t count, Document *document) {
    document_set_title(document, "Lessons");
    document_set_answer(document, "Each asks a question and answers it by simulation. The first "
                                  "three explain the U-shaped cost curve, in five minutes.");
    fill_table(listings, count, &document_add(document, BLOCK_TABLE, "%s", "")->table);
    fill_table(listings, count, &document->csv);
    document_add(document, BLOCK_PARAGRAPH,
                 "Each takes --gpu, --model and --html FILE, and `learn --html DIR` writes them "
                 "all as pages. Start with:");
    document_add(document, BLOCK_CODE, "fleetwatt learn %s", listings[0].name);
    document->json = json_new_report();
    json_put(document->json, "lessons", json_from_table(&document->csv));
}

bool lessons_list(Document *document, Error *error) {
    Listing *listings = NULL;
    size_t count = 0;
    bool ok = true;
    for (const EmbeddedFile *each = NULL; ok && (each = embedded_next(BUILTIN_LESSONS, each));)
        ok = read_listing(each, APPEND(listings, count), error);
    if (ok && count) {
        qsort(listings, count, sizeof *listings, by_rank);
        describe(listings, count, document);
    }
    for (size_t i = 0; i < count; i++)
        free(listings[i].question);
    free(listings);
    return ok;
}
