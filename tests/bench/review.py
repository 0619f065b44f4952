"""Benchmark of the review on a pseudo-terminal: latency from key press to redraw."""

import fcntl
import os
import pty
import re
import select
import statistics
import struct
import termios
import time
from pathlib import Path

from measure import require_condition, print_heading, print_row

RULES = {
    "rowcall": 1,
    "columns": [
        {"name": "id", "type": "id"},
        {"name": "amount", "type": "money", "currency": "USD"},
        {"name": "supplier", "type": "category", "values": ["Acme"]},
    ],
    "limits": [],
}
SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
DOWN, UP, PAGE_DOWN, END, HOME = "\x1bOB", "\x1bOA", "\x1b[6~", "\x1bOF", "\x1bOH"
ESCAPE = "\x1b"
# Each key is followed by Ctrl-L, which redraws the screen including the footer.
REDRAW, FOOTER = "\x0c", b" Help"


def make_supplier_name(number):
    return "".join(SYLLABLES[number // 70**digit_index % 70] for digit_index in range(4)).title()


def write_feed(bench, rows, values):
    with (bench.directory / "input.csv").open("w") as file:
        file.write("id,amount,supplier\n")
        for n in range(rows):
            file.write(f"{n},{n * 7919 % 90000}.{n % 100:02},{make_supplier_name(n % values)}\n")
    bench.write_rules(RULES)


class Review:
    def __init__(self, bench):
        start = time.perf_counter()
        self.pid, self.terminal = pty.fork()
        if not self.pid:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
            os.chdir(bench.directory)
            env = bench.env | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
            os.execve(bench.args.rowcall, ["rowcall", "review"], env)
        self.screen = self.read_until(FOOTER)
        self.startup_seconds = time.perf_counter() - start

    def read_until(self, pattern):
        output = b""
        while not re.search(pattern, output, re.S):
            readable = select.select([self.terminal], [], [], 60)[0]
            require_condition(readable, f"no screen with {pattern}")
            output += os.read(self.terminal, 65536)
        return output

    def time_keys(self, keys):
        """Return the seconds to process `keys` and redraw fully, an upper bound on latency."""
        start = time.perf_counter()
        os.write(self.terminal, (keys + REDRAW).encode())
        self.screen = self.read_until(rb"\x1b\[2J.*" + FOOTER)
        return time.perf_counter() - start

    def close(self):
        """Quit the review, and return its peak memory in MiB."""
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        os.write(self.terminal, b"q")
        require_condition(os.waitpid(self.pid, 0)[1] == 0, "the review failed")
        os.close(self.terminal)
        return int(peak[1]) / 1024


def run_ui_script(review, rows, values, times):
    def record_timing(name, *presses):
        times.setdefault(name, []).extend(review.time_keys(keys) for keys in presses)

    times.setdefault("first screen", []).append(review.startup_seconds)
    require_condition(f"of {values:,}".encode() in review.screen, "the values are not listed")
    record_timing("move", *[DOWN] * 20, UP)
    record_timing("page", *[PAGE_DOWN] * 20)
    record_timing("jump", END, HOME, END)
    record_timing("open rows", "\r")
    record_timing("open raw", "v")
    record_timing("page", *[PAGE_DOWN] * 5)
    record_timing("jump", HOME, END, f":{rows // 2}\r")
    review.time_keys(ESCAPE * 2)
    record_timing("search", f"/{make_supplier_name(values // 2)}\r")
    require_condition(b"1 of 1" in review.screen, "the search did not find the value")
    record_timing("search", "/a\r")
    record_timing("sort", f"s{DOWN}{DOWN}\r")
    os.write(review.terminal, b"mAcme\r")
    review.read_until(b"pending")
    record_timing("page, with a decision", *[PAGE_DOWN] * 20)
    review.time_keys("u")
    os.write(review.terminal, f"4{DOWN}{DOWN}\r".encode())
    start = time.perf_counter()
    review.read_until(b"clusters?")
    times.setdefault("cluster the values", []).append(time.perf_counter() - start)
    record_timing("page", *[PAGE_DOWN] * 5)


def measure_review(bench):
    """1,000,000 quarantined rows with 200,000 distinct values, at 80x24; milliseconds."""
    rows, values = bench.scale_row_count(1_000_000), bench.scale_row_count(200_000)
    write_feed(bench, rows, values)
    bench.measure_clean()
    bench.check_rows({"quarantined": rows})
    times, peaks = {}, []
    for _ in range(bench.args.rounds):
        opened = Review(bench)
        run_ui_script(opened, rows, values, times)
        peaks.append(opened.close())
    print_heading("", "median", "slowest")
    for name, seconds in times.items():
        print_row(name, f"{statistics.median(seconds) * 1000:.1f}", f"{max(seconds) * 1000:.1f}")
    print_row("peak MiB", f"{statistics.median(peaks):.0f}", f"{max(peaks):.0f}")
