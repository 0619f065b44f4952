"""keygen, verify and attest."""

import hashlib
import json
import random
import shutil
import sqlite3
import stat
from contextlib import closing, contextmanager

import harness

RULES = harness.BASE_RULES | {"columns": [
    {"name": "id", "type": "id"},
    {"name": "amount", "type": "money", "currency": "USD"},
    {"name": "state", "type": "category", "values": ["ok"], "map": "tables/state.csv"},
]}


class ReceiptCase(harness.Case):
    def setUp(self):
        super().setUp()
        self.home = self.directory / "feed.rowcall"
        self.write_file("feed.json", RULES)
        self.write_file("tables/state.csv", "from,to\nfine,ok\n")

    def clean_delivery(self, rows, *flags, **kwargs):
        self.write_file("in.csv", "id,amount,state\n" + rows)
        return self.run_clean("in.csv", *flags, **kwargs)

    def create_three_runs(self):
        self.clean_delivery("1,210.00,ok\n2,2O.00,ok\n")
        self.run_rowcall("decide", "fix", 3, "amount", "20.00", "--note", "letter O")
        self.run_rowcall("replay")
        return self.clean_delivery("3,5.00,fine\n4,6.00,odd\n")

    def read_receipt(self, number):
        return json.loads((self.home / f"receipts/{number:04}.json").read_text())

    def assert_verify_fails(self, *fragments, flags=()):
        self.run_rowcall("verify", *flags, expected_exit_code=1)
        self.assert_stderr_contains(*fragments)

    @contextmanager
    def patch_file(self, path, content):
        """Temporarily replace the bytes of `path` with `content`, or remove it if that is None."""
        before = path.read_bytes()
        path.unlink()
        if content is not None:
            path.write_bytes(content)
        yield
        path.write_bytes(before)

    @contextmanager
    def patch_journal(self, *statements):
        path = self.home / "review.db"
        with self.patch_file(path, path.read_bytes()):
            with closing(sqlite3.connect(path)) as journal, journal:
                for statement in statements:
                    journal.execute(statement)
            yield

    def list_stored_files(self):
        return sorted(path for part in ("inputs", "runs", "receipts")
                      for path in (self.home / part).rglob("*") if path.is_file())


class Keygen(ReceiptCase):
    def test_private_key_has_owner_only_permissions_in_shared_directory(self):
        (self.directory / "team").mkdir()
        (self.directory / "team").chmod(0o770)
        key_info = self.run_json("keygen", "--key", "team/key")
        self.assertEqual(stat.S_IMODE((self.directory / "team/key").stat().st_mode), 0o600)
        self.assertIn("BEGIN PRIVATE KEY", self.read_file("team/key"))
        self.assertIn(key_info["public_key"], self.read_file("team/key.pub"))

    def test_keygen_does_not_overwrite_existing_key(self):
        self.run_rowcall("keygen", "--key", "key")
        key = self.read_file("key")
        self.run_rowcall("keygen", "--key", "key", expected_exit_code=64)
        self.assertEqual(self.read_file("key"), key)

    def test_default_key_signs_subsequent_runs(self):
        self.clean_delivery("1,1.00,ok\n")
        self.assertIn("config/rowcall/key", self.run_rowcall("keygen"))
        self.clean_delivery("2,1.00,ok\n")
        self.assertEqual([bool(self.read_receipt(n)["signer"]) for n in (1, 2)], [False, True])
        self.assertIn("1 of 2", self.run_rowcall("verify"))
        self.assert_verify_fails(
            "0001.json", "not signed", flags=["--pub", "config/rowcall/key.pub"]
        )

    def test_invalid_key_prevents_publishing(self):
        self.write_file("key", "no key")
        self.write_file("in.csv", "id,amount,state\n1,1.00,ok\n")
        self.run_rowcall(
            "clean", "in.csv", "-r", "feed.json", "--key", "key", expected_exit_code=64
        )
        self.assertEqual(list(self.directory.rglob("clean.csv")), [])


