"""A load that succeeded is never counted as failed, and one that failed still is."""

import re

import doubles
import pytest


@pytest.fixture
def outcomes(machine, tmp_path):
    def outcomes(case, library, status=0):
        program = doubles.build("programs/reloader.c", tmp_path / "reloader", "-pthread", "-ldl")
        plugin = doubles.library(tmp_path / "plugin.so", "programs/reloader.c", "-pthread", "-ldl")
        run = machine.trace(program, case, library, plugin)
        assert run.status == status
        assert len(run.events("map") + run.events("unmap")) < 200
        log = machine.cudawhy("log", run.trace).stdout
        found = re.findall(
            r"dlopen \S*libcudnn.* by reloader: (loaded|failed|outcome not seen)", log
        )
        return set(found), [finding["code"] for finding in run.report["findings"]]

    return outcomes


@pytest.mark.parametrize(
    ("case", "flags", "expected"),
    [
        ("after_cycles", [], "loaded"),
        ("after_cycles", ["-nostartfiles"], "loaded"),
        ("another_thread_closes", ["-nostartfiles"], "loaded"),
        ("unseen_error", [], "loaded"),
        ("thread_exits", ["-nostartfiles"], "outcome not seen"),
    ],
)
def test_a_load_that_succeeded(outcomes, tmp_path, case, flags, expected):
    library = doubles.library(tmp_path / "lib/libcudnn.so.8", "doubles/plain.c", *flags)
    assert outcomes(case, library) == ({expected}, [])


@pytest.mark.parametrize("flags", [[], ["-nostartfiles"]], ids=["init", "no-init"])
@pytest.mark.parametrize("case", ["threads", "fork"])
def test_a_load_that_races_an_unload(outcomes, tmp_path, case, flags):
    library = doubles.library(tmp_path / "lib/libcudnn.so.8", "doubles/plain.c", *flags)
    seen, findings = outcomes(case, library)
    assert (seen - {"outcome not seen"}, findings) == ({"loaded"}, [])


def test_a_failure_whose_error_died_with_its_thread(outcomes, tmp_path):
    seen, findings = outcomes("thread_exits", tmp_path / "lib/libcudnn.so.8", status=9)
    assert (seen, len(findings)) == ({"failed"}, 1)
