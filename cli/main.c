#include "base/suggest.h"
#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/emit.h"
#include "cli/help.h"
#include "report/document/json.h"

#include <errno.h>
#include <gsl/gsl_errno.h>
#include <signal.h>
#include <string.h>

static const Command *find_command(const char *name, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (const Command *const *each = commands; *each; each++) {
        if (text_equal((*each)->name, name))
            return *each;
        suggestion_offer(&suggestion, (*each)->name);
    }
    suggestion_explain(&suggestion, "command", "See `fleetwatt --help`", error);
    return NULL;
}

static ExitStatus run_command(char **arguments, Error *error) {
    const Command *command = find_command(arguments[0], error);
    if (!command)
        return STATUS_BAD_INPUT;
    Invocation invocation = {0};
    ExitStatus status = STATUS_DONE;
    if (!arguments_parse(command, arguments + 1, &invocation, error)) {
        status = STATUS_BAD_INPUT;
        if (command->on_bad_usage)
            command->on_bad_usage(&invocation, error);
    } else if (invocation.wants_help) {
        help_write_command(command, stdout);
    } else {
        status = invocation_check_page(&invocation, error) ? command->run(&invocation, error)
                                                           : STATUS_BAD_INPUT;
    }
    invocation_free(&invocation);
    return status;
}

static ExitStatus dispatch(char **arguments, Error *error) {
    const char *first = arguments[0];
    if (!first) {
        help_write_overview(stderr);
        return STATUS_BAD_INPUT;
    }
    const bool wants_help =
        text_equal(first, "help") || text_equal(first, "--help") || text_equal(first, "-h");
    if (text_equal(first, "--version"))
        printf("fleetwatt %s\n", program_version().chars);
    else if (wants_help && !arguments[1])
        help_write_overview(stdout);
    else if (wants_help)
        return help_write_about(arguments[1], stdout, error) ? STATUS_DONE : STATUS_BAD_INPUT;
    else
        return run_command(arguments, error);
    return STATUS_DONE;
}

int main(int count, char **arguments) {
    // Each of these would end the program without a word, where a returned error says why.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    gsl_set_error_handler_off();
    Error error = {{0}};
    ExitStatus status = dispatch(arguments + (count > 0), &error);
    if (console_is_interrupted(NULL))
        status = STATUS_INTERRUPTED;
    if ((fflush(stdout) != 0 || ferror(stdout)) && status <= STATUS_FAILED_CHECK) {
        // A reader such as `head` closes its pipe on purpose.
        error.message[0] = '\0';
        if (errno != EPIPE)
            error_set(&error, "cannot write the result: %s", strerror(errno));
        status = STATUS_BAD_INPUT;
    }
    if (status == STATUS_BAD_INPUT && error.message[0])
        console_error(&error);
    return (int)status;
}