class Verify(ReceiptCase):
    def test_receipt_records_run_inputs(self):
        report = self.clean_delivery("1,210.00,ok\n2,5.00,odd\n", "--origin", "the bank's server")
        receipt = self.read_receipt(1)
        run = self.directory / report["folder"]
        self.assertEqual(receipt["files"], {
            str(path.relative_to(run)): hashlib.sha256(path.read_bytes()).hexdigest()
            for path in run.rglob("*") if path.is_file()})
        self.assertEqual(receipt["origin"], "the bank's server")
        sums = [step["totals"]["amount"]["USD"] for step in receipt["steps"]]
        self.assertEqual((sums[0], sums[-1]), ("215.00", "210.00"))

    def test_verify_prints_head_hash(self):
        self.create_three_runs()
        head = hashlib.sha256((self.home / "receipts/0003.json").read_bytes()).hexdigest()
        self.assertIn(head, self.run_rowcall("verify"))
        output = self.run_json("verify", "--rerun")
        self.assertEqual([output[key] for key in ("ok", "head", "runs", "rerun", "decisions")],
                         [True, head, 3, 3, 1])

    def check_every_file(self):
        self.create_three_runs()
        rng = random.Random(5)
        for path in self.list_stored_files():
            name = str(path.relative_to(self.directory))
            edited = bytearray(path.read_bytes())
            edited[rng.randrange(len(edited))] ^= 1
            for content in (edited, None):
                with self.subTest(name, removed=not content), self.patch_file(path, content):
                    self.assert_verify_fails(name)
        self.run_rowcall("verify")

    def test_verify_reports_modified_byte_or_missing_file(self):
        self.check_every_file()

    def test_verify_detects_tampering_in_signed_workspace(self):
        self.run_rowcall("keygen")
        self.check_every_file()

    def test_verify_detects_tampering_with_compressed_input(self):
        self.write_file("in.csv", "id,amount,state\n1,5.00,ok\n".encode("utf-16"))
        self.run_clean()
        for path in (self.home / "inputs").iterdir():
            with (
                self.subTest(path.name),
                self.patch_file(path, path.read_bytes().replace(b"5", b"6")),
            ):
                self.assert_verify_fails(path.name)

    def test_verify_reports_added_file(self):
        run = self.create_three_runs()["folder"]
        for name in (f"{run}/released.csv", f"{run}/rules/more.csv", "feed.rowcall/runs/0009-x",
                     "feed.rowcall/receipts/0004.json", "feed.rowcall/receipts/0001.sig"):
            with self.subTest(name):
                path = self.write_file(name, "x")
                self.assert_verify_fails(name)
                path.unlink()

    def test_verify_reports_modified_journal(self):
        self.create_three_runs()
        for statement, fragments in [
            ("UPDATE decisions SET value = '2000.00'", "decision 1"),
            ("UPDATE decisions SET who = 'another'", "decision 1"),
            ("UPDATE decisions SET note = ''", "decision 1"),
            ("UPDATE decisions SET pending = 1", "decision 1"),
            ("UPDATE decision_rows SET result = '1'", "decision 1"),
            ("DELETE FROM decisions", "decision 1"),
            ("UPDATE runs SET quarantined = 0 WHERE number = 3", "run 3"),
            ("UPDATE runs SET totals = replace(totals, '230', '930')", "run 2"),
            ("UPDATE deliveries SET pruned = 1 WHERE number = 1", "run 1"),
            ("DELETE FROM receipts WHERE number = 2", "0002.json"),
            ("DELETE FROM receipts WHERE number = 3", "0003.json"),
        ]:
            with self.subTest(statement), self.patch_journal(statement):
                self.assert_verify_fails("review.db", fragments)

    def test_verify_detects_undo_tampering(self):
        self.create_three_runs()
        self.run_rowcall("undo")
        self.run_rowcall("replay")
        with self.patch_journal("UPDATE decisions SET undone_by = 0"):
            self.assert_verify_fails("review.db", "decision 2")

    def test_rewritten_receipt_invalidates_hash_chain(self):
        self.create_three_runs()
        path = self.home / "receipts/0002.json"
        forged = path.read_bytes().replace(b"230.00", b"930.00")
        with self.patch_file(path, forged), self.patch_journal(
            f"UPDATE receipts SET sha256 = '{hashlib.sha256(forged).hexdigest()}' WHERE number = 2"
        ):
            self.assert_verify_fails("0002.json", "0003.json")

    def test_verify_requires_latest_to_reference_current_run(self):
        self.create_three_runs()
        (self.home / "latest").unlink()
        (self.home / "latest").symlink_to(f"runs/{self.read_receipt(1)['folder']}")
        self.assert_verify_fails("latest")

    def test_verification_failure_prints_json(self):
        run = self.create_three_runs()["folder"]
        (self.directory / run / "clean.csv").unlink()
        output = self.run_json("verify", expected_exit_code=1)
        self.assertEqual((output["ok"], "clean.csv is missing" in output["broken"]), (False, True))

    def test_pub_option_requires_specified_signer(self):
        for name in ("ours", "theirs"):
            self.run_rowcall("keygen", "--key", name)
        self.clean_delivery("1,1.00,ok\n", "--key", "ours")
        self.run_rowcall("verify", "--pub", "ours.pub")
        self.run_rowcall("verify", "--pub", "ours", expected_exit_code=64)
        self.clean_delivery("2,1.00,ok\n", "--key", "theirs")
        self.assert_verify_fails("0002.json", "another key", flags=["--pub", "ours.pub"])

    def test_data_option_reports_file_differences(self):
        first = self.clean_delivery("1,210.00,ok\n2,5.00,ok\n")
        text = self.read_run_file(first, "clean.csv")
        self.write_file("sent.csv", text)
        self.assertIn("byte for byte", self.run_rowcall("verify", "--data", "sent.csv"))
        for content, fragments in [
            (text.replace("210.00", "2100.00"), "USD 215.00 to 2,105.00 (+1,890.00)"),
            (text.replace("2,5.00,ok\n", ""), "rows from 2 to 1 (-1)"),
            (text.replace("\n", "\r\n").replace(",", ";"), "add up to the same"),
            (text.replace("5.00", "five"), "1 cell with no plain number"),
            (text.replace("amount", "sum"), "amount is no longer a column"),
            ("", "not both tables"),
        ]:
            self.write_file("edited.csv", content)
            self.assert_verify_fails(fragments, flags=["--data", "edited.csv"])
        self.clean_delivery("3,1.00,ok\n")
        self.assert_verify_fails("earlier run 1", flags=["--data", "sent.csv"])

    def test_warn_drift_lists_data_modifying_steps(self):
        self.clean_delivery("1,210.00,ok\n")
        self.run_rowcall("verify", "--warn-drift")
        self.clean_delivery("2,5.00,ok\n3,6.00,odd\n")
        (caveat,) = self.run_json("verify", "--warn-drift", expected_exit_code=3)["caveats"]
        self.assertEqual([change["change"] for change in caveat["changes"]], ["-1", "-6.00"])
        self.run_rowcall("verify", "--warn-drift", "--run", 1)
        self.run_rowcall("verify", "--run", 9, expected_exit_code=64)

    def test_held_run_passes_verification(self):
        self.clean_delivery("1,1.00,ok\n", "--expect", "amount=2.00", expected_exit_code=2)
        self.assertEqual(self.run_json("verify", "--rerun")["rerun"], 1)
        self.run_rowcall("decide", "publish", "--note", "the figure was wrong")
        self.run_rowcall("replay")
        self.assertEqual(self.run_json("verify", "--rerun")["rerun"], 2)

    def test_decision_without_run_creates_receipt(self):
        self.clean_delivery("1,1.00,ok\n", "--expect", "amount=2.00", expected_exit_code=2)
        self.run_rowcall("decide", "dismiss", "--note", "sent by mistake")
        self.run_rowcall("replay")
        self.assertEqual(self.run_json("verify")["decisions"], 1)
        with self.patch_journal("UPDATE decisions SET note = ''"):
            self.assert_verify_fails("decision 1")

    def test_pruned_workspace_passes_verification(self):
        self.create_three_runs()
        self.run_rowcall("prune", "--keep", 1)
        output = self.run_json("verify", "--rerun")
        self.assertEqual([output[key] for key in ("receipts", "runs", "pruned")], [4, 1, 2])

    def test_run_with_pruned_across_window_reports_caveat(self):
        self.write_file("feed.json", RULES | {"dedupe": {"key": ["id"], "across": 1}})
        for delivery_index in range(4):
            self.clean_delivery(f"{delivery_index},1.00,ok\n{delivery_index + 1},1.00,ok\n")
        self.assertEqual(self.run_json("verify", "--rerun")["rerun"], 4)
        self.run_rowcall("prune", "--keep", 3)
        self.assertIn(
            "Run 2 cannot be recomputed",
            self.run_rowcall("verify", "--rerun", expected_exit_code=3),
        )

    def test_copied_workspace_passes_verification(self):
        self.create_three_runs()
        shutil.copytree(self.home, self.directory / "audit/copy", symlinks=True)
        shutil.rmtree(self.home)
        (self.directory / "feed.json").unlink()
        self.assertTrue(self.run_json("verify", "--rerun", "-w", "audit/copy/")["ok"])


