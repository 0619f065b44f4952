"""Unusual file systems, streams, signals and library configurations."""

import os
import signal
import struct

import faults
import harness

CLEAN = ("clean", "in.csv", "-r", "feed.json")


class Environment(faults.Case):
    def setUp(self):
        super().setUp()
        self.workspace = self.directory / "feed.rowcall"
        self.write_file("feed.json", harness.BASE_RULES)
        self.write_file("in.csv", "id,amount\na,1.00\n")

    def assert_workspace_private(self):
        for path in [self.workspace, *self.workspace.rglob("*")]:
            self.assertEqual(path.stat().st_mode & 0o7077, 0, path)
            self.assertEqual([name for name in os.listxattr(path) if "acl" in name], [], path)

    def test_new_workspace_is_private_in_setgid_directory(self):
        self.directory.chmod(0o2775)
        self.run_clean()
        self.assert_workspace_private()

    def test_new_workspace_inherits_no_acl(self):
        # ACL version 2, with rwx for the owner, user 4242, the group, the mask and others.
        entries = [struct.pack("<HHi", tag, 7, 4242 if tag == 2 else -1)
                   for tag in (1, 2, 4, 16, 32)]
        try:
            os.setxattr(self.directory, "system.posix_acl_default", b"\2\0\0\0" + b"".join(entries))
        except OSError:
            self.skipTest("the file system has no ACLs")
        self.run_clean()
        self.assert_workspace_private()

    def test_latest_falls_back_to_text_file_without_symlink_support(self):
        for rows in ("a,1.00", "b,2.00"):
            self.write_file("in.csv", f"id,amount\n{rows}\n")
            report = self.run_clean(env=self.build_fault_env("symlink", 1, "always"))
            self.assertEqual(
                "feed.rowcall/" + self.read_file("feed.rowcall/latest"), report["folder"]
            )
            self.run_rowcall("verify")

    def test_rerun_copies_files_without_hard_link_support(self):
        self.write_file("in.csv", "id,amount\na,1.00\nb,x\n")
        self.run_clean()
        self.run_rowcall("decide", "drop", 3, "--note", "asked")
        report = self.run_json("replay", env=self.build_fault_env("link", 1, "always"))
        self.assertEqual((self.directory / report["folder"] / "clean.csv").stat().st_nlink, 1)
        self.run_rowcall("verify")

    def test_stdout_write_error_after_publish_returns_exit_code_3(self):
        with open("/dev/full", "wb") as full_device:
            self.assertEqual(self.wait_for_exit(self.start_process(*CLEAN, stdout=full_device)), 3)
        self.assert_stderr_contains("cannot write the output")
        self.assertTrue((self.workspace / "latest/clean.csv").exists())

    def test_signal_removes_temporary_files(self):
        self.run_clean()
        temp_directory = self.directory / "scratch"
        temp_directory.mkdir()
        self.env["TMPDIR"] = str(temp_directory)
        commands = [("verify", "--rerun"), *[("export", f"scratch/{name}")
                                             for name in ("a.xlsx", "a.htm")]]
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
            for command in commands:
                with self.subTest(signal=number, command=command):
                    process = self.stop_at_call("sync", "scratch/", *command)
                    self.assertNotEqual(list(temp_directory.iterdir()), [])
                    process.send_signal(number)
                    self.assertIn(self.wait_for_exit(process), (0, -number))
                    self.assertEqual(list(temp_directory.iterdir()), [])

    def test_invalid_openssl_configuration_is_reported(self):
        path = self.write_file(
            "openssl.cnf",
            "openssl_conf = init\n[init]\nproviders = providers\n"
            "[providers]\nnull = null\n[null]\nactivate = 1\n",
        )
        self.run_rowcall(*CLEAN, env={"OPENSSL_CONF": str(path)}, expected_exit_code=1)
        self.assert_stderr_contains("SHA-256", str(path))
        self.assertFalse(self.workspace.exists())
