#include "report/live/screen.h"

#include "base/memory.h"
#include "base/text.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

enum { DEFAULT_COLOUR = -1, ESCAPE_WAIT_MS = 50, CONTROL_L = 12 };

// All but the last three end the program.
static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT,
                              SIGQUIT, SIGHUP, SIGINT, SIGTERM};

struct Screen {
    FILE *tty;
    int descriptor;
    SCREEN *curses;
    Sheet sheet;
    bool has_colour;
    struct termios modes;
    Text farewell; // undoes what ncurses has done to the display
    struct sigaction handlers[COUNT_OF(signals)], stop_handler;
    volatile sig_atomic_t has_hung_up, wants_to_stop;
};

// A signal handler can reach nothing else.
static Screen *volatile open_screen;

// Unlike endwin, this is safe in a signal handler.
static void rescue_terminal(void) {
    const Screen *screen = open_screen;
    if (screen && write(screen->descriptor, screen->farewell.chars, screen->farewell.length) >= 0)
        tcsetattr(screen->descriptor, TCSANOW, &screen->modes);
}

static void restore_handlers(const Screen *screen) {
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &screen->handlers[i], NULL);
}

static void on_signal(int number) {
    if (number == SIGHUP) {
        open_screen->has_hung_up = true;
        return;
    }
    rescue_terminal();
    restore_handlers(open_screen);
    raise(number);
}

static void on_stop(int number) {
    (void)number;
    if (open_screen)
        open_screen->wants_to_stop = true;
}

// Left to itself, ncurses ignores a Ctrl-Z that comes while it draws.
static void catch_stop(struct sigaction *before) {
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = on_stop}, before);
}

static void stop_until_resumed(Screen *screen) {
    screen->wants_to_stop = false;
    endwin();
    sigaction(SIGTSTP, &screen->stop_handler, NULL);
    raise(SIGTSTP);
    catch_stop(NULL);
    refresh();
}

// The caller's handler for Ctrl-C stays, but a second Ctrl-C must not skip the tidying up.
static void guard_terminal(Screen *screen) {
    static const char *const undoings[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    for (size_t i = 0; i < COUNT_OF(undoings); i++) {
        const char *sequence = tigetstr(undoings[i]);
        text_add(&screen->farewell, "%s", sequence ? sequence : "");
    }
    open_screen = screen;
    atexit(rescue_terminal);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        sigaction(signals[i], NULL, &screen->handlers[i]);
        const bool is_callers = signals[i] == SIGINT || signals[i] == SIGTERM;
        const struct sigaction action = {.sa_handler = is_callers ? screen->handlers[i].sa_handler
                                                                  : on_signal};
        sigaction(signals[i], &action, NULL);
    }
}

static FILE *open_tty(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (!isatty(stream))
            continue;
        FILE *tty = fopen("/dev/tty", "r+");
        const char *name = ttyname(stream);
        return tty || !name ? tty : fopen(name, "r+");
    }
    return NULL;
}

static void set_up_curses(Screen *screen) {
    const char *no_colour = getenv("NO_COLOR");
    screen->has_colour = !(no_colour && no_colour[0]) && has_colors() && start_color() == OK &&
                         use_default_colors() == OK;
    for (int ink = 0; screen->has_colour && ink < INK_COUNT; ink++)
        init_pair((short)(ink + 1), (short)ink_looks[ink].colour, DEFAULT_COLOUR);
    cbreak();
    noecho();
    nodelay(stdscr, TRUE);
    keypad(stdscr, TRUE);
    set_escdelay(ESCAPE_WAIT_MS);
    typeahead(-1);
    curs_set(0);
}

static void release(Screen *screen) {
    if (screen->curses)
        delscreen(screen->curses);
    sigaction(SIGTSTP, &screen->stop_handler, NULL);
    fclose(screen->tty);
    setlocale(LC_CTYPE, "C");
    sheet_free(&screen->sheet);
    text_free(&screen->farewell);
    free(screen);
}

