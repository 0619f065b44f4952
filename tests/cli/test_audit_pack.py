"""The audit pack: rowcall export OUT.zip, and its verification with and without rowcall."""

import csv
import hashlib
import io
import random
import shutil
import sqlite3
import subprocess
import warnings
import zipfile

from harness import BASE_RULES, Case
from test_export import PageParser

RULES = BASE_RULES | {
    "columns": [
        *BASE_RULES["columns"],
        {"name": "customer"},
        {"name": "state", "type": "category", "values": ["ok"], "map": "states.csv"},
    ],
    "dedupe": {"key": ["id"], "keep": "first", "across": 1},
}
HEADER = "id,amount,customer,state\n"


def update_checksums(files):
    """Return `files` with a SHA256SUMS that matches them."""
    lines = [
        f"{hashlib.sha256(content).hexdigest()}  {name}\n"
        for name, content in files.items()
        if name != "SHA256SUMS"
    ]
    return files | {"SHA256SUMS": "".join(lines).encode()}


class AuditPack(Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", RULES)
        self.write_file("states.csv", "from,to\nfine,ok\n")
        self.run_rowcall("keygen")
        self.clean_delivery("A1,10.00,Acme,ok\nA2,2O.00,Birch,ok\nA3,250.00,Cedar,okay\n")
        self.run_rowcall("decide", "fix", "3", "amount", "20.00", "--note", "letter O")
        self.run_rowcall("decide", "map", "state", "okay", "ok")
        self.run_rowcall("replay")

    def clean_delivery(self, rows):
        self.write_file("in.csv", HEADER + rows)
        self.run_clean()

    def export_pack(self, *options):
        """Export pack.zip, and return its files by name."""
        self.run_rowcall("export", "pack.zip", *options)
        with zipfile.ZipFile(self.directory / "pack.zip") as pack:
            return {name: pack.read(name) for name in pack.namelist()}

    def write_pack(self, entries):
        with warnings.catch_warnings(action="ignore"):  # about duplicate names
            with zipfile.ZipFile(self.directory / "changed.zip", "w") as pack:
                for name, content in entries:
                    pack.writestr(zipfile.ZipInfo(name), content)

    def assert_failure_names(self, files, name):
        self.write_pack(files.items())
        self.run_rowcall("verify", "changed.zip", expected_exit_code=1)
        self.assert_stderr_contains(name)
        self.assertNotIn("/workspace", self.stderr)

    def run_recipe(self, files):
        """Run the shell lines of README.txt on `files`, and return the completed process."""
        shutil.rmtree(self.directory / "unzipped", ignore_errors=True)
        for name, content in files.items():
            self.write_file(f"unzipped/{name}", content)
        lines = files["README.txt"].decode().splitlines()
        script = "\n".join(line for line in lines if line.startswith("    "))
        return subprocess.run(
            ["sh", "-c", script], cwd=self.directory / "unzipped", capture_output=True, text=True
        )

    def test_pack_verifies_without_workspace(self):
        self.clean_delivery("B1,1.00,Dune,ok\n")
        self.clean_delivery("B1,1.00,Dune,ok\nC1,2.00,Elm,ok\n")
        head = self.run_json("verify")["head"]
        self.export_pack("--all")
        (self.directory / "pack.zip").rename(self.directory / "all.zip")
        files = self.export_pack()
        self.assertEqual({name[5:9] for name in files if name[:5] == "runs/"}, {"0003", "0004"})
        self.run_rowcall("verify", "--data", "pack.zip")
        shutil.rmtree(self.directory / "feed.rowcall")
        for name, rerun_count in (("pack.zip", 1), ("all.zip", 4)):
            result = self.run_json("verify", name, "--rerun", "--pub", "config/rowcall/key.pub")
            self.assertEqual((result["head"], result["rerun"]), (head, rerun_count))
        self.run_rowcall("keygen", "--key", "other")
        self.run_rowcall("verify", "pack.zip", "--pub", "other.pub", expected_exit_code=1)
        self.assert_stderr_contains("pack.zip/receipts/0001.json", "another key")

    def test_report_has_values_approver_and_signatures(self):
        self.run_rowcall("policy", "--approve-above", "100")
        self.run_rowcall("decide", "drop", "4", "--note", "insolvent")
        with sqlite3.connect(self.directory / "feed.rowcall/review.db") as journal:
            journal.execute("UPDATE decisions SET who = 'colleague' WHERE pending")
        journal.close()
        self.run_rowcall("approve", "3")
        files = self.export_pack()
        text = PageParser(files["report.html"].decode()).text_chunks
        public_key = self.read_file("config/rowcall/key.pub").splitlines()[1]
        for chunk in ("Reconciliation", "in.csv line 3", "A2, Birch", "2O.00", "20.00", "letter O",
                      "okay", "A3, Cedar", "colleague", f"Key 1: {public_key}"):
            self.assertIn(chunk, text)
        self.assertRegex("\n".join(text), r", receipt 4, signed\ninsolvent")
        changes = list(csv.DictReader(io.StringIO(files["decisions.csv"].decode())))
        self.assertEqual(
            [(row["old_value"], row["new_value"], row["amount"]) for row in changes],
            [("2O.00", "20.00", "20.00"), ("okay", "ok", ""), ("clean", "dropped", "250.00")],
        )
        self.assertEqual([bool(row["approver"]) for row in changes], [False, False, True])
        self.run_rowcall("verify", "pack.zip")

    def test_pack_includes_applicable_decision_from_other_delivery(self):
        self.clean_delivery("A1,11.00,Acme,ok\n")
        self.run_rowcall("decide", "prefer", "2", "--run", "3", "--note", "corrected price")
        self.run_rowcall("replay")
        run = self.run_json("status", expected_exit_code=(0, 3))["deliveries"][0]["run"]
        report = self.export_pack("--run", run)["report.html"].decode()
        self.assertIn("Delivery 2: Prefer line 2", report)
        self.assertIn("corrected price", report)
        self.run_rowcall("verify", "pack.zip", "--rerun")

    def test_verify_reports_modified_or_removed_file(self):
        files = self.export_pack()
        rng = random.Random(1)
        for name, content in files.items():
            with self.subTest(name=name):
                for _ in range(10 if name == "SHA256SUMS" else 1):
                    changed = bytearray(content)
                    changed[rng.randrange(len(content))] ^= rng.randrange(1, 256)
                    self.assert_failure_names(files | {name: changed}, name)
                self.assert_failure_names({n: c for n, c in files.items() if n != name}, name)

    def test_verify_reports_modification_with_updated_checksums(self):
        files = self.export_pack()
        for name in files.keys() - {"SHA256SUMS", "review.db"}:
            with self.subTest(name=name):
                changed = bytes([files[name][0] ^ 1]) + files[name][1:]
                self.assert_failure_names(update_checksums(files | {name: changed}), name)
                remaining = {n: c for n, c in files.items() if n != name}
                self.assert_failure_names(update_checksums(remaining), name)

    def test_added_file_is_reported_and_not_extracted(self):
        files = self.export_pack()
        (self.directory / "temp").mkdir()
        self.env["TMPDIR"] = str(self.directory / "temp")
        for name in ("extra.txt", "../../extra", f"{self.directory}/extra", "receipts/0003.json"):
            self.assert_failure_names(files | {name: b"x"}, name)
            self.assert_failure_names(update_checksums(files | {name: b"x"}), name)
        self.write_pack([*files.items(), ("report.html", b"x")])
        self.run_rowcall("verify", "changed.zip", expected_exit_code=1)
        self.assert_stderr_contains("two files named report.html")
        self.assertEqual([*self.directory.glob("extra"), *self.directory.glob("temp/*")], [])
        self.write_pack([("runs/", b""), *reversed(files.items())])
        self.run_rowcall("verify", "changed.zip")

    def test_export_replaces_only_an_intact_pack(self):
        self.export_pack()
        self.export_pack()
        with zipfile.ZipFile(self.directory / "pack.zip", "a") as pack:
            pack.writestr("findings.txt", "the auditor's notes")
        self.run_rowcall("export", "pack.zip", expected_exit_code=64)
        self.assert_stderr_contains("not an untouched export")

    def test_readme_script_requires_only_sha256sum_and_openssl(self):
        files = self.export_pack()
        result = self.run_recipe(files)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn(self.run_json("verify")["head"], result.stdout)
        self.assertIn(self.read_file("config/rowcall/key.pub").splitlines()[1], result.stdout)
        self.assertNotEqual(self.run_recipe(files | {"report.html": b"x"}).returncode, 0)
        clean_name = next(name for name in files if name.endswith("clean.csv"))
        for name in (clean_name, "receipts/0002.json", "receipts/0001.sig"):
            result = self.run_recipe(update_checksums(files | {name: files[name] + b" "}))
            self.assertIn(f"FAILED: {name.removesuffix('json')}", result.stderr)
            self.assertNotEqual(result.returncode, 0)
