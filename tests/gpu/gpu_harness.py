"""Runs the workloads with and without cudawhy, always under a time limit."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("CUDAWHY_TEST_BUILD") or HERE.parents[1] / "build").resolve()
CUDAWHY = BUILD / "cudawhy"
# A first import of PyTorch from a network file system can take minutes.
TIME_LIMIT = 300


class UnfitMachineError(Exception):
    pass


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str  # under cudawhy, with the text report at its end
    report: dict = None

    @property
    def result(self):
        """The result that a workload printed. Libraries may print to stdout too."""
        for line in reversed(self.stdout.splitlines()):
            if line.startswith("result "):
                return json.loads(line[len("result ") :])
        raise AssertionError(f"the workload gave no result{self}")

    def codes(self, severity):
        return [f["code"] for f in self.report["findings"] if f["severity"] == severity]

    def __str__(self):
        return f"\nexit status {self.status}\nstdout:\n{self.stdout}\nstderr:\n{self.stderr}"


def workload(name, *arguments):
    return [sys.executable, HERE / "workloads" / f"{name}.py", *arguments]


class Harness:
    def __init__(self):
        # A library is loaded from here, which a noexec mount forbids.
        is_noexec = os.statvfs(tempfile.gettempdir()).f_flag & os.ST_NOEXEC
        self._scratch = tempfile.TemporaryDirectory(dir=BUILD if is_noexec else None)
        self.folder = Path(self._scratch.name).resolve()
        self.traces = Path(os.environ.get("CUDAWHY_TEST_TRACES") or self.folder).resolve()
        self.traces.mkdir(parents=True, exist_ok=True)

    def close(self):
        self._scratch.cleanup()

    def run(self, command, **variables):
        # Each run prunes its state directory, so it must not be the user's.
        environment = {**os.environ, "XDG_STATE_HOME": str(self.folder), **variables}
        with subprocess.Popen(
            list(map(str, command)),
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as child:
            try:
                stdout, stderr = child.communicate(timeout=TIME_LIMIT)
            except BaseException:
                # Kill the whole group, since a surviving descendant would keep the GPU's memory.
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
                raise
        return Run(child.returncode, stdout, stderr)

    def ask(self, *arguments):
        """Runs a subcommand that prints a report."""
        run = self.run([CUDAWHY, *arguments])
        try:
            run.report = json.loads(run.stdout)
        except ValueError:
            raise AssertionError(f"cudawhy {arguments[0]} printed no JSON{run}") from None
        return run

    def trace(self, name, command, **variables):
        trace = self.traces / f"{name}.jsonl"
        # A trace left by an earlier run must not be mistaken for this run's.
        trace.unlink(missing_ok=True)
        run = self.run([CUDAWHY, "run", "-v", "-o", trace, "--", *command], **variables)
        run.report = self.ask("report", "--format", "json", trace).report
        return run

    def survey(self):
        """What PyTorch says of this machine when it is not traced."""
        for program in CUDAWHY, BUILD / "libcudawhy.so":
            if not program.exists():
                raise UnfitMachineError(
                    f"there is no {program}: run make, or set CUDAWHY_TEST_BUILD"
                )
        run = self.run(workload("survey"))
        if run.status:
            reason = run.stderr.strip() or f"the survey ended with status {run.status}"
            raise UnfitMachineError(f"these tests need an NVIDIA GPU and PyTorch\n{reason}")
        return run.result