Screen *screen_open(Error *error) {
    FILE *tty = open_tty();
    if (!tty) {
        error_set(error, "--live needs a terminal, and there is none; leave out --live");
        return NULL;
    }
    Screen *screen = NEW(Screen, 1);
    screen->tty = tty;
    screen->descriptor = fileno(tty);
    tcgetattr(screen->descriptor, &screen->modes);
    setlocale(LC_CTYPE, "");
    screen->sheet.has_unicode = text_equal(nl_langinfo(CODESET), "UTF-8");
    catch_stop(&screen->stop_handler);
    screen->curses = newterm(NULL, tty, tty);
    if (screen->curses && tigetstr("cup")) {
        guard_terminal(screen);
        set_up_curses(screen);
        return screen;
    }
    if (screen->curses)
        endwin();
    const char *kind = getenv("TERM");
    error_set(error, "--live cannot draw on a terminal of TERM='%s'; try TERM=xterm",
              kind ? kind : "");
    release(screen);
    return NULL;
}

void screen_close(Screen *screen) {
    endwin();
    // The signal may come again, and must not cut short a report that goes to a file.
    for (size_t i = 0; screen->has_hung_up && i < COUNT_OF(signals); i++)
        if (signals[i] == SIGHUP)
            screen->handlers[i].sa_handler = SIG_IGN;
    restore_handlers(screen);
    open_screen = NULL;
    release(screen);
}

Area screen_begin(Screen *screen) {
    return sheet_clear(&screen->sheet, getmaxx(stdscr), getmaxy(stdscr));
}

static void show_cell(const Screen *screen, Glyph cell, int x, int y) {
    static const attr_t weights[] = {
        [WEIGHT_BOLD] = A_BOLD, [WEIGHT_DIM] = A_DIM, [WEIGHT_REVERSE] = A_REVERSE};
    const wchar_t character[] = {wcwidth((wchar_t)cell.code) > 0 ? (wchar_t)cell.code : L'?', 0};
    const bool is_coloured = screen->has_colour && ink_looks[cell.ink].colour;
    cchar_t glyph;
    setcchar(&glyph, character, weights[ink_looks[cell.ink].weight],
             (short)(is_coloured ? cell.ink + 1 : 0), NULL);
    mvadd_wch(y, x, &glyph);
}

void screen_show(Screen *screen) {
    const Glyph *cell = screen->sheet.cells;
    for (int y = 0; y < screen->sheet.height; y++)
        for (int x = 0; x < screen->sheet.width; x++, cell++)
            if (cell->code || !screen->sheet.has_unicode)
                show_cell(screen, *cell, x, y);
    refresh();
}

static int translate(int key) {
    static const int presses[][2] = {
        {ERR, PRESS_NONE},  {KEY_LEFT, PRESS_LEFT}, {KEY_RIGHT, PRESS_RIGHT},
        {KEY_UP, PRESS_UP}, {KEY_DOWN, PRESS_DOWN}, {KEY_RESIZE, PRESS_REDRAW},
        {KEY_F(1), '?'},    {KEY_F(10), 'q'},       {CONTROL_L, PRESS_REDRAW},
    };
    if (key == CONTROL_L)
        clearok(curscr, TRUE);
    for (size_t i = 0; i < COUNT_OF(presses); i++)
        if (presses[i][0] == key)
            return presses[i][1];
    return key;
}

int screen_key(Screen *screen, int wait_ms) {
    if (screen->wants_to_stop) {
        stop_until_resumed(screen);
        return PRESS_REDRAW;
    }
    int key = getch();
    struct pollfd input = {.fd = screen->descriptor, .events = POLLIN};
    if (key == ERR && !screen->wants_to_stop) {
        poll(&input, 1, wait_ms);
        key = getch();
    }
    if (input.revents & (POLLHUP | POLLERR | POLLNVAL))
        screen->has_hung_up = true;
    return screen->has_hung_up ? PRESS_HANG_UP : translate(key);
}
