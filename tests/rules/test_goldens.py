"""Stored traces must give their stored reports. See tests/support/goldens.py."""

import difflib
import json
import re
import sys

import goldens
import pytest

CODES = re.findall(r"^### `(.+)`$", (goldens.ROOT / "docs/causes.md").read_text(), re.MULTILINE)
TRACES = goldens.traces()


def name_of(trace):
    return f"{trace.parent.name}/{trace.stem}"


def expected_report(trace):
    return json.loads(trace.with_suffix(".expected.json").read_text("utf-8"))


def codes_in(trace):
    return [finding["code"] for finding in expected_report(trace)["findings"]]


@pytest.mark.parametrize("trace", TRACES, ids=name_of)
def test_the_reports_are_the_expected_ones(trace):
    differences = []
    for path, text in goldens.current_reports(trace).items():
        expected = path.read_text("utf-8")
        differences += difflib.unified_diff(
            expected.splitlines(keepends=True), text.splitlines(keepends=True), str(path), "actual"
        )
    if differences:
        advice = "If the change is intended, run `make goldens` and review `git diff`.\n"
        pytest.fail(advice + "".join(differences), pytrace=False)


def test_there_is_a_directory_for_each_code_and_no_other():
    assert {trace.parent.name for trace in TRACES} == {*CODES, goldens.NO_FINDING}


@pytest.mark.parametrize("code", CODES)
def test_broken_traces_give_the_code_and_healthy_twins_are_clean(code):
    traces = [trace for trace in TRACES if trace.parent.name == code]
    healthy = [trace for trace in traces if goldens.is_healthy(trace)]
    broken = [trace for trace in traces if not goldens.is_healthy(trace)]
    assert healthy
    assert broken
    assert [trace.name for trace in broken if code not in codes_in(trace)] == []
    for trace in healthy:
        assert (expected_report(trace)["verdict"], codes_in(trace)) == ("clean", []), trace.name


def test_traces_without_a_code_give_no_finding():
    for trace in goldens.GOLDENS.glob(f"{goldens.NO_FINDING}/*.jsonl"):
        assert codes_in(trace) == [], trace.name


def test_no_trace_shows_the_machine_that_made_it():
    details = {name_of(t): goldens.machine_details(t.read_text("utf-8")) for t in TRACES}
    assert {name: found for name, found in details.items() if found} == {}


def test_scrubbing_replaces_this_machines_details(machine, tmp_path):
    trace = tmp_path / "trace.jsonl"
    machine.cudawhy("run", "-o", trace, "--", sys.executable, "-c", "import ctypes; exit(1)")
    original = trace.read_text("utf-8")
    (boot,) = set(re.findall(r'"boot":"([^"]+)"', original))
    assert {str(tmp_path), boot} <= set(goldens.machine_details(original))
    scrubbed = goldens.scrubbed(original)
    assert goldens.machine_details(scrubbed) == []
    assert f'"cwd":"{goldens.PROJECT}"' in scrubbed
