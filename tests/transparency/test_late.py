"""Repeats test_unchanged.py for a shim that is loaded into a process that is already running."""

import json
import shutil

import doubles
import pytest
import test_unchanged
from harness import SHIM, Machine, Traced

# These need the shim to be preloaded, or need the launcher to report a crash.
ONLY_FOR_A_PRELOAD = {
    "test_a_program_with_asan_defaults_of_its_own_runs",
    "test_a_failed_dlsym_is_recorded_though_the_program_calls_null",
    "test_another_dlopen_wrapper_works_before_and_after_ours",
    "test_the_same_files_are_mapped",
    "test_the_shim_needs_only_old_glibc_and_exports_only_its_hooks",
    # These run on a machine of their own, and so would only be repeated.
    "test_a_full_disk_costs_only_events",
    "test_a_read_only_directory_costs_only_events",
    # ASan refuses the preload with which this file starts the shim.
    "test_sanitized_programs_run",
}

globals().update(
    (name, test)
    for name, test in vars(test_unchanged).items()
    if name.startswith("test_") and name not in ONLY_FOR_A_PRELOAD
)


class WatchingMachine(Machine):
    def cudawhy(self, *arguments, **variables):
        return super().cudawhy(*arguments, CUDAWHY_DIR=self.folder / "late/events", **variables)

    def trace(self, *command, **variables):
        watcher = doubles.library(
            self.folder / "late/libwatcher.so", "programs/late_watcher.c", "-ldl"
        )
        events, trace = self.folder / "late/events", self.folder / "trace.jsonl"
        preloads = filter(None, [variables.get("LD_PRELOAD"), watcher])
        variables |= {"LD_PRELOAD": ":".join(map(str, preloads)), "CUDAWHY_DIR": events}
        shutil.rmtree(events, ignore_errors=True)
        self.take_mapped_files()
        plain = self.run(*command, **variables, WATCH_WITH="")
        mapped = self.take_mapped_files()
        watched = self.run(*command, **variables, WATCH_WITH=SHIM)
        assert (watched.returncode, watched.stdout, watched.stderr) == (
            plain.returncode,
            plain.stdout,
            plain.stderr,
        )
        assert self.take_mapped_files() == mapped
        assert self.cudawhy("collect", events, "-o", trace).stderr == ""
        text = self.cudawhy("report", trace).stdout
        report = json.loads(self.cudawhy("report", "--format", "json", trace).stdout)
        assert "tracing started late" in text
        report["not_seen"] = [line for line in report["not_seen"] if "started late" not in line]
        return Traced(plain.returncode, plain.stdout, plain.stderr, text, report, trace, mapped)


@pytest.fixture
def machine(tmp_path):
    return WatchingMachine(tmp_path)


def test_another_dlopen_wrapper_keeps_its_place(machine, exerciser, watched, tmp_path):
    other = doubles.library(tmp_path / "libinterposer.so", "programs/interposer.c", "-ldl")
    watcher = doubles.library(tmp_path / "libwatcher.so", "programs/late_watcher.c", "-ldl")
    variables = {"LD_PRELOAD": f"{other}:{watcher}", "CUDAWHY_DIR": tmp_path / "late/events"}
    run = machine.run(exerciser, "one_failure", watched, WATCH_WITH=SHIM, **variables)
    assert run.stdout == f"interposer saw {SHIM}\ninterposer saw {watched}\n4000\n"
    assert f"dlopen {watched} (NOW) by exerciser: loaded" in machine.cudawhy("log").stdout


def test_opening_the_shim_does_not_start_it(machine, exerciser, tmp_path):
    machine.run(exerciser, "undefined_symbols", SHIM, CUDAWHY_DIR=tmp_path / "events")
    assert not (tmp_path / "events").exists()
