"""decide, undo and replay, on one delivery."""

import json
import os
import shutil

import harness

COLUMNS = [
    {"name": "id", "type": "id"},
    {"name": "amount", "type": "money", "max": "100"},
    {"name": "state", "type": "category", "values": ["ok", "closed"]},
]
RULES = harness.BASE_RULES | {"columns": COLUMNS, "dedupe": {"key": ["id"], "keep": "first"}}
INPUT = """\
id,amount,state,memo
1,10.00,okay,a
2,2O.00,ok,b
3,30.00,ok,c
3,31.00,ok,d
5,500.00,ok,e
6,600.00,test,f
7,7.00,ok,g,surplus
"""
NOTE = ("--note", "checked")


class Decisions(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", RULES)
        self.write_file("in.csv", INPUT)
        self.first_report = self.run_clean()

    def run_replay(self):
        return self.run_json("replay")

    def get_released_rows(self):
        return [row[0] for row in self.read_run_rows(self.run_replay(), "released.csv")]

    def get_decision_states(self):
        return [decision["state"] for decision in self.run_json("log")["decisions"]]

    def assert_refused(self, *args, expected_message):
        before = self.get_decision_states()
        self.run_rowcall("decide", *args, expected_exit_code=64)
        self.assert_stderr_contains(expected_message)
        self.assertEqual(self.get_decision_states(), before)

    def test_waiver_does_not_apply_to_subsequent_fix(self):
        self.run_rowcall("decide", "waive", "6", *NOTE)
        self.assertEqual(self.get_released_rows(), ["5"])
        self.run_rowcall("decide", "fix", "6", "amount", "50000", *NOTE)
        self.assertEqual(
            self.read_rejects(self.run_replay())[6], ("quarantined", {"OUT_OF_RANGE:amount"})
        )
        self.run_rowcall("decide", "waive", "6", *NOTE)
        self.assertEqual(self.get_released_rows(), ["5"])

    def test_drop_becomes_stale_after_rule_fixes_row(self):
        self.run_rowcall("decide", "drop", "8", *NOTE)
        self.run_replay()
        self.run_rowcall("decide", "set", "input.long_rows", "join")
        self.assertEqual(
            self.read_rejects(self.run_replay())[8], ("quarantined", {"STALE_DECISION"})
        )
        self.run_rowcall("decide", "drop", "8", *NOTE)
        self.assertEqual(self.read_rejects(self.run_replay())[8], ("dropped", {"REVIEWER_DROPPED"}))

    def test_appending_to_key_preserves_existing_values(self):
        for value in ('+["?"]', '+["?", "tbd"]'):
            saved = self.run_json("decide", "set", "amount.missing", value)
        self.assertEqual(saved["what"], 'Add ["?", "tbd"] to amount.missing')
        self.run_rowcall("decide", "set", "amount.currency_as", "unit")
        for value in ('+{"kr": "SEK"}', '+{"R": "ZAR"}', '+{"kr": "DKK"}'):
            self.run_rowcall("decide", "set", "amount.symbols", value)
        self.run_replay()
        amount = json.loads(self.read_file("feed.json"))["columns"][1]
        self.assertEqual(amount["missing"], ["N/A", "NA", "null", "none", "-", "?", "tbd"])
        self.assertEqual(amount["symbols"], {"kr": "DKK", "R": "ZAR"})

    def test_mapping_write_is_deferred_until_replay(self):
        saved = self.run_json("decide", "map", "STATE", "okay", "test", "ok", *NOTE)
        self.assertEqual(saved["what"], 'Map "okay" and "test" to "ok" in state')
        self.assertEqual(self.run_clean()["run"], 1)
        self.assert_stderr_contains("1 pending decision waits")
        self.assertEqual(self.run_json("replay", "--dry-run")["rows"]["clean"], 2)
        self.assertFalse((self.directory / "tables").exists())
        self.assertEqual(self.get_released_rows(), ["1"])
        self.assertRegex(self.read_file("tables/state.csv"), r"okay,ok,.*checked\ntest,ok,")
        self.assertEqual(self.get_decision_states(), ["applied"])

    def test_new_mapping_target_is_reported(self):
        self.run_rowcall("decide", "map", "state", "okay", "ko")
        self.assert_stderr_contains('"ko" is a new value')
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        self.assertEqual(self.stderr, "")

    def test_map_accepts_undeclared_column(self):
        self.run_rowcall("decide", "map", "Memo", "c", "see")
        self.assertEqual(
            self.read_run_rows(self.run_replay(), "released.csv"), [["3", "30.00", "ok", "see"]]
        )

    def test_dry_run_has_no_side_effects(self):
        self.run_rowcall("decide", "drop", "4", *NOTE)
        files = {path: path.read_bytes() for path in self.directory.rglob("*") if path.is_file()}
        self.assertIn("Withdrawn", self.run_rowcall("replay", "--dry-run"))
        after = {path: path.read_bytes() for path in self.directory.rglob("*") if path.is_file()}
        self.assertEqual(after, files)

    def test_unchanged_replay_creates_no_run(self):
        self.assertEqual(self.run_replay()["run"], 1)

    def test_rows_are_selected_by_reason_column_and_value(self):
        choice = ("--reason", "out_of_range", "--column", "Amount", "--value", "500.00")
        self.assertEqual(self.run_json("decide", "waive", *choice, *NOTE)["rows"], 1)
        self.run_rowcall("decide", "fix", "--reason", "NOT_A_NUMBER", "amount", "20", *NOTE)
        self.assertEqual(self.get_released_rows(), ["2", "5"])

    def test_waiver_applies_only_to_displayed_failures(self):
        self.run_rowcall("decide", "waive", "6", "7", *NOTE)
        self.run_rowcall("decide", "set", "amount.pattern", r"\d\d\.00")
        rejects = self.read_rejects(self.run_replay())
        self.assertEqual(rejects[6], ("quarantined", {"PATTERN:amount"}))
        self.assertEqual(rejects[7], ("quarantined", {"PATTERN:amount", "UNMAPPED:state"}))

    def test_waiver_becomes_stale_after_rule_changes_amount(self):
        self.run_rowcall("decide", "waive", "6", *NOTE)
        self.assertEqual(self.get_released_rows(), ["5"])
        self.run_rowcall("decide", "map", "amount", "500.00", "50000.00")
        self.assertIn("STALE_DECISION", str(self.read_rejects(self.run_replay())[6]))

    def test_unparsable_line_accepts_replacement(self):
        self.assert_refused("fix", 8, "_row", '7,7.00,ok,"g,surplus"', expected_message="--note")
        self.run_rowcall("decide", "fix", 8, "_row", '7,7.00,ok,"g,surplus"', *NOTE)
        released = self.read_run_rows(self.run_replay(), "released.csv")
        self.assertEqual(released, [["7", "7.00", "ok", "g,surplus"]])

    def test_drop_always_applies_to_subsequent_deliveries(self):
        self.run_rowcall("decide", "drop", "2", "--always", *NOTE)
        self.run_replay()
        self.assertEqual(
            json.loads(self.read_file("feed.json"))["columns"][2]["drop_values"], ["okay"]
        )
        self.write_file("in.csv", "id,amount,state\n9,1.00,okay\n")
        self.assertEqual(self.read_rejects(self.run_clean()), {2: ("dropped", {"SKIPPED:state"})})

    def test_fix_validation_uses_pending_rules(self):
        self.run_rowcall("decide", "set", "amount.decimal", ",")
        self.run_rowcall("decide", "set", "amount.mixed", "true")
        self.run_rowcall("decide", "fix", "3", "amount", "20,000", *NOTE)
        self.assertEqual(
            self.read_run_rows(self.run_replay(), "released.csv"), [["2", "20.00", "ok", "b"]]
        )
        self.run_rowcall("decide", "set", "amount.decimal", ".")
        self.assertIn("STALE_DECISION", str(self.read_rejects(self.run_replay())[3]))

    def test_stale_fix_accepts_resubmission(self):
        self.test_fix_validation_uses_pending_rules()
        self.run_rowcall("decide", "fix", "3", "amount", "20.00", *NOTE)
        self.assertEqual(self.get_released_rows(), ["2"])

    def test_decisions_require_note_except_prefer_and_text_fix(self):
        self.run_rowcall("decide", "prefer", "5")
        self.run_rowcall("decide", "fix", "5", "memo", "new")
        for args in (["fix", 3, "amount", 1], ["drop", 3], ["waive", 6], ["drop", 2, "--always"]):
            self.assert_refused(*args, expected_message="--note")
        self.assert_refused("drop", 3, "--note", " ", expected_message="--note")

    def test_invalid_decision_fails_with_specific_error(self):
        for args, expected_message in [
            (["mop", "state"], "Did you mean map?"),
            (["map", "state", "okay"], "COLUMN FROM... TO"),
            (["map", "state", "okay", "ok", "--factor", "2"], "factor"),
            (["map", "state", "okay", "ok", "--factor", "x"], "plain number"),
            (["map", "colour", "a", "b"], 'no column "colour"'),
            (["set", "colour.required", "true"], 'no column "colour"'),
            (["set", "amount.maxx", "5"], "max"),
            (["set", "amount.max", "many"], "max"),
            (["set", "amount.max", "5", "--always"], "does not accept --always"),
            (["fix", 3, "amont", "1"], "Did you mean amount?"),
            (["fix", 8, "amount", "1"], "_row"),
            (["fix", 8, "_row", "7,7.00"], "does not make a row"),
            (["fix", 3, "_row", "2,20.00,ok,b"], "cannot be typed again"),
            (["drop", 1], "header"),
            (["drop", 99], "no line 99"),
            (["drop", "other.csv:2"], "no file"),
            (["drop", 2, "--reason", "UNMAPPED"], "either"),
            (["drop", "--reason", "UNMAPED"], "Did you mean UNMAPPED?"),
            (["drop", "--reason", "MISSING"], "No row"),
            (["drop", "--reason", "UNMAPPED", "--value", "okay"], "--column"),
            (["drop", 7, "--always"], "both amount and state"),
            (["waive", 3], "cannot be waived"),
            (["waive", 4], "nothing to waive"),
            (["prefer", 4, 5], "one row"),
            (["publish"], "already published"),
            (["dismiss"], "cannot be dismissed"),
        ]:
            with self.subTest(args):
                self.assert_refused(*args, *NOTE, expected_message=expected_message)

    def test_pending_decision_undo_requires_no_replay(self):
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        self.assertIn("is undone", self.run_rowcall("undo"))
        self.assertEqual(self.run_replay()["run"], 1)
        self.assertEqual(self.get_decision_states(), ["undone", "applied"])
        self.run_rowcall("undo", expected_exit_code=64)
        self.run_rowcall("undo", "1", expected_exit_code=64)

    def test_applied_rule_undo_preserves_subsequent_edits(self):
        self.run_rowcall("decide", "set", "amount.max", "1000")
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        self.assertEqual(self.get_released_rows(), ["1", "5"])
        self.write_file("tables/state.csv", self.read_file("tables/state.csv") + "test,closed\n")
        self.run_rowcall("undo")
        self.run_rowcall("undo")
        self.assertEqual(self.get_decision_states(), ["undo pending"] * 2 + ["pending"] * 2)
        self.assertEqual(
            self.read_run_file(self.run_replay(), "clean.csv"),
            self.read_run_file(self.first_report, "clean.csv"),
        )
        self.assertIn("test,closed", self.read_file("tables/state.csv"))
        self.run_rowcall("verify", "--rerun")

    def test_undo_preserves_subsequent_decision(self):
        for limit in ("550", "650"):
            self.run_rowcall("decide", "set", "amount.max", limit)
            self.run_replay()
        self.run_rowcall("undo", "1", expected_exit_code=64)
        self.assert_stderr_contains("Decision 2")

    def test_redo_restores_undone_decisions_in_order(self):
        self.run_rowcall("decide", "fix", "3", "amount", "20", *NOTE)
        self.run_replay()
        self.run_rowcall("decide", "waive", "6", *NOTE)
        for args in ([], [], ["--redo"], ["--redo"]):
            self.run_rowcall("undo", *args)
        self.run_rowcall("undo", "--redo", expected_exit_code=64)
        self.assertEqual(
            [row[0] for row in self.read_run_rows(self.run_replay(), "clean.csv")], list("235")
        )
        self.run_rowcall("verify", "--rerun")

    def test_externally_edited_table_preserves_rows(self):
        self.run_rowcall("decide", "map", "state", "shut", "closed")
        self.run_replay()
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        saved = '\ufeffFrom;To;Note\r\ntest;closed;"from J\u00fcrgen; by mail"\r\nshut;closed;\r\n'
        self.write_file("tables/state.csv", saved).chmod(0o640)
        self.assertEqual(self.get_released_rows(), ["1"])
        table = self.read_file("tables/state.csv")
        for preserved_line in (
            "\ufeffFrom;To;Note",
            'test;closed;"from J\u00fcrgen; by mail"',
            "okay;ok",
        ):
            self.assertIn(preserved_line, table)
        self.assertEqual((self.directory / "tables/state.csv").stat().st_mode & 0o777, 0o640)

    def test_inapplicable_decision_is_reported(self):
        self.run_rowcall("decide", "set", "amount.scale", "3")
        self.write_file("feed.json", RULES | {"columns": [COLUMNS[0], {"name": "amount"}]})
        self.run_rowcall("replay", expected_exit_code=64)
        self.assert_stderr_contains("pending", "undo")
        self.assertEqual(self.get_decision_states(), ["pending"])

    def test_rules_file_update_preserves_symlink(self):
        os.rename(self.directory / "feed.json", self.directory / "real.json")
        os.symlink("real.json", self.directory / "feed.json")
        self.run_rowcall("decide", "set", "amount.max", "550")
        self.assertEqual(self.get_released_rows(), ["5"])
        self.assertIn("550", self.read_file("real.json"))

    def test_copied_directory_modifies_only_local_rules(self):
        self.run_rowcall("decide", "set", "amount.max", "550")
        (self.directory / "copy").mkdir()
        shutil.copytree(self.directory / "feed.rowcall", self.directory / "copy/w")
        shutil.copy(self.directory / "feed.json", self.directory / "copy")
        self.assertEqual(self.run_json("replay", "-w", "copy/w/")["rows"]["clean"], 2)
        self.assertIn("550", self.read_file("copy/feed.json"))
        self.assertNotIn("550", self.read_file("feed.json"))
        self.run_rowcall("verify", "-w", "copy/w")

    def test_relocated_rules_path_is_accepted(self):
        os.rename(self.directory / "feed.json", self.directory / "new.json")
        self.assert_refused("set", "amount.max", "550", expected_message="replay -r")
        self.run_rowcall("replay", "-r", "new.json")
        self.run_rowcall("decide", "set", "amount.max", "550")
        self.assertEqual(self.get_released_rows(), ["5"])

    def test_log_lists_user_timestamp_and_note_in_order(self):
        self.run_rowcall("decide", "drop", "3", "4", "--note", "test \x1b[2J rows")
        self.run_replay()
        log = self.run_rowcall("log")
        self.assertRegex(
            log,
            r"(?s)^Run 1, published, by .*Decision 1, applied in run 2, by .* UTC\n"
            r" +Drop lines 3 and 4 .*Note: test \u241b\[2J rows\nRun 2, published, after run 1",
        )
