"""Run rowcall as other accounts, which are numeric user ids in one group. This requires root."""

import json
import os
import shutil
import subprocess
import unittest

import harness

GROUP, AUTHOR, APPROVER, READER = 61000, 61001, 61002, 61003
requires_root = unittest.skipUnless(os.geteuid() == 0, "only root can act as other accounts")


class SharedWorkspace:
    """Mixin of harness.Case: feed.rowcall and its directory are writable by GROUP."""

    def share_directory(self):
        """Create feed.rowcall, and a copy of the program that every account can execute."""
        (self.directory / "feed.rowcall").mkdir(exist_ok=True)
        self.program = shutil.copy(harness.PROGRAM, self.directory / "rowcall")
        for path in [self.directory, *self.directory.rglob("*")]:
            os.chown(path, AUTHOR, GROUP)
            path.chmod(0o2775 if path.is_dir() else 0o775)

    def write_shared_file(self, name, content):
        self.write_file(name, content).chmod(0o664)

    def run_as_user(self, user, *args, expected_exit_code=0):
        """Like run_rowcall, as `user`. READER is not a member of GROUP."""
        result = subprocess.run(
            [self.program, *map(str, args)],
            cwd=self.directory,
            env=self.env | {"XDG_CONFIG_HOME": str(self.directory / f"config-{user}")},
            user=user,
            group=user,
            extra_groups=[] if user == READER else [GROUP],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        self.stderr = result.stderr
        self.assertEqual(result.returncode, expected_exit_code, f"rowcall {args}: {self.stderr}")
        self.assertNotRegex(self.stderr, "Sanitizer|runtime error:")
        return result.stdout

    def run_json_as_user(self, user, *args, **kwargs):
        return json.loads(self.run_as_user(user, *args, "--json", **kwargs))
