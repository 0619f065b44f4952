"""A value with a pending mapping is not mapped again, unless its target changes."""

import shlex
import shutil

import harness


class PendingMappings(harness.Case):
    def setUp(self):
        super().setUp()
        columns = [{"name": "status", "type": "category", "values": ["active", "closed"]}]
        self.write_file("feed.json", {"rowcall": 1, "limits": [], "columns": columns})
        self.write_file("in.csv", "status\nactve\nacive\nclsed\nNIL\nunk\n")
        self.run_clean()

    def map_values(self, *arguments):
        return self.run_json("decide", "map", "Status", *arguments)["id"]

    def replay_statuses(self):
        return [status for [status] in self.read_run_rows(self.run_json("replay"), "clean.csv")]

    def test_bulk_suggestions_keep_pending_mappings(self):
        self.map_values("actve", "NIL", "closed")
        [group] = self.run_json("groups", "--price", "--by", "problem")
        self.assertEqual([advice["released"]["rows"] for advice in group["advice"]], [2, 1])
        for advice in group["advice"]:
            for command in advice["commands"]:
                self.run_rowcall(*shlex.split(command)[1:])
        self.assertEqual(self.replay_statuses(), ["closed", "active", "closed", "closed", ""])

    def assert_bulk_suggestion_values(self, expected):
        [group] = self.run_json("groups", "--price", "--by", "problem", "--column", "status")
        commands = " ".join(group["advice"][0]["commands"])
        self.assertEqual([value for value in ("actve", "acive") if value in commands], expected)

    def test_bulk_suggestion_keeps_pending_pattern(self):
        self.map_values("actv", "closed", "--match", "prefix")
        self.assert_bulk_suggestion_values(["acive"])

    def test_bulk_suggestion_keeps_pending_mapping_of_shared_table(self):
        self.write_file("table.csv", "from,to\nok,active\nshut,closed\n")
        columns = [{"name": name, "type": "category", "map": "table.csv"}
                   for name in ("status", "phase")]
        self.write_file("feed.json", {"rowcall": 1, "limits": [], "columns": columns})
        self.write_file("in.csv", "status,phase\nactve,ok\nacive,ok\nok,actve\n")
        shutil.rmtree(self.directory / "feed.rowcall")
        self.run_clean()
        self.run_rowcall("decide", "map", "phase", "actve", "closed")
        self.assert_bulk_suggestion_values(["acive"])

    def test_repeated_mapping_with_new_note_is_saved(self):
        self.map_values("actve", "active")
        self.assertEqual(self.map_values("actve", "active", "--note", "confirmed"), 2)
        self.assertEqual(self.map_values("actve", "active", "--note", "confirmed"), 2)

    def test_repeated_values_are_skipped(self):
        self.assertEqual(self.map_values("actve", "active"), 1)
        self.assertEqual(self.map_values("actve", "active"), 1)
        self.assert_stderr_contains("already pending")
        self.assertEqual(self.map_values("actve", "acive", "active"), 2)
        self.run_rowcall("undo", "1")
        self.assertEqual(self.replay_statuses(), ["active"])

    def test_mapping_is_saved_again_after_other_target_or_removal(self):
        self.map_values("actve", "acive", "active")
        self.assertEqual(self.map_values("ACTVE", "closed"), 2)
        self.run_rowcall("decide", "unmap", "status", "acive")
        self.assertEqual(self.map_values("actve", "acive", "active"), 4)
        self.assertEqual(self.replay_statuses(), ["active", "active"])

    def test_mapping_is_saved_again_after_edit_of_shared_table(self):
        self.write_file("shared.csv", "from,to\nok,active\nshut,closed\n")
        columns = [{"name": name, "type": "category", "map": "shared.csv"}
                   for name in ("status", "phase")]
        self.write_file("feed.json", {"rowcall": 1, "limits": [], "columns": columns})
        self.write_file("in.csv", "status,phase\nactve,ok\n")
        self.run_clean()
        self.map_values("actve", "active")
        self.run_rowcall("decide", "map", "phase", "actve", "closed")
        self.assertEqual(self.map_values("actve", "active"), 3)
        self.assertEqual(self.read_run_rows(self.run_json("replay"), "clean.csv"),
                         [["active", "active"]])
