#include "ui/term/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <openssl/evp.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/file.h"
#include "base/unicode.h"
#include "ui/term/keys.h"
#include "ui/term/text.h"
#include "ui/term/theme.h"

enum {
    ESCAPE_DELAY_MS = 25,
    DELETE_CHARACTER = 127,
    KEY_PASTE_START = KEY_MAX + 1000, /* above the ncurses extended key codes */
    PASTE_TIMEOUT_MS = 500,
    CLIPBOARD_BYTES_MAX = 1 << 16,
};

/* xterm's bracketed paste mode: the terminal sends pasted text between two markers. */
#define PASTE_MODE_ON "\033[?2004h"
#define PASTE_MODE_OFF "\033[?2004l"
#define PASTE_START "\033[200~"
#define PASTE_END "\033[201~"

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS,
                                    SIGFPE, SIGILL, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

static struct {
    SCREEN *screen;
    atomic_bool active;
    bool disconnected;
    int wake_pipe[2];
    struct termios saved_modes;
    /* The escape sequences that endwin would write, for contexts in which endwin is unsafe. */
    struct buf restore_sequence;
    sigset_t signal_mask;
    struct sigaction saved_handlers[COUNT_OF(fatal_signals)];
    struct sigaction continue_handler;
    struct arena pasted_texts; /* owns the `text` of every EVENT_PASTE */
} terminal;

/* Sets bracketed paste mode to `enabled`. Async-signal-safe. Write errors are ignored, because the
 * next read reports a disconnected terminal as EVENT_HANGUP. */
static void set_paste_mode(bool enabled)
{
    ssize_t written =
        write(STDOUT_FILENO, enabled ? PASTE_MODE_ON : PASTE_MODE_OFF, sizeof PASTE_MODE_ON - 1);
    (void)written;
}

/* Re-enables paste mode on SIGCONT, because the shell disables paste mode while the process is
 * stopped. */
static void handle_continue_signal(int)
{
    int saved_errno = errno;
    if (terminal.active)
        set_paste_mode(true);
    errno = saved_errno;
}

bool terminal_is_available(void)
{
    int status;
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
        setupterm(nullptr, STDOUT_FILENO, &status) != OK)
        return false;
    bool capable = cursor_address != nullptr;
    del_curterm(cur_term);
    return capable;
}

void terminal_restore_on_exit(void)
{
    if (!atomic_exchange(&terminal.active, false))
        return;
    if (write(STDOUT_FILENO, terminal.restore_sequence.ptr, terminal.restore_sequence.len) >= 0)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &terminal.saved_modes);
}

/* Restores the terminal and re-raises `signal_number`. The workspace is crash-safe, and needs no
 * cleanup. */
static void handle_fatal_signal(int signal_number)
{
    terminal_restore_on_exit();
    (void)raise(signal_number);
}

static void install_signal_handlers(void)
{
    struct sigaction action = {.sa_handler = handle_fatal_signal, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        sigaction(fatal_signals[i], nullptr, &terminal.saved_handlers[i]);
        if (terminal.saved_handlers[i].sa_handler != SIG_IGN)
            sigaction(fatal_signals[i], &action, nullptr);
    }
    sigaction(SIGCONT,
              &(struct sigaction){.sa_handler = handle_continue_signal, .sa_flags = SA_RESTART},
              &terminal.continue_handler);
    /* SIGWINCH is unblocked only inside ppoll, so a resize just before the call is not missed. */
    sigset_t resize;
    sigemptyset(&resize);
    sigaddset(&resize, SIGWINCH);
    pthread_sigmask(SIG_BLOCK, &resize, &terminal.signal_mask);
}

static void restore_signal_handlers(void)
{
    pthread_sigmask(SIG_SETMASK, &terminal.signal_mask, nullptr);
    sigaction(SIGCONT, &terminal.continue_handler, nullptr);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &terminal.saved_handlers[i], nullptr);
}

static int append_restore_byte(int byte)
{
    buf_add_char(&terminal.restore_sequence, (char)byte);
    return byte;
}

static void build_restore_sequence(void)
{
    const char *const sequences[] = {exit_attribute_mode, cursor_normal, keypad_local,
                                     exit_ca_mode};
    buf_add_cstr(&terminal.restore_sequence, PASTE_MODE_OFF);
    if (has_mouse())
        buf_add_cstr(&terminal.restore_sequence, "\033[?1006;1000l");
    for (size_t i = 0; i < COUNT_OF(sequences); i++)
        if (sequences[i])
            tputs(sequences[i], 1, append_restore_byte);
}

