"""Runs commands with and without cudawhy, always under a time limit."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import reports
import stalls
from platforms import PLATFORM
from venvs import Environment as Environment
from waiting import TIME_LIMIT as TIME_LIMIT

CUDAWHY = PLATFORM.build / "cudawhy"
SHIM = PLATFORM.build / "libcudawhy.so"


def calling(library, *functions, then=""):
    """Python code that calls each function through ctypes, with one pointer, and prints results."""
    return (
        f"import ctypes, os, sys\nlibrary = ctypes.CDLL({os.fsdecode(library)!a})\n"
        f"results = [library[f](ctypes.byref(ctypes.c_void_p())) for f in {functions!r}]\n"
        f"print(*results, flush=True)\n{then}"
    )


@dataclass
class Traced:
    status: int
    stdout: str
    stderr: str  # the program's own
    text: str  # the report that followed it
    report: dict
    trace: Path
    mapped: set

    def findings(self, severity):
        return [f for f in self.report["findings"] if f["severity"] == severity]

    @property
    def causes(self):
        return [finding["code"] for finding in self.findings("cause")]

    @property
    def warnings(self):
        return [finding["code"] for finding in self.findings("warning")]

    @property
    def verdict(self):
        return self.report["verdict"]

    @property
    def cause(self):
        (only,) = self.findings("cause")
        return only

    def evidence(self, label):
        return [item["text"] for item in self.cause["evidence"] if item["label"] == label]

    @property
    def failures(self):
        return {
            (c["function"], c["status"]): c["count"] for c in self.report["calls"] if c["status"]
        }

    def library(self, soname):
        (only,) = [entry for entry in self.report["libraries"] if entry["soname"] == soname]
        return only

    def events(self, kind):
        records = map(json.loads, self.trace.read_text().splitlines())
        return [record for record in records if record.get("type") == kind]


class Checked(Traced):
    """The result of `cudawhy check`. Its `stdout` is the text report."""

    @property
    def outcomes(self):
        return {row["name"]: row["outcome"] for row in self.report["checks"]}

    @property
    def failed(self):
        return [name for name, outcome in self.outcomes.items() if outcome == "failed"]

    def row(self, name):
        (only,) = [row for row in self.report["checks"] if row["name"] == name]
        return only


class Machine:
    """A home directory, a bare environment, and optionally a sandbox to run things in."""

    ignores_stalls = False

    def __init__(self, directory, sandbox=()):
        self.folder = directory
        self.sandbox = list(sandbox)
        self.time_limit = TIME_LIMIT
        self.home = directory / "home"
        self.home.mkdir(exist_ok=True)
        self.state = self.home / ".local/state/cudawhy"

    def environment(self, **variables):
        base = {"PATH": os.environ["PATH"], "HOME": self.home, "LC_ALL": "C.UTF-8"}
        return {name: str(value) for name, value in (base | variables).items() if value is not None}

    def run(self, *command, stdin="", **variables):
        return self._run_unconfined(*self.sandbox, *command, stdin=stdin, **variables)

    def _run_unconfined(self, *command, stdin="", **variables):
        return subprocess.run(
            [str(word) for word in command],
            env=self.environment(**variables),
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            text=True,
            errors="surrogateescape",
            timeout=self.time_limit,
        )

    def cudawhy(self, *arguments, **variables):
        return self.run(CUDAWHY, *arguments, **variables)

    def _read_trace(self, *arguments, stdin=""):
        """Runs a subcommand that only reads a trace, and so needs no sandbox."""
        return self._run_unconfined(CUDAWHY, *arguments, stdin=stdin)

    def take_mapped_files(self):
        """Returns and clears the files that doubles.program programs had mapped, but the shim."""
        paths = set()
        for listing in self.folder.glob("*.mapped"):
            paths |= {(listing.stem, path) for path in listing.read_text().splitlines()}
            listing.unlink()
        # TSan maps a deleted file that is named after its pid.
        return {(p, path) for p, path in paths if path != str(SHIM) and "(deleted)" not in path}

    def report_on(self, trace):
        """The JSON report. It must fit the schema, and a redacted copy must diagnose alike."""
        reported = self._read_trace("report", "--format", "json", trace)
        report = reports.parsed(reported.stdout)
        assert reported.returncode == (report["verdict"] == "fault")
        shared = self._read_trace("share", trace, "-o", "-")
        assert "  diagnosis    the same: " in shared.stderr
        copy = self._read_trace("report", "--format", "json", "-", stdin=shared.stdout)
        assert reports.diagnosis(json.loads(copy.stdout)) == reports.diagnosis(report)
        return report

    def trace(self, *command, **variables):
        """Runs the command with and without cudawhy, and requires that it behaves the same."""
        trace = self.folder / "trace.jsonl"
        self.take_mapped_files()
        plain = self.run(*command, **variables)
        mapped = self.take_mapped_files()
        traced = self.cudawhy("run", "-o", trace, "--", *command, **variables)
        assert (traced.returncode, traced.stdout) == (plain.returncode, plain.stdout), traced.stderr
        assert traced.stderr.startswith(plain.stderr + "cudawhy: "), traced.stderr
        assert self.take_mapped_files() == mapped
        text = traced.stderr[len(plain.stderr) :]
        if self.remove_stalls(trace):
            text = self._read_trace("report", trace).stdout
        print(text)
        report = self.report_on(trace)
        return Traced(plain.returncode, plain.stdout, plain.stderr, text, report, trace, mapped)

    def check(self, *arguments, **variables):
        """Runs a check, and requires that its trace gives the same report again."""
        trace = self.folder / "check.jsonl"
        run = self.cudawhy("check", "-o", trace, *arguments, **variables)
        print(run.stdout)
        assert run.stderr == ""
        text = run.stdout.replace(f"  trace        {trace}\n", "")
        assert self._read_trace("report", trace).stdout == text
        report = self.report_on(trace)
        assert run.returncode == (0 if report["ok"] else 1)
        return Checked(run.returncode, text, "", text, report, trace, set())

    def report_on_edited(self, run, old, new):
        """The JSON report on the trace with `old` replaced, for a state that cannot be staged."""
        text = run.trace.read_text()
        assert old in text
        return self._report_on_text(text.replace(old, new))

    def _report_on_text(self, text):
        return json.loads(self._read_trace("report", "--format", "json", "-", stdin=text).stdout)

    def remove_stalls(self, trace):
        """Rewrites the times in a trace if delays changed its diagnosis. Returns whether it did."""
        text = trace.read_text() if self.ignores_stalls else ""
        if not (quick := stalls.compressed(text)):
            return False
        before, after = (reports.diagnosis(self._report_on_text(each)) for each in (text, quick))
        if before != after:
            trace.write_text(quick)
        return before != after

    def cure(self, run, *command, **variables):
        """Requires that the cause's fix is a checked setting, and that it fixes the command."""
        fix = run.cause["fix"]
        assert (fix["confidence"], fix["commands"]) == ("checked", [])
        cured = self.trace(*command, **(variables | fix["env"]))
        assert (cured.status, cured.verdict, cured.warnings) == (0, "clean", [])
        return cured
