"""Run one file of unittest cases and report them in TAP, for "make check"."""

import sys
import unittest
from pathlib import Path


class TapResult(unittest.TestResult):
    """Prints one TAP line per test, regardless of how many subtests fail."""

    def __init__(self):
        super().__init__()
        self.result_count = 0

    def print_result(self, test):
        problems = self.errors + self.failures
        status = "not ok" if problems else "ok"
        skip = f" # SKIP {self.skipped[0][1]}" if self.skipped and not problems else ""
        self.result_count += 1
        print(
            f"{status} {self.result_count} - {test.id().partition('.')[2] or test}{skip}",
            flush=True,
        )
        for case, trace in problems:
            print(f"{case}\n{trace}", file=sys.stderr, flush=True)
        self.errors, self.failures, self.skipped = [], [], []

    def stopTest(self, test):
        super().stopTest(test)
        self.print_result(test)


def main():
    path = Path(sys.argv[1]).resolve()
    sys.path[:0] = [str(path.parent), str(Path(__file__).resolve().parent / "cli")]
    result = TapResult()
    unittest.defaultTestLoader.loadTestsFromName(path.stem).run(result)
    # A class's or module's fixture can fail outside any test.
    if result.errors or result.skipped:
        result.print_result((result.errors + result.skipped)[0][0])
    if not result.result_count:
        sys.exit(f"{path} has no tests")
    print(f"1..{result.result_count}")


if __name__ == "__main__":
    main()
