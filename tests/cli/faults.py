"""Run rowcall with faults.c preloaded, to fail, kill or stop it at a chosen call."""

import atexit
import functools
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import harness

SANITIZED = any(symbol in Path(harness.PROGRAM).read_bytes() for symbol in (b"__asan_", b"__tsan_"))
KINDS = ("write", "sync", "rename") + (() if SANITIZED else ("alloc",))


@functools.cache
def build_fault_library():
    build_directory = tempfile.mkdtemp(prefix="rowcall-faults-")
    atexit.register(shutil.rmtree, build_directory)
    library_path = f"{build_directory}/faults.so"
    flags = ["-std=c23", "-shared", "-fPIC", "-D_GNU_SOURCE"] + ["-DFAULTS_SANITIZED"] * SANITIZED
    compiler = shlex.split(os.environ.get("CC", "cc"))
    subprocess.run(
        [*compiler, *flags, "-o", library_path, Path(__file__).with_suffix(".c")], check=True
    )
    return library_path


class Case(harness.Case):
    def setUp(self):
        super().setUp()
        self.stopped = []

    def start_process(self, *args, env=None, **kwargs):
        """Start rowcall with `args` and return the process, which the test's cleanup kills."""
        kwargs = {
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "cwd": self.directory,
        } | kwargs
        # The tests may run as a background job, which inherits an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        process = subprocess.Popen([harness.PROGRAM, *args], env=self.env | (env or {}), **kwargs)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def wait_for_exit(self, process):
        """Resume `process` if it is stopped, wait for it, and return its exit code."""
        # SIGCONT to a running process could cancel the stop that LeakSanitizer waits for.
        if process in self.stopped:
            process.send_signal(signal.SIGCONT)
        self.stderr = process.communicate(timeout=300)[1].decode(errors="replace")
        self.assertNotRegex(self.stderr, "Sanitizer|runtime error:")
        return process.returncode

    def build_fault_env(self, kind, call_number, mode, path=None):
        """Return the environment that injects `mode` into call `call_number` of `kind`."""
        return {
            "LD_PRELOAD": build_fault_library(),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
            "FAULT_KIND": kind,
            "FAULT_AT": str(call_number),
            "FAULT_MODE": mode,
            "FAULT_COUNT": str(self.write_file("calls", bytes(8))),
        } | ({"FAULT_PATH": path} if path else {})

    def run_with_fault(self, kind, call_number, mode, *args):
        """Run rowcall with `args` and the fault of build_fault_env; return the exit code."""
        env = self.env | self.build_fault_env(kind, call_number, mode)
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        command = [harness.PROGRAM, *args]
        with subprocess.Popen(command, cwd=self.directory, env=env, **pipes) as process:
            return self.wait_for_exit(process)

    def get_call_count(self):
        """Return the number of calls of the injected kind that the last command made."""
        return int.from_bytes((self.directory / "calls").read_bytes(), sys.byteorder)

    def stop_at_call(self, kind, path, *args):
        """Start rowcall with `args`; return the process, stopped at a first `kind` call on `path`.
        """
        process = self.start_process(*args, env=self.build_fault_env(kind, 1, "stop", path))
        child_status = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        self.assertEqual(child_status.si_code, os.CLD_STOPPED)
        self.stopped.append(process)
        return process

    def kill_at_call(self, kind, path, *args):
        self.run_rowcall(
            *args,
            env=self.build_fault_env(kind, 1, "kill", path),
            expected_exit_code=-signal.SIGKILL,
        )