static void set_terminal_modes(void)
{
    raw();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, nullptr);
    mouseinterval(0);
    define_key(PASTE_START, KEY_PASTE_START);
    set_paste_mode(true);
    theme_init();
}

/* Sets LC_CTYPE from the environment, and restricts output to ASCII unless the locale is UTF-8.
 * Replaces the C locale with C.UTF-8, so that non-ASCII keyboard input can be decoded. */
static void select_locale(void)
{
    const char *locale = setlocale(LC_CTYPE, "");
    text_set_ascii_only(!locale || strcmp(nl_langinfo(CODESET), "UTF-8") != 0);
    if (!locale || strcmp(locale, "C") == 0)
        (void)setlocale(LC_CTYPE, "C.UTF-8");
}

bool terminal_start(struct error *error)
{
    select_locale();
    if (tcgetattr(STDIN_FILENO, &terminal.saved_modes) ||
        pipe2(terminal.wake_pipe, O_CLOEXEC | O_NONBLOCK))
        return error_errno(error, "Cannot use the terminal");
    install_signal_handlers();
    terminal.screen = newterm(nullptr, stdout, stdin);
    if (!terminal.screen) {
        terminal_stop();
        return error_set(error, STATUS_FAILED, "Cannot draw on this terminal. Check TERM.");
    }
    /* Until the first endwin, ncurses flushes its output after each cursor movement, which makes
     * the terminal show partly drawn frames. */
    endwin();
    refresh();
    set_terminal_modes();
    build_restore_sequence();
    terminal.active = true;
    return true;
}

void terminal_stop(void)
{
    if (terminal.screen) {
        endwin();
        terminal.active = false;
        set_paste_mode(false);
        delscreen(terminal.screen);
        terminal.screen = nullptr;
    }
    restore_signal_handlers();
    buf_free(&terminal.restore_sequence);
    arena_free(&terminal.pasted_texts);
    close(terminal.wake_pipe[0]);
    close(terminal.wake_pipe[1]);
    (void)setlocale(LC_CTYPE, "C");
}

void terminal_interrupt_read(void)
{
    /* A failed write means that the pipe is full, so a wakeup is already pending. */
    ssize_t written = write(terminal.wake_pipe[1], "", 1);
    (void)written;
}

bool terminal_copy_text(struct str text, struct error *error)
{
    if (text.len > CLIPBOARD_BYTES_MAX)
        return error_set(error, STATUS_USAGE,
                         "This cell is too long for the clipboard. S saves the list.");
    struct buf sequence = {};
    buf_add_cstr(&sequence, "\033]52;c;");
    unsigned char *encoded = (unsigned char *)buf_reserve(&sequence, (text.len / 3 + 2) * 4);
    sequence.len +=
        (size_t)EVP_EncodeBlock(encoded, (const unsigned char *)text.ptr, (int)text.len);
    buf_add_char(&sequence, '\a');
    bool ok = file_write(STDOUT_FILENO, "the terminal", buf_get_str(&sequence), error);
    buf_free(&sequence);
    return ok;
}

static struct event make_key_event(int key)
{
    return (struct event){.kind = EVENT_KEY, .key = key};
}

/* Returns the first button press or wheel event in the mouse queue, or EVENT_WAKE. For one
 * KEY_MOUSE, the queue may contain a release event followed by the matching press event. */
