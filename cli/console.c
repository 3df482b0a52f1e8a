#include "cli/console.h"

#include "base/text.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

// A signal handler can reach nothing else.
static atomic_bool is_interrupted;
static atomic_llong interrupted_at_ms;

static void say(const char *lead, const char *message) {
    Text text = {0};
    text_add_printable(&text, message);
    fprintf(stderr, "fleetwatt: %s%s\n", lead, text_chars(&text));
    text_free(&text);
}

void console_error(const Error *error) {
    say("", error->message);
}

void console_warn(const Notes *warnings) {
    for (size_t i = 0; i < warnings->count; i++)
        say("warning: ", warnings->items[i]);
}

// One request to stop often arrives twice: `timeout` signals the process and then its group, and
// a terminal's Ctrl-C may also be passed on by a wrapper. So only a Ctrl-C from someone who has
// waited ends the program at once. Whatever sends SIGTERM has SIGKILL for that.
static void on_interrupt(int signal_number) {
    enum { PATIENCE_MS = 2000 };
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    const long long now_ms = 1000LL * time.tv_sec + time.tv_nsec / 1000000;
    long long first_ms = 0;
    const bool is_first = atomic_compare_exchange_strong(&interrupted_at_ms, &first_ms, now_ms);
    is_interrupted = true;
    if (!is_first && signal_number == SIGINT && now_ms - first_ms >= PATIENCE_MS) {
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    }
}

void console_catch_interrupt(void) {
    const struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    // A lost terminal stops the work too, except under nohup.
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

bool console_is_interrupted(void *unused) {
    (void)unused;
    return is_interrupted;
}
