// Writes one of a lesson's charts as an SVG file, for the manual: lesson_image LESSON INDEX.
#include "report/html/svg.h"
#include "studies/lessons/lesson.h"

#include <stdlib.h>

static const Block *find_chart(const Document *document, long index) {
    for (size_t i = 0; i < document->block_count; i++)
        if (document->blocks[i]->kind == BLOCK_CHART && index-- == 0)
            return document->blocks[i];
    return NULL;
}

int main(int count, char **arguments) {
    Document document = {0};
    Error error = {"give a lesson, and the index of one of its line charts"};
    const LessonOptions options = {.overrides = &(Scenario){0}, .flags = ""};
    const Block *block = count == 3 && lesson_give(arguments[1], &options, &document, &error)
                             ? find_chart(&document, strtol(arguments[2], NULL, 10))
                             : NULL;
    if (block)
        svg_write_image(&block->chart, block->text, stdout);
    else
        fprintf(stderr, "lesson_image: %s\n", error.message);
    document_free(&document);
    return block && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
