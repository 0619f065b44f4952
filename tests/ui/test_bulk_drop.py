"""Dropping the rows of many marked lines of the queue."""

import harness
import screens

COLUMNS = [
    *harness.BASE_RULES["columns"],
    *({"name": name, "type": "category", "values": ["ok"]} for name in ("left", "right")),
]


class BulkDrop(screens.Case):
    def test_drop_applies_only_to_selected_groups(self):
        # In amount order, the groups alternate between the two columns.
        rows = [[n, f"{100 - n}.00", *[f"q{n}", "ok"][::1 if n % 2 else -1]] for n in range(12)]
        self.write_file("feed.json", harness.BASE_RULES | {"columns": COLUMNS})
        self.write_file("in.csv", [["id", "amount", "left", "right"], *rows])
        self.run_clean()
        self.start_shell()
        self.run_in_shell(f"{harness.PROGRAM} review; echo exit=$?")
        self.wait_for_text("q0")
        self.press_keys("*", "Down", "Down", "Down", "Space", "d")
        self.wait_for_text("11 marked lines", "drops 11 rows")
        self.press_keys("x", "Enter")
        self.wait_for_text("1 decision pending")
        self.run_rowcall("replay")
        quarantined = self.read_file("feed.rowcall/latest/quarantined.csv").splitlines()[1:]
        self.assertEqual([line.split(",")[1] for line in quarantined], ["5"])
