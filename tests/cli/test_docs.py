"""Run the ```console blocks of the README and docs/, and check the links in those pages.

A page's blocks run in order, in one shell, in a directory with sample-data/ and rules/. A line that
starts with "$ " is a command. The lines after a command must appear in its output, in order,
ignoring spacing; "..." matches any text. A command without expected output must exit with 0.
"""

import os
import re
import subprocess

import harness

PAGES = sorted([*harness.PROJECT_ROOT.glob("README.md"), *harness.PROJECT_ROOT.glob("docs/*.md")])
END = "\x1e"


def parse_examples(page):
    """Parse `page` into commands, each with its expected output lines."""
    found = []
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("$ "):
                found.append((line[2:], []))
            elif line.strip():
                found[-1][1].append(line)
    return found


def build_line_pattern(line):
    return ".*?".join(re.escape(" ".join(part.split())) for part in line.split("..."))


class Examples(harness.Case):
    def run_in_one_shell(self, commands):
        """Run `commands` in one shell, and return the output and exit code of each."""
        self.copy_samples()
        (self.directory / "rowcall").symlink_to(harness.PROGRAM)
        script = "".join(f'{command}\necho "{END}$?{END}"\n' for command in commands)
        result = subprocess.run(
            ["bash", "-c", script],
            cwd=self.directory,
            env=self.env | {"PATH": f"{self.directory}:{os.environ['PATH']}"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=600,
            check=False,
        )
        parts = result.stdout.decode(errors="replace").split(END)
        self.assertEqual(len(parts), 2 * len(commands) + 1, parts[-1])
        return zip(parts[::2], map(int, parts[1::2]))

    def check_case(self, page):
        commands, shown = zip(*parse_examples(page))
        for command, lines, (output, code) in zip(commands, shown, self.run_in_one_shell(commands)):
            output_lines = f"$ {command}\n{output}"
            self.assertIn(code, (0, 1, 2, 3, 64) if lines else (0,), output_lines)
            self.assertNotRegex(output, "Sanitizer|runtime error:")
            remainder = "\n".join(" ".join(line.split()) for line in output.splitlines())
            for line in lines:
                match = re.search(build_line_pattern(line), remainder)
                self.assertTrue(match, f"no line like\n{line}\nin\n{output_lines}")
                remainder = remainder[match.end():]


class Links(harness.Case):
    def test_link_targets_exist(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
            for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", prose):
                with self.subTest(page=page.name):
                    self.assertTrue((page.parent / target).exists(), target)


class Limits(harness.Case):
    def test_documented_limits_match_constants(self):
        code = "".join(
            path.read_text("utf-8") for path in harness.PROJECT_ROOT.glob("src/**/*.[ch]")
        )
        page = (harness.PROJECT_ROOT / "docs/limits.md").read_text("utf-8")
        rows = re.findall(r"^\|[^|]*\|([^|]*)\|[^|]*\| `([A-Z_]+)` \|$", page, re.M)
        self.assertGreater(len(rows), 20)
        for limit, constant in rows:
            numbers = [int(text.replace(",", "")) for text in re.findall(r"\d[\d,]*", limit)]
            unit = 1 << 20 if "MiB" in limit else 1000 if "seconds" in limit else 1
            values = re.findall(rf"\b{constant} = (\d+)(?: << (\d+))?", code)
            with self.subTest(constant):
                self.assertTrue(
                    {n * page_path for n in numbers for page_path in (1, unit)}
                    & {int(n) << int(shift or 0) for n, shift in values},
                    f"{limit} against {values}",
                )


for page_path in PAGES:
    if parse_examples(page_path):
        harness.add_test(Examples, page_path.name, page_path)
