"""`cudawhy diff`, on test doubles of two containers."""

import json
import shutil
import sys

import doubles
import gpus
import pytest
import reports
from harness import calling


@pytest.fixture
def record(host, tmp_path):
    """Traces cudnnCreate in an installation of its own, and then removes that."""
    host.gpu()

    def record(name, cudnn="8.9.6", driver=12090, faults=None, before="", root=None, **variables):
        root = tmp_path / (root or name)
        gpus.driver(root, cuda=driver)
        soname = gpus.library(root, "CUDNN", cudnn).name
        code = before + calling(soname, "cudnnCreate", then="sys.exit(results[0] != 0)")
        variables |= {"LD_LIBRARY_PATH": root, "DOUBLE_FAULTS": faults}
        run = host.machine.trace(sys.executable, "-c", code, **variables)
        shutil.rmtree(root)
        return run.trace.rename(tmp_path / f"{name}.jsonl")

    return record


def differences(machine, good, bad):
    run = machine.cudawhy("diff", "--format", "json", good, bad)
    found = json.loads(run.stdout)["differences"]
    assert run.returncode == bool(found)
    return found


def subjects(found):
    return [(difference["kind"], difference["subject"]) for difference in found]


def test_the_library_that_failed_comes_before_the_rest(machine, record):
    good = record("good")
    bad = record("bad", "8.9.7", driver=12040, faults="cudnnCreate=1")
    found = differences(machine, good, bad)
    assert subjects(found) == [
        ("status", "cudnnCreate"),
        ("library", "libcudnn"),
        ("driver", "the driver's CUDA"),
        ("variable", "LD_LIBRARY_PATH"),
        ("location", "libcuda"),
        ("ending", "ending"),
    ]
    assert (found[0]["good"], found[0]["bad"]) == (
        "CUDNN_STATUS_SUCCESS (0)",
        "CUDNN_STATUS_NOT_INITIALIZED (1)",
    )
    assert (found[1]["good"][:5], found[1]["bad"][:5]) == ("8.9.6", "8.9.7")


def test_two_like_runs_do_not_differ(machine, record):
    first, second = record("first", root="same"), record("second", root="same")
    assert differences(machine, first, second) == []
    assert "no difference was recorded" in machine.cudawhy("diff", first, second).stdout


def test_an_empty_variable_is_not_an_unset_one(machine, record):
    good, bad = record("good", root="same"), record("bad", root="same", CUDA_VISIBLE_DEVICES="")
    assert subjects(differences(machine, good, bad))[0] == ("finding", "device-hidden")
    assert "good  (unset)\n  bad   (empty)" in machine.cudawhy("diff", good, bad).stdout


def test_a_library_that_only_the_bad_run_has_outranks_one_that_it_never_reached(
    machine, record, tmp_path
):
    late, intruder = (doubles.library(tmp_path / name) for name in ("liblate.so", "lib\x1b[2J.so"))
    good = record("good", root="same", before=calling(late))
    bad = record("bad", root="same", before=calling(intruder))
    assert [kind for kind, _ in subjects(differences(machine, good, bad))] == ["library", "unused"]
    assert "library: lib\\x1b[2J" in machine.cudawhy("diff", good, bad).stdout


@pytest.mark.parametrize("arguments", [[], ["one"], ["-", "-"], ["/etc/passwd", "/no/such/file"]])
def test_bad_input(machine, arguments):
    run = machine.cudawhy("diff", *arguments)
    assert (run.returncode, run.stdout, run.stderr[:9]) == (2, "", "cudawhy: ")


def test_one_code_with_two_culprits_is_a_difference(machine):
    trace = reports.stored("library-missing")
    (machine.folder / "other").write_text(trace.read_text().replace("cudnn_ops", "cudnn_cnn"))
    run = machine.cudawhy("diff", trace, "other")
    assert (run.returncode, "finding: library-missing" in run.stdout) == (1, True)


def test_stand_ins_are_not_taken_for_equal(machine):
    machine.cudawhy("share", reports.STORED[0], "-o", "shared")
    assert "redacted values cannot be compared" in machine.cudawhy("diff", *["shared"] * 2).stdout
