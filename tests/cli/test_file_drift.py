"""Drift in the individual files of a delivery, and expected files that are absent."""

import datetime
import random
import shutil

import harness


def make_rows(seed, row_count=40, id_format="{:07}", amount="10.00"):
    rows = [[id_format.format(41200 + 100 * seed + n), amount] for n in range(row_count)]
    return [["id", "amount"], *rows]


class FileDrift(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", harness.BASE_RULES)
        self.delivery_count = 0

    def clean_delivery(self, files, *args):
        """Clean a directory of `files`, a dict of make_rows arguments by name; return its drift."""
        self.delivery_count += 1
        directory = f"delivery{self.delivery_count}"
        for index, (name, options) in enumerate(files.items()):
            rows = make_rows(self.delivery_count * 20 + index, **options)
            self.write_file(f"{directory}/{name}", rows)
        self.report = self.run_clean(directory, *args)
        return [(item["file"].split("/")[-1], item["what"]) for item in self.report["drift"]]

    def test_per_file_changes_masked_by_other_files_are_detected(self):
        baseline = {"a.csv": {"row_count": 900, "id_format": "SP-{}"}, "b.csv": {}, "c.csv": {}}
        for _ in range(3):
            self.assertEqual(self.clean_delivery(baseline), [])
        changed = baseline | {"b.csv": {"id_format": "{}"}, "c.csv": {"amount": "-10.00"}}
        self.assertEqual(self.clean_delivery(changed), [("b.csv", "width"), ("c.csv", "total")])
        self.assert_stderr_contains("b.csv was always 7 characters", "leading zeros")
        self.assertEqual([file["data_rows"] for file in self.report["inputs"]], [900, 40, 40])

    def test_change_common_to_all_files_is_reported_once(self):
        self.clean_delivery({"a.csv": {}, "b.csv": {}})
        changed = {name: {"id_format": "{}"} for name in ("a.csv", "b.csv")}
        self.assertEqual(self.clean_delivery(changed), [("", "width")])

    def test_drift_matches_dated_file_names_and_detects_missing_file(self):
        for name_format in (
            "store_{store}_{day:%Y-%m-%d}.csv",
            "store_1{store}_{day:%Y%m%d}_0{store}{day:%d}07.csv",
            "{day:%d.%m.%Y} store {store}.csv",
            "{day:%a}_{day:%d%b%Y}_shop{store}.csv",
            "{day:%y%m%d}-{store}.csv",
            "{supplier}_batch{day:%j}.csv",
            "{supplier}-{token:08x}1.csv",
        ):
            with self.subTest(name_format):
                shutil.rmtree(self.directory / "feed.rowcall", ignore_errors=True)
                generator = random.Random(1)
                for offset in range(4):
                    day = datetime.date(2025, 2, 27) + datetime.timedelta(offset)
                    names = [
                        name_format.format(
                            store=store, supplier=supplier, day=day, token=generator.getrandbits(32)
                        )
                        for store, supplier in enumerate(("north", "south", "west"))
                    ]
                    if offset < 3:
                        self.assertEqual(self.clean_delivery(dict.fromkeys(names, {})), [])
                        last_name = names[2]
                drift = self.clean_delivery(dict.fromkeys(names[:2], {}))
                self.assertEqual(drift, [(last_name, "absent file")])

    def test_rolling_daily_file_window_reports_no_drift(self):
        for first_day in range(1, 7):
            days = range(first_day, first_day + 7)
            files = {f"sales_2025-03-{day:02}.csv": {"row_count": 20 + day % 7 * 9} for day in days}
            self.assertEqual(self.clean_delivery(files), [])

    def test_frequently_missing_file_reports_no_drift(self):
        for is_present in (True, True, False, False, True, True, True):
            self.clean_delivery({"a.csv": {}, "b.csv": {}} | ({"c.csv": {}} if is_present else {}))
        self.assertEqual(self.clean_delivery({"a.csv": {}, "b.csv": {}}), [])

    def test_single_file_delivery_skips_file_name_comparison(self):
        for name in ("export.csv", "export.csv", "renamed.csv"):
            self.assertEqual(self.clean_delivery({name: {}}), [])
