"""Terminal handling: size, locale, colours, mouse, and restoration on every exit path."""

import os
import re
import signal
from pathlib import Path

import harness
import screens


def is_process_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Rendering(screens.Case):
    def test_window_resize_updates_layout(self):
        self.review_sample("payments")
        self.run_tmux("resize-window", "-x", 40, "-y", 10)
        self.wait_for_text("Window too small")
        self.run_tmux("resize-window", "-x", 160, "-y", 50)
        self.wait_for_text("USD_CENTS", "s Sort", "? Help")
        self.run_tmux("resize-window", "-x", 60, "-y", 16)
        self.wait_for_text("USD_CENTS", "? Help", without=["s Sort"])
        self.quit_review()

    def test_tabs_and_dialogs_render_at_minimum_window_size(self):
        self.review_sample("customers", width=60, height=16)
        tabs = "Quarantined Dropped Clean Values Duplicates Decisions Runs Rules Blanked".split()
        for digit, name in enumerate(tabs, 1):
            self.press_keys(str(digit))
            self.wait_for_text(f"[{name}]", "? Help")
        self.press_keys("1", "d")
        self.wait_for_text("Why:", "Esc Cancel")
        self.press_keys("Escape", "?")
        self.wait_for_text("Enter Close")
        self.press_keys("Enter")
        self.quit_review()

    def test_ascii_locale_produces_ascii_output(self):
        self.review_sample("payments", env="LC_ALL=C")
        self.wait_for_text("USD_CENTS -> USD x 0.01", "####")
        self.wait_for_screen(str.isascii, "only ASCII characters")
        self.quit_review()

    def test_no_color_disables_colors(self):
        colour = re.compile(r"\x1b\[(\d+;)*[34][0-8][;m]")
        self.review_sample("payments", env="NO_COLOR=1")
        self.wait_for_text("releases")
        self.wait_for_screen(
            lambda screen: re.search(r"[;\[]7m", screen) and not colour.search(screen),
            "reverse video and no colour",
            "-e",
        )
        self.quit_review()
        self.open_review()
        self.wait_for_screen(colour.search, "colour", "-e")
        self.quit_review()

    def test_control_sequences_are_displayed_not_executed(self):
        rows = "id,amount\n1,東京都\n2,e\u0301e\u0301e\u0301\n3,\x1b[2J\x07x\n4,a\u202eb\n"
        self.review_rows({}, rows + "5," + "長" * 300 + "\n")
        self.press_keys("v")
        self.wait_for_text("run 1", "1,東京都", "3,␛[2J␇x", "4,a<U+202E>b", "長…", "? Help")
        self.wait_for_screen(lambda screen: len(screen.splitlines()) == 24, "24 lines")
        self.quit_review()

    def test_large_amount_is_not_truncated(self):
        rules = {"columns": [{"name": "id"}, {"name": "amount", "type": "money", "max": "1"}]}
        rows = f"id,amount\n{'x' * 90},123456789012345678.90\n"
        self.review_rows(rules, rows, width=60, height=16)
        self.wait_for_text("1 123,456,789,012,345,678.90")
        self.press_keys("Enter")
        self.wait_for_text("123456789012345678.90")
        self.quit_review()

    def test_mouse_selects_tabs_rows_and_keys(self):
        self.review_sample("payments")
        self.check_mouse_input()
        self.open_review(env="TERM=xterm-256color")
        self.check_mouse_input()

    def check_mouse_input(self):
        self.click_text("Decisions")
        self.wait_for_text("[Decisions]")
        self.click_text("Quarantined")
        self.click_text("placeholder date")
        self.wait_for_text("w Waive")
        self.click_text("placeholder date")
        self.wait_for_text("Enter Details")
        self.click_text("Esc Back")
        self.click_text("q Quit")
        self.wait_for_text("exit=0")


class ExitPaths(screens.Case):
    def setUp(self):
        super().setUp()
        self.copy_samples()
        self.run_clean("sample-data/payments.csv", rules="rules/payments.json")
        self.start_shell()

    def start_review_script(self, before=""):
        """Start the review from a script that records the terminal modes before readline resets
        them.
        """
        self.write_file("run", f'{before}echo $$ >pid; exec "$1" review\n')
        job = 'stty -g >before; sh run "$1"; echo exit=$?; stty -g >after; echo looked\n'
        self.write_file("job", job)
        self.run_in_shell(f"clear; sh job {harness.PROGRAM}")
        self.wait_for_text("? Help")
        self.assertEqual(self.get_terminal_modes(), "1 0 1 1")
        return int(self.read_file("pid"))

    def get_terminal_modes(self):
        flags = "#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{keypad_cursor_flag}"
        return self.run_tmux("display-message", "-p", flags).strip()

    def assert_terminal_restored(self, code):
        self.wait_for_text(f"exit={code}", "looked")
        self.assertEqual(self.get_terminal_modes(), "0 1 0 0")
        self.assertEqual(self.read_file("after"), self.read_file("before"))

    def test_quit_restores_terminal(self):
        for key in ("q", "C-c"):
            self.start_review_script()
            self.press_keys(key)
            self.assert_terminal_restored(0)

    def test_signals_restore_terminal(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGABRT):
            with self.subTest(signal=number):
                os.kill(self.start_review_script("ulimit -c 0; "), number)
                self.assert_terminal_restored(128 + number)

    def test_suspend_and_resume_restore_terminal(self):
        self.run_in_shell(harness.PROGRAM + " review")
        self.wait_for_text("? Help")
        self.press_keys("C-z")
        self.wait_for_text("Stopped")
        self.assertEqual(self.get_terminal_modes(), "0 1 0 0")
        self.run_in_shell("fg; echo exit=$?")
        self.wait_for_text("? Help")
        self.press_keys("Down", "Enter")
        self.wait_for_text("Esc Back")
        self.assertEqual(self.get_terminal_modes(), "1 0 1 1")
        self.quit_review()

    def test_review_exits_on_hangup_without_sighup(self):
        pid = self.start_review_script("trap '' HUP; ")
        self.press_keys("a", "d")
        self.wait_for_text("Why:")
        self.stop_server()
        self.wait_until(lambda: not is_process_running(pid), "the review outlived its terminal")
        self.assertIn("USD_CENTS", self.run_rowcall("log"))

    def test_missing_terminal_prints_equivalent_commands(self):
        self.run_rowcall("review", expected_exit_code=64)
        self.assert_stderr_contains(
            "needs a terminal", "rowcall groups", "rowcall decide", "rowcall replay"
        )
        self.run_in_shell(f"TERM=dumb {harness.PROGRAM} review; echo exit=$?")
        self.wait_for_text("needs a terminal", "exit=64")
