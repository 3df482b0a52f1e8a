#include "base/text.h"
#include "tools/manual/manual.h"

int main(int count, char **arguments) {
    const char *format = count == 2 ? arguments[1] : "";
    if (text_equal(format, "markdown")) {
        reference_write(&markdown_markup, stdout);
    } else if (text_equal(format, "roff")) {
        reference_write(&roff_markup, stdout);
    } else if (text_equal(format, "glossary")) {
        if (!glossary_write(stdout))
            return 2;
    } else if (text_equal(format, "bash")) {
        completion_write_words(stdout);
    } else {
        fputs("Usage: manual markdown|roff|glossary|bash\n", stderr);
        return 2;
    }
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    perror("manual: cannot write");
    return 2;
}
