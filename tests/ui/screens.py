"""Base class of the UI tests: each test runs rowcall in a shell on its own tmux server."""

import os
import re
import shlex
import subprocess
import time

import harness

# The maximum wait for an expected screen. A shorter one shows a failure sooner.
TIMEOUT_SECONDS = int(os.environ.get("ROWCALL_SCREEN_TIMEOUT", 120))
PROMPT = "shell>"


def collapse_whitespace(text):
    return "\n".join(" ".join(line.split()) for line in text.splitlines())


class Case(harness.Case):
    """`keystroke_count` is the number of keys sent since the review was opened."""

    def setUp(self):
        super().setUp()
        self.keystroke_count = 0
        self.started = False

    def run_tmux(self, *args):
        env = {name: value for name, value in self.env.items() if name not in ("TMUX", "NO_COLOR")}
        command = ["tmux", "-u", "-S", "tmux.socket", "-f", "/dev/null", *map(str, args)]
        result = subprocess.run(
            command,
            cwd=self.directory,
            env=env | {"LC_ALL": "C.UTF-8"},
            capture_output=True,
            check=True,
        )
        return result.stdout.decode()

    def start_shell(self, width=80, height=24):
        shell = f"PS1={shlex.quote(PROMPT + ' ')} HISTFILE= exec bash --norc --noprofile"
        self.run_tmux("new-session", "-d", "-x", width, "-y", height, "-c", self.directory, shell)
        self.addCleanup(self.stop_server)
        self.started = True
        self.wait_for_text(PROMPT)

    def stop_server(self):
        if self.started:
            self.run_tmux("kill-server")
        self.started = False

    def run_in_shell(self, command):
        self.run_tmux("send-keys", "-l", command, ";", "send-keys", "Enter")

    def open_review(self, *args, env="", **size):
        """Start `rowcall review` with `args`, prefixed by the variable assignments in `env`."""
        if not self.started:
            self.start_shell(**size)
        self.run_in_shell(
            f"clear; {env} {shlex.join([harness.PROGRAM, 'review', *args])}; echo exit=$?"
        )
        self.wait_for_text("? Help")
        self.keystroke_count = 0

    def review_sample(self, name, **kwargs):
        self.copy_samples()
        self.run_clean(f"sample-data/{name}.csv", rules=f"rules/{name}.json")
        self.open_review(**kwargs)

    def review_rows(self, rules, text, expected_exit_code=0, **kwargs):
        self.write_file("feed.json", harness.BASE_RULES | rules)
        self.write_file("in.csv", text)
        self.run_clean(expected_exit_code=expected_exit_code)
        self.open_review(**kwargs)

    def press_keys(self, *keys):
        """Send `keys` (tmux key names) in one batch, without waiting for a redraw."""
        self.keystroke_count += len(keys)
        self.run_tmux("send-keys", *keys)

    def type_text(self, text):
        self.keystroke_count += len(text)
        self.run_tmux("send-keys", "-l", "--", text)

    def click_text(self, text):
        """Send a mouse click to `text` on the last screen line that contains it."""
        captures = [None]

        def is_stable(screen):
            captures.append(screen)
            return text in screen and screen == captures[-2]

        self.wait_for_screen(is_stable, repr(text))
        lines = captures[-1].splitlines()
        y = max(y for y, line in enumerate(lines) if text in line)
        x, y = lines[y].index(text) + 1, y + 1
        if self.run_tmux("display-message", "-p", "#{mouse_sgr_flag}").strip() == "1":
            self.type_text(f"\x1b[<0;{x};{y}M\x1b[<0;{x};{y}m")
        else:
            self.type_text("".join(f"\x1b[M{button}{32 + x:c}{32 + y:c}" for button in " #"))

    def capture_screen(self, *flags):
        return self.run_tmux("capture-pane", "-p", *flags)

    def wait_until(self, is_satisfied, failure_message):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not is_satisfied():
            if time.monotonic() > deadline:
                self.fail(f"{failure_message}:\n{self.capture_screen() if self.started else None}")

    def wait_for_screen(self, is_expected, description, *flags):
        """Wait until `is_expected` accepts a capture of the screen, made with tmux's `flags`.

        A capture can contain a partly drawn frame, so every assertion about the screen belongs in
        `is_expected`.
        """

        def is_satisfied():
            screen = self.capture_screen(*flags)
            self.assertNotRegex(screen, "Sanitizer|runtime error:")
            return is_expected(screen)

        self.wait_until(is_satisfied, f"no screen with {description}")

    def wait_for_text(self, *texts, without=()):
        """Wait until the screen contains all `texts` and none of `without`.

        Each of `texts` is a string or a compiled pattern. Runs of whitespace compare equal.
        """
        patterns = [
            text if isinstance(text, re.Pattern) else re.escape(collapse_whitespace(text))
            for text in texts
        ]

        def is_expected(screen):
            lines = collapse_whitespace(screen)
            return all(re.search(pattern, lines) for pattern in patterns) and not any(
                text in lines for text in without
            )

        self.wait_for_screen(is_expected, f"{texts} and without {without}")

    def wait_for_text_count(self, text, expected_count):
        self.wait_for_screen(
            lambda screen: screen.count(text) == expected_count, f"{expected_count} of {text!r}"
        )

    def wait_for_text_order(self, *texts):
        """Wait until the first occurrences of `texts` on the screen are in the given order."""

        def is_expected(screen):
            offsets = [collapse_whitespace(screen).find(text) for text in texts]
            return -1 not in offsets and offsets == sorted(offsets)

        self.wait_for_screen(is_expected, f"{texts} in this order")

    def quit_review(self):
        """Quit the review and expect exit code 0, which under a sanitizer also checks for leaks."""
        self.press_keys("q")
        self.wait_for_text("exit=0")

    def replay_and_quit(self):
        """Replay from the review, quit it, and return the text of the new clean.csv."""
        self.press_keys("r", "Enter")
        self.wait_for_text("Replayed")
        self.press_keys("Enter")
        self.quit_review()
        return next(self.directory.glob("*.rowcall/latest/clean.csv")).read_text("utf-8")
