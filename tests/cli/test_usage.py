"""The command line: options, help, the man page, shell completion and output errors."""

import os
import re
import shlex
import signal
import subprocess

import harness


class Options(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", "id,amount\n1,5.00\n2,x\n")

    def test_options_are_accepted_in_any_position_and_form(self):
        for arguments in (
            "clean in.csv -r feed.json",
            "clean --rules=feed.json in.csv",
            "--rules feed.json clean in.csv",
            "clean -r feed.json -- in.csv",
        ):
            with self.subTest(arguments):
                self.assertIn('"published"', self.run_rowcall("--json", *arguments.split()))

    def test_negative_amount_is_parsed_as_operand(self):
        self.run_clean()
        self.run_rowcall("decide", "fix", "3", "amount", "-12.50", "--note", "-a refund")
        self.assertEqual(
            self.read_run_rows(self.run_json("replay"), "released.csv"), [["2", "-12.50"]]
        )

    def test_empty_string_is_parsed_as_operand(self):
        self.run_clean()
        self.run_rowcall("decide", "map", "amount", "x", "")
        self.assertEqual(self.read_run_rows(self.run_json("replay"), "released.csv"), [["2", ""]])

    def test_file_name_with_leading_hyphen_is_accepted(self):
        self.write_file("--strict", "id,amount\n1,x\n")
        self.assertEqual(
            self.run_json("clean", "-r", "feed.json", "--", "--strict")["rows"]["in"], 1
        )

    def test_usage_errors_are_reported(self):
        for arguments, hint in {
            "claen in.csv": 'Did you mean "clean"?',
            "help reveiw": 'Did you mean "review"?',
            "frobnicate": "rowcall --help",
            "replay --dryrun": "Did you mean --dry-run?",
            "replay -all": "Did you mean --all?",
            "--verison": "Did you mean --version?",
            "status --factor 2": "rowcall status --help",
            "clean in.csv -r": "-r RULES",
            "clean in.csv -r --json": "-r RULES",
            "clean in.csv -r a -r b": "twice",
            "status --json=yes": "takes no value",
            "log today": '"today" is one word too many',
            "clean": 'Try "rowcall clean ',
            "groups --run 0": "rowcall log",
            "groups --run 99999999999999999999": "rowcall log",
        }.items():
            with self.subTest(arguments):
                self.assertEqual(self.run_rowcall(*arguments.split(), expected_exit_code=64), "")
                self.assert_stderr_contains(hint)

    def test_control_characters_are_escaped(self):
        self.run_rowcall("\x1b[2J\u202e", expected_exit_code=64)
        self.assert_stderr_contains("␛[2J<U+202E>")

    def test_json_escapes_terminal_control_characters(self):
        value = "é\x7f\x9b2J"
        self.write_file("in.csv", [["id", "amount"], ["1", value]])
        self.run_clean()
        self.assertIn('"é\\u007f\\u009b2J"', self.run_rowcall("groups", "--json"))
        self.assertEqual([group["value"] for group in self.run_json("groups")], [value])


class Help(harness.Case):
    def list_commands(self):
        listing = self.run_rowcall("--help").partition("Options:")[2]
        names = re.findall(r"^  ([a-z]+)  ", listing, re.M)
        self.assertLessEqual({"init", "clean", "review", "decide", "prune"}, set(names))
        return names

    def test_version_is_printed(self):
        self.assertRegex(self.run_rowcall("--version"), r"^rowcall \d+\.\d+\.\d+(-dev)?\n$")

    def test_empty_argument_list_prints_overview(self):
        self.assertEqual(self.run_rowcall(expected_exit_code=64), self.run_rowcall("help"))

    def test_help_starts_with_examples_and_does_not_exceed_terminal_width(self):
        for name in self.list_commands():
            with self.subTest(name):
                text = self.run_rowcall(name, "--help")
                self.assertEqual(text, self.run_rowcall("help", name))
                self.assertRegex(text, rf"^rowcall {name}: .*\n\nExamples:\n  .*rowcall {name}")
                self.assertEqual([line for line in text.splitlines() if len(line) > 80], [])

    def test_help_lists_all_referenced_options(self):
        for name in self.list_commands():
            with self.subTest(name):
                text = self.run_rowcall(name, "--help")
                synopses = " ".join(re.findall(rf"^  rowcall {name} .*?(?= -- |$)", text, re.M))
                used = set(re.findall(r"--[a-z-]+", synopses))
                self.assertLessEqual(used, set(text.partition("Options:")[2].split()))

    def test_man_page_is_valid_and_complete(self):
        manual = self.run_rowcall("help", "--man")
        for name in self.list_commands():
            self.assertIn(f"\n.SS {name}\n", manual)
        self.write_file("rowcall.1", manual)
        lint = ["mandoc", "-T", "lint", "-W", "warning", self.directory / "rowcall.1"]
        output = subprocess.run(lint, capture_output=True, text=True, check=False).stdout
        self.assertEqual([line for line in output.splitlines() if "date" not in line], [])

    def get_bash_completions(self, line):
        arguments = line.split(" ")
        script = (
            self.run_rowcall("completion", "bash")
            + f"COMP_WORDS=({shlex.join(arguments)}) COMP_CWORD={len(arguments) - 1}\n"
            + '_rowcall; echo "${COMPREPLY[@]}"'
        )
        return subprocess.check_output(
            ["bash", "-c", script], cwd=self.directory, text=True
        ).split()

    def test_bash_completes_commands_files_verbs_and_options(self):
        self.write_file("report.csv", "")
        self.assertCountEqual(
            self.get_bash_completions("rowcall re"),
            ["recover", "reject", "reopen", "replay", "report.csv", "review"],
        )
        self.assertEqual(self.get_bash_completions("rowcall decide ma"), ["map"])
        self.assertEqual(self.get_bash_completions("rowcall replay --d"), ["--dry-run"])
        self.assertEqual(self.get_bash_completions("rowcall clean rep"), [])

    def test_zsh_completes_command_specific_options(self):
        script = (
            "compdef() { }; _arguments() { print -l -- $@ }\n"
            + self.run_rowcall("completion", "zsh")
            + "words=(rowcall replay --) CURRENT=3; _rowcall"
        )
        completions = subprocess.check_output(["zsh", "-f", "-c", script], text=True)
        self.assertIn("\n--dry-run[", completions)
        self.assertNotIn("--factor", completions)


class Output(harness.Case):
    def start_process(self, *args, **streams):
        return subprocess.Popen(
            [harness.PROGRAM, *args], cwd=self.directory, stderr=subprocess.PIPE, **streams
        )

    def test_broken_pipe_reports_no_error(self):
        read_fd, write_fd = os.pipe()
        os.close(read_fd)
        process = self.start_process("--help", stdout=write_fd)
        os.close(write_fd)
        self.assertEqual((process.communicate()[1], process.returncode), (b"", 0))

    def test_full_disk_reports_error(self):
        with open("/dev/full", "wb") as full_device:
            process = self.start_process("--help", stdout=full_device)
        self.assertIn(b"Free some space", process.communicate()[1])
        self.assertEqual(process.returncode, 1)

    def test_closed_stdout_does_not_redirect_output_to_file(self):
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", "id,amount\n1,5.00\n")
        process = self.start_process("clean", "in.csv", "-r", "feed.json", "--json",
                                     preexec_fn=lambda: os.close(1))
        self.assertIn(b"cannot write the output", process.communicate()[1])
        self.run_rowcall("verify", expected_exit_code=(0, 3))

    def test_sigint_terminates_run_blocked_on_input(self):
        self.write_file("feed.json", harness.BASE_RULES)
        with self.start_process(
            "clean", "-", "-r", "feed.json", stdin=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            # This exceeds the pipe capacity, so the pass has started when the write returns.
            process.stdin.write(b"id,amount\n" + b"1,5.00\n" * 1_000_000)
            process.stdin.flush()
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(timeout=120), -signal.SIGINT)
        self.assertEqual(list(self.directory.rglob("clean.csv")), [])
