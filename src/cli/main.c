/* main.c - sets up descriptors and signals, runs one command and returns its exit code. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/digest.h"
#include "cli/options.h"
#include "cli/output/help.h"
#include "cli/output/print.h"
#include "cli/output/progress_bar.h"
#include "ui/review.h"

/* Returns the exit code for a failure: STATUS_ATTENTION if the process has committed a change,
 * otherwise STATUS_FAILED, which means that no run was published. */
static enum status get_failure_status(void)
{
    return progress_bar_has_committed() ? STATUS_ATTENTION : STATUS_FAILED;
}

[[noreturn]] static void handle_allocation_failure(void)
{
    review_restore_terminal();
    fputs("rowcall: Out of memory. Close other programs or raise the limit, then try again.\n",
          stderr);
    _exit((int)get_failure_status());
}

/* Opens /dev/null on each closed standard descriptor. Otherwise the next opened file could get the
 * descriptor of stdout and receive the output. */
static bool reserve_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            return false;
    return true;
}

static void ignore_signal(int)
{
}

/* Makes a closed pipe or a file size limit fail the write instead of terminating the process.
 * Unlike SIG_IGN, a handler is not inherited by the commands that attest runs. */
static void ignore_write_signals(void)
{
    struct sigaction action = {.sa_handler = ignore_signal, .sa_flags = SA_RESTART};
    sigaction(SIGPIPE, &action, nullptr);
    sigaction(SIGXFSZ, &action, nullptr);
}

static enum status dispatch_command(const struct command *command,
                                    const struct invocation *invocation, struct error *error)
{
    if (invocation->options[OPTION_VERSION])
        print_result(STR("rowcall " PACKAGE_VERSION "\n"));
    else if (invocation->options[OPTION_HELP])
        help_print(command);
    else
        return digest_check_availability(error) ? command->run(invocation, error) : error->status;
    return STATUS_OK;
}

static enum status run_command_line(size_t count, const char *const *arguments, struct error *error)
{
    if (!count) {
        help_print(&command_start);
        return STATUS_USAGE;
    }
    struct invocation invocation = {};
    struct error parse_error;
    const struct command *command = options_parse(count, arguments, &invocation, &parse_error);
    if (!command)
        *error = parse_error;
    enum status status = command ? dispatch_command(command, &invocation, error) : error->status;
    options_free(&invocation);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 1 || !reserve_standard_descriptors())
        return STATUS_FAILED;
    mem_set_exhaustion_handler(handle_allocation_failure);
    ignore_write_signals();
    json_init();
    digest_init_library();
    struct error error = {};
    enum status status = run_command_line((size_t)argc - 1, (const char *const *)argv + 1, &error);
    if (status != STATUS_OK && error.message[0])
        print_message("rowcall: %s", error.message);
    /* Re-raise the cancellation signal: a shell aborts a loop or script only if the command was
     * terminated by a signal. */
    progress_bar_clear();
    if (status == STATUS_FAILED && progress_bar_get_signal())
        raise(progress_bar_get_signal());
    if (!print_flush_output(&error)) {
        print_message("rowcall: The command ran, but %s", error.message);
        /* Preserve STATUS_REFUSED, the exit code of a held run or unreadable input. */
        if (status != STATUS_REFUSED)
            status = STATUS_FAILED;
    }
    return (int)(status == STATUS_FAILED ? get_failure_status() : status);
}