class Attest(ReceiptCase):
    def setUp(self):
        super().setUp()
        self.report = self.clean_delivery("1,210.00,ok\n2,5.00,ok\n")

    def test_attest_step_reads_previous_output(self):
        first = self.run_json("attest", "large", "a.csv", "--", "grep", "-v", "^2,")
        self.assertEqual(first["control"]["totals"], {"amount": {"USD": "210.00"}})
        output = self.run_rowcall("attest", "rename", "b.csv", "--", "sed", "s/amount/sum/")
        self.assertIn("Total of sum: 210.00", output)
        self.assertEqual(self.read_file("b.csv"), "id,sum,state\n1,210.00,ok\n")
        self.run_rowcall("verify", "--data", "b.csv", "--rerun")
        output = self.run_rowcall("verify", "--warn-drift", expected_exit_code=3)
        self.assertIn('Step "large": rows from 2 to 1', output)

    def test_modified_output_fails_before_command_execution(self):
        path = self.directory / self.report["folder"] / "clean.csv"
        with self.patch_file(path, b"id\n"):
            self.run_rowcall(
                "attest", "load", "out.csv", "--", "touch", "ran", expected_exit_code=2
            )
        self.assertFalse((self.directory / "ran").exists())
        self.run_rowcall("attest", "copy", "out.csv", "--", "cat")
        self.write_file("out.csv", "id\n")
        self.run_rowcall("attest", "load", "out2.csv", "--", "cat", expected_exit_code=2)
        self.assert_stderr_contains("out.csv has been changed")

    def test_failed_command_has_no_side_effects(self):
        self.write_file("out.csv", "yesterday")
        before = sorted(self.directory.iterdir())
        for command in (["sh", "-c", "cat; exit 4"], ["./no-such-program"]):
            self.run_rowcall("attest", "load", "out.csv", "--", *command, expected_exit_code=1)
        self.assertEqual(self.read_file("out.csv"), "yesterday")
        self.assertEqual(sorted(self.directory.iterdir()), before)
        self.assertEqual(self.run_json("verify")["receipts"], 1)

    def test_attest_accepts_in_place_and_non_tabular_output(self):
        self.run_rowcall("attest", "copy", "out", "--", "cat")
        self.run_rowcall("attest", "copy again", "out", "--", "cat")
        self.assertEqual(self.read_file("out"), self.read_run_file(self.report, "clean.csv"))
        self.assertIsNone(self.run_json("attest", "load", "out", "--", "true")["control"])
        self.run_rowcall("verify", "--data", "out")

    def test_receipt_omits_command_arguments(self):
        self.run_rowcall("attest", "load", "out.csv", "--", "env", "PASSWORD=hunter2", "cat")
        self.assertNotIn("hunter2", json.dumps(self.read_receipt(2)))

    def test_attest_requires_output_file_outside_workspace(self):
        for out in ("feed.rowcall/latest/clean.csv", "feed.rowcall/new.csv", "tables"):
            self.run_rowcall("attest", "load", out, "--", "cat", expected_exit_code=64)
        self.run_rowcall("verify")

    def test_attest_fails_on_held_run(self):
        self.clean_delivery("3,1.00,ok\n", "--expect", "amount=2.00", expected_exit_code=2)
        self.run_rowcall("attest", "load", "out.csv", "--", "cat", expected_exit_code=2)
        self.assert_stderr_contains("held")

    def test_attest_succeeds_after_prune(self):
        report = self.clean_delivery("3,1.00,ok\n")
        self.run_rowcall("prune", "--keep", 1)
        self.run_rowcall("attest", "copy", "out.csv", "--", "cat")
        self.assertEqual(self.read_file("out.csv"), self.read_run_file(report, "clean.csv"))
