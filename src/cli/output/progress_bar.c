#include "cli/output/progress_bar.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/timestamp.h"

enum {
    BAR_CELLS = 24,
    BAR_LINE_MAX = 80,
    GRACE_SECONDS = 2,
};

/* Minimum interval before each draw, including the first, so that short operations display no
 * progress bar. */
static const double REDRAW_INTERVAL_SECONDS = 0.1;

static const int cancel_signals[] = {SIGINT, SIGTERM, SIGHUP};

static atomic_int received_signal; /* one of cancel_signals, or 0 */
static atomic_bool has_committed;
/* True if the operation has temporary files, which disables the GRACE_SECONDS timeout. */
static atomic_bool needs_cleanup;
static struct {
    bool has_handlers;
    bool on_terminal;
    int drawn_width;       /* terminal columns of the drawn bar; 0 if none is drawn */
    double next_draw_time; /* seconds on the monotonic clock */
    struct sigaction saved_actions[COUNT_OF(cancel_signals)];
} bar;

/* Re-raises `received_signal` with the default action. This terminates an operation that is
 * blocked, for example on stdin, and cannot poll `received_signal`. */
static void handle_alarm(int)
{
    sigaction(received_signal, &(struct sigaction){.sa_handler = SIG_DFL}, nullptr);
    kill(getpid(), received_signal);
}

static void handle_interrupt(int number)
{
    if (atomic_exchange(&received_signal, number) || needs_cleanup)
        return;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle_alarm}, nullptr);
    alarm(GRACE_SECONDS);
}

static void install_signal_handlers(void)
{
    const char *term = getenv("TERM");
    bar.has_handlers = true;
    bar.on_terminal = isatty(STDERR_FILENO) && term && strcmp(term, "dumb") != 0;
    bar.next_draw_time = timestamp_get_monotonic_seconds() + REDRAW_INTERVAL_SECONDS;
    for (size_t i = 0; i < COUNT_OF(cancel_signals); i++) {
        /* A second SIGINT terminates the process immediately. SIGTERM and SIGHUP keep the handler,
         * because they are often sent to both the process and the process group. An inherited
         * SIG_IGN is preserved. */
        int number = cancel_signals[i];
        struct sigaction action = {
            .sa_handler = handle_interrupt,
            .sa_flags = (int)(number == SIGINT ? SA_RESETHAND | SA_RESTART : SA_RESTART)};
        sigaction(number, nullptr, &bar.saved_actions[i]);
        if (bar.saved_actions[i].sa_handler != SIG_IGN && !received_signal)
            sigaction(number, &action, nullptr);
    }
}

static void draw_bar(const char *stage, double fraction)
{
    char cells[BAR_CELLS + 1] = "";
    char line[BAR_LINE_MAX];
    int percent = fraction >= 1 ? 100 : fraction > 0 ? (int)(fraction * 100) : 0;
    memset(cells, '.', BAR_CELLS);
    memset(cells, '#', (size_t)(percent * BAR_CELLS / 100));
    snprintf(line, sizeof line, "%-10.40s [%s] %3d%%", stage, cells, percent);
    struct winsize size = {};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 3 &&
        size.ws_col <= sizeof line)
        line[size.ws_col - 3] = '\0';
    bar.drawn_width = fprintf(stderr, "\r%-*s", bar.drawn_width, line) - 1;
}

bool progress_bar_report_progress(void *, const char *stage, double fraction)
{
    if (!bar.has_handlers)
        install_signal_handlers();
    if (received_signal) {
        alarm(0);
        return false;
    }
    if (bar.on_terminal && timestamp_get_monotonic_seconds() >= bar.next_draw_time) {
        draw_bar(stage, fraction);
        bar.next_draw_time = timestamp_get_monotonic_seconds() + REDRAW_INTERVAL_SECONDS;
    }
    return true;
}

void progress_bar_clear(void)
{
    if (bar.drawn_width > 0)
        /* The 2 extra columns erase the terminal's ^C echo. */
        fprintf(stderr, "\r%*s\r", bar.drawn_width + 2, "");
    for (size_t i = 0; bar.has_handlers && i < COUNT_OF(cancel_signals); i++)
        sigaction(cancel_signals[i], &bar.saved_actions[i], nullptr);
    bar.drawn_width = 0;
    bar.has_handlers = false;
}

void progress_bar_disable_forced_exit(void)
{
    needs_cleanup = true;
    if (!bar.has_handlers)
        install_signal_handlers();
}

int progress_bar_get_signal(void)
{
    return received_signal;
}

void progress_bar_record_commit(void *)
{
    has_committed = true;
}

bool progress_bar_has_committed(void)
{
    return has_committed;
}
