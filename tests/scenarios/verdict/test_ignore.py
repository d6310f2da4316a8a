"""--ignore says that a finding is intended."""

import json

import pytest
from harness import CUDAWHY


def severities(stdout):
    report = json.loads(stdout)
    return report["verdict"], {f["code"]: f["severity"] for f in report["findings"]}


def test_an_ignored_fallback_passes_run_and_report(without_gpu):
    machine, command = without_gpu.machine, without_gpu.script("has_gpu()")
    strict = ["-o", "t.jsonl", "--fail-on", "warning"]
    assert machine.cudawhy(*strict, "--ignore", "device-hidden", *command).returncode == 1
    assert machine.cudawhy(*strict, "--ignore", "driver-missing", *command).returncode == 0
    assert machine.cudawhy("report", "t.jsonl").returncode == 1
    ignoring = ["report", "--format", "json", "--ignore", "device-hidden,driver-missing"]
    run = machine.cudawhy(*ignoring, "t.jsonl")
    assert (run.returncode, *severities(run.stdout)) == (0, "clean", {"driver-missing": "note"})
    assert machine.cudawhy(*ignoring, "--group", "t.jsonl", "t.jsonl").returncode == 0


def test_ignoring_its_cause_does_not_clear_a_failed_job(without_gpu):
    trace = without_gpu.trace("ctypes.CDLL('libcuda.so.1')").trace
    run = without_gpu.machine.cudawhy("report", "--format=json", "--ignore=driver-missing", trace)
    assert severities(run.stdout) == ("unknown", {"driver-missing": "note"})
    text = without_gpu.machine.cudawhy("report", "--ignore=driver-missing", trace).stdout
    assert "  ignored      driver-missing\n" in text


def test_a_check_passes_if_every_cause_is_ignored(bare_machine):
    assert bare_machine.cudawhy("check", "--ignore", "device-hidden").returncode == 1
    run = bare_machine.cudawhy("check", "--ignore", "driver-missing")
    assert run.returncode == 0
    assert run.stdout.startswith("cudawhy: check passed, apart from what --ignore names\n")


def test_attach_takes_it_too(with_gpu):
    attach = "subprocess.run([sys.argv[1], 'attach', *sys.argv[2:], str(os.getpid())])"
    command = [*with_gpu.script(f"ctypes.CDLL('libcuda.so.1')\n{attach}"), CUDAWHY, "--format=json"]
    for options, severity in ([], "warning"), (["--ignore", "gpu-unused"], "note"):
        run = with_gpu.machine.run(*command, *options, LD_LIBRARY_PATH=with_gpu.libraries)
        assert severities(run.stdout)[1] == {"gpu-unused": severity}


@pytest.mark.parametrize(
    ("code", "complaint"),
    [("driver-mising", "did you mean driver-missing"), ("", "needs a finding code")],
)
def test_an_unknown_code_is_refused(machine, code, complaint):
    run = machine.cudawhy("--ignore", code, "echo", "ran")
    assert (run.returncode, run.stdout) == (125, "")
    assert complaint in run.stderr
