"""Base class of the tests that need several workspaces, in the directory feeds."""

import contextlib
import sqlite3

import harness

RULES = harness.BASE_RULES | {"input": {"expect_every": "26h"}}


class Case(harness.Case):
    def clean_feed(self, name, text, *arguments, **kwargs):
        self.write_file("feed.json", RULES)
        self.write_file(f"{name}.csv", text)
        self.run_rowcall("clean", f"{name}.csv", "-r", "feed.json", "-w", f"feeds/{name}.rowcall",
                         *arguments, **kwargs)

    def backdate_deliveries(self, name, hours):
        path = self.directory / f"feeds/{name}.rowcall/review.db"
        with contextlib.closing(sqlite3.connect(path)) as connection, connection:
            connection.execute("UPDATE deliveries SET time = time - ?", (hours * 3600,))

    def create_feed_in_each_state(self):
        for name in ("fine", "late", "refusing", "shrinking"):
            self.clean_feed(name, "id,amount\n" + "".join(f"{n:05},1.00\n" for n in range(40)))
        self.backdate_deliveries("late", 27)
        self.clean_feed("refusing", "item\n1\n", expected_exit_code=2)
        unpadded_rows = "".join(f"{n},1.00\n" for n in range(100, 140))
        self.clean_feed("shrinking", "id,amount\n" + unpadded_rows)
        self.clean_feed("mismatched", "id,amount\nA,7.00\n", "--expect", "amount=8",
                        expected_exit_code=2)
        self.clean_feed("dirty", "id,amount\nA,1.00\n=B,1200.50\n")

    def setUp(self):
        super().setUp()
        (self.directory / "feeds").mkdir()
