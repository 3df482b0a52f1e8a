// Sending a command's document where the flags say.
#include "cli/emit.h"

#include "base/output_file.h"
#include "cli/console.h"
#include "report/data.h"
#include "report/html/page.h"
#include "report/markdown.h"
#include "report/text.h"

#include <sys/stat.h>

static bool has_page_ending(const char *path) {
    return text_ends_with(path, ".html") || text_ends_with(path, ".htm");
}

const char *invocation_page_folder(const Invocation *invocation) {
    const char *path = invocation_value(invocation, "html");
    struct stat status;
    if (!path || !invocation->command->writes_folder || invocation->operand_count ||
        text_equal(path, "-"))
        return NULL;
    return (stat(path, &status) == 0 ? S_ISDIR(status.st_mode) : !has_page_ending(path)) ? path
                                                                                         : NULL;
}

static bool is_named_elsewhere(const Invocation *invocation, const char *path) {
    for (size_t i = 0; i < invocation->operand_count; i++)
        if (paths_same_file(path, invocation->operands[i]))
            return true;
    for (size_t i = 0; i < invocation->flag_count; i++) {
        const Flag *flag = &invocation->flags[i];
        if (!text_equal(flag->name, "html") && !text_equal(flag->name, "title") &&
            paths_same_file(path, flag->value))
            return true;
    }
    return false;
}

static bool open_page(const Invocation *invocation, const char *path, OutputFile *page,
                      Error *error) {
    if (is_named_elsewhere(invocation, path))
        return FAIL(error,
                    "--html: %s is one of the inputs or another output, and would be lost; name "
                    "another file",
                    path);
    return output_file_open(page, path, error) || FAIL_AT(error, "--html");
}

bool invocation_check_page(const Invocation *invocation, Error *error) {
    const char *path = invocation_value(invocation, "html");
    struct stat status;
    // Opening and closing a named pipe would end its reader.
    if (!path || invocation_page_folder(invocation) ||
        (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
        return true;
    OutputFile page = {0};
    const bool ok = open_page(invocation, path, &page, error);
    output_file_discard(&page);
    return ok;
}

static bool write_page(const Invocation *invocation, const Document *document, Error *error) {
    const char *path = invocation_value(invocation, "html");
    OutputFile page = {0};
    if (!path || invocation_page_folder(invocation))
        return true;
    if (!open_page(invocation, path, &page, error))
        return false;
    html_write_document(document, page.stream);
    return output_file_commit(&page, error) || FAIL_AT(error, "--html");
}

// A page that cannot be written does not cost the user the result.
bool invocation_emit(const Invocation *invocation, Document *document, Error *error) {
    const bool has_page = write_page(invocation, document, error);
    console_warn(&document->warnings);
    if (invocation->format == FORMAT_JSON || invocation->format == FORMAT_CSV)
        console_warn(&document->remarks);
    const Terminal terminal = terminal_of(stdout);
    switch (invocation->format) {
    case FORMAT_TEXT:
        text_write_document(document, &terminal, stdout);
        break;
    case FORMAT_JSON:
        json_write_document(document, stdout);
        break;
    case FORMAT_CSV:
        csv_write_table(&document->csv, stdout);
        break;
    case FORMAT_MARKDOWN:
        markdown_write_document(document, stdout);
        break;
    }
    return has_page;
}
