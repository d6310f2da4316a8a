"""The parts of tests/support whose mistakes would make other tests pass or fail wrongly."""

import ctypes
import subprocess

import compile_cache
import doubles
import gpus
import pytest
from harness import calling


@pytest.fixture
def _empty_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(compile_cache, "CACHE", tmp_path / "cache")


def needed_by(library):
    return subprocess.check_output(["readelf", "-d", library], text=True, timeout=120)


@pytest.mark.usefixtures("_empty_cache")
def test_an_equal_build_runs_no_compiler(monkeypatch, tmp_path):
    def build(directory):
        dependency = doubles.library(directory / "libdependency.so")
        return doubles.library(directory / "libuser.so", needs=[dependency]).read_bytes()

    first = build(tmp_path / "first")
    monkeypatch.setattr(compile_cache, "_run", lambda *command: pytest.fail(f"ran {command}"))
    assert build(tmp_path / "second") == first


@pytest.mark.usefixtures("_empty_cache")
def test_a_changed_source_or_header_is_compiled_again(tmp_path):
    source = tmp_path / "answer.c"
    for in_source, in_header in (1, 10), (2, 10), (2, 20):
        source.write_text(f'#include "answer.h"\nint answer(void) {{ return {in_source} + N; }}')
        (tmp_path / "answer.h").write_text(f"#define N {in_header}")
        compile_cache._header_digest.cache_clear()
        library = doubles.library(tmp_path / f"lib{in_source + in_header}.so", str(source))
        assert ctypes.CDLL(library).answer() == in_source + in_header


@pytest.mark.usefixtures("_empty_cache")
def test_a_changed_dependency_is_linked_again(tmp_path):
    for soname in "libone.so", "libtwo.so":
        dependency = doubles.library(tmp_path / "libdependency.so", soname=soname)
        assert soname in needed_by(doubles.library(tmp_path / "libuser.so", needs=[dependency]))
    for name in "first.so", "second.so":
        no_soname = doubles.build("doubles/plain.c", tmp_path / name, "-shared", "-fPIC")
        assert name in needed_by(doubles.library(tmp_path / "libuser.so", needs=[no_soname]))


@pytest.mark.parametrize(("ignores_stalls", "causes"), [(True, ["out-of-memory"]), (False, [])])
def test_a_stall_changes_no_diagnosis(host, env, tmp_path, ignores_stalls, causes):
    machine = host.gpu().machine
    code = calling(gpus.library(tmp_path, "RUNTIME"), "cudaMalloc", then="sys.exit(1)")
    variables = {
        "LD_LIBRARY_PATH": gpus.driver(tmp_path).parent,
        "DOUBLE_FAULTS": "cuMemAlloc_v2=2",
    }
    run = machine.trace(env.python, "-c", code, **variables)
    (end,) = run.events("exit")
    run.trace.write_text(run.trace.read_text().replace(str(end["time"]), str(end["time"] + 10**8)))
    machine.ignores_stalls = ignores_stalls
    machine.remove_stalls(run.trace)
    findings = machine.report_on(run.trace)["findings"]
    assert [finding["code"] for finding in findings if finding["severity"] == "cause"] == causes