static struct event read_mouse_event(void)
{
    for (MEVENT mouse; getmouse(&mouse) == OK;) {
        if (mouse.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
            return make_key_event(FUNCTION_KEY(mouse.bstate & BUTTON4_PRESSED ? KEY_UP : KEY_DOWN));
        if (mouse.bstate & BUTTON1_PRESSED)
            return (struct event){.kind = EVENT_CLICK, .y = mouse.y, .x = mouse.x};
    }
    return (struct event){.kind = EVENT_WAKE};
}

/* Waits up to `timeout_ms` and returns true if input is available. Sets `terminal.disconnected`
 * if stdin is readable but has no bytes, which indicates a hangup. */
static bool wait_for_input(int timeout_ms)
{
    struct pollfd poll_fds[] = {{STDIN_FILENO, POLLIN, 0}, {terminal.wake_pipe[0], POLLIN, 0}};
    struct timespec limit = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
    if (ppoll(poll_fds, COUNT_OF(poll_fds), timeout_ms < 0 ? nullptr : &limit,
              &terminal.signal_mask) <= 0)
        return false;
    for (char wake_bytes[64];
         poll_fds[1].revents && read(terminal.wake_pipe[0], wake_bytes, sizeof wake_bytes) > 0;)
        continue;
    int available_bytes = 0;
    if (poll_fds[0].revents &&
        (ioctl(STDIN_FILENO, FIONREAD, &available_bytes) || !available_bytes))
        terminal.disconnected = true;
    return available_bytes > 0;
}

/* Returns `raw` with LF line ends, without a final line end, and without control characters other
 * than tab and LF. */
static struct str normalize_pasted_text(struct str raw)
{
    struct buf text = {};
    for (size_t i = 0; i < raw.len; i++) {
        unsigned char byte = (unsigned char)raw.ptr[i];
        if (byte == '\r' && (i + 1 == raw.len || raw.ptr[i + 1] != '\n'))
            buf_add_char(&text, '\n');
        else if (byte == '\t' || byte == '\n' || (byte >= ' ' && byte != DELETE_CHARACTER))
            buf_add_char(&text, (char)byte);
    }
    while (text.len && text.ptr[text.len - 1] == '\n')
        text.len--;
    struct str result = arena_copy_str(&terminal.pasted_texts, buf_get_str(&text));
    buf_free(&text);
    return result;
}

/* Reads the input between PASTE_START and PASTE_END. A timeout does not end the paste, since the
 * remainder would be read as keys. Ctrl-C after a timeout cancels the paste, in case PASTE_END is
 * lost. */
static struct event read_paste(void)
{
    struct buf raw = {};
    bool timed_out = false;
    bool cancelled = false;
    timeout(PASTE_TIMEOUT_MS);
    while (!cancelled && !terminal.disconnected &&
           !str_ends_with(buf_get_str(&raw), STR(PASTE_END))) {
        wint_t character;
        int result = get_wch(&character);
        cancelled = timed_out && result == OK && character == CONTROL_KEY('C');
        timed_out = result == ERR;
        if (result == OK)
            unicode_add_character(&raw, (int32_t)character);
        else if (timed_out)
            wait_for_input(0);
    }
    struct event event = {.kind = EVENT_WAKE};
    if (!cancelled && !terminal.disconnected) {
        raw.len -= sizeof PASTE_END - 1;
        event =
            (struct event){.kind = EVENT_PASTE, .text = normalize_pasted_text(buf_get_str(&raw))};
    }
    buf_free(&raw);
    return event;
}

static struct event translate_key(int key)
{
    switch (key) {
    case FUNCTION_KEY(KEY_MOUSE):
        return read_mouse_event();
    case FUNCTION_KEY(KEY_PASTE_START):
        return read_paste();
    case FUNCTION_KEY(KEY_RESIZE):
        return (struct event){.kind = EVENT_WAKE};
    case FUNCTION_KEY(KEY_SUSPEND):
    case CONTROL_KEY('Z'):
        /* The SIGTSTP handler of ncurses restores the terminal, and reinitializes it on resume. */
        set_paste_mode(false);
        kill(0, SIGTSTP);
        set_paste_mode(true);
        return (struct event){.kind = EVENT_WAKE};
    case CONTROL_KEY('L'):
        clearok(curscr, TRUE);
        return (struct event){.kind = EVENT_WAKE};
    case FUNCTION_KEY(KEY_ENTER):
    case '\n':
        return make_key_event('\r');
    case CONTROL_KEY('H'):
    case DELETE_CHARACTER:
        return make_key_event(FUNCTION_KEY(KEY_BACKSPACE));
    default:
        return make_key_event(key);
    }
}

static bool try_read_event(int timeout_ms, struct event *event)
{
    wint_t key;
    timeout(timeout_ms);
    int result = get_wch(&key);
    if (result != ERR)
        *event = translate_key(result == KEY_CODE_YES ? FUNCTION_KEY((int)key) : (int)key);
    return result != ERR;
}

struct event terminal_read_event(int timeout_ms)
{
    struct event event = {.kind = EVENT_WAKE};
    if (terminal.disconnected)
        napms(ESCAPE_DELAY_MS); /* avoids a busy loop in a caller that waits for a task */
    else if (!try_read_event(0, &event))
        try_read_event(wait_for_input(timeout_ms) ? ESCAPE_DELAY_MS : 0, &event);
    return terminal.disconnected ? (struct event){.kind = EVENT_HANGUP} : event;
}

/* Reads and discards pending input. A flush could remove PASTE_START alone, and the remaining
 * pasted text would then be read as keys. */
void terminal_discard_input(void)
{
    wint_t key;
    timeout(0);
    for (int result; (result = get_wch(&key)) != ERR;) {
        if (result == KEY_CODE_YES && key == KEY_PASTE_START) {
            read_paste();
            timeout(0);
        }
    }
}
