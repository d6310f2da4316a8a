"""The package passes Python's exception to the shim, whether or not it is ever printed."""

import kernels
import outputs
import pytest

FAILS = """
def fail():
    try: {}['inner']
    except KeyError: raise ValueError('outer \\udcff') from None
"""
IN_A_CONSOLE = "import code; code.InteractiveInterpreter(globals()).runsource('fail()')"
# Copies the events just as a report starts.
COPIES_EVENTS = """
import os, shutil, sys
def copy(event, details):
    if event == "subprocess.Popen" and "attach" in details[1]:
        shutil.copytree("events", "at-report")
sys.addaudithook(copy)
"""


@pytest.fixture
def python(machine, env, package, tmp_path):
    def python(*lines, options=("job.py",), stdin="", **variables):
        (tmp_path / "job.py").write_text("\n".join(["import cudawhy, sys", FAILS, *lines]))
        variables |= {"PYTHONPATH": package, "CUDAWHY_DIR": tmp_path / "events"}
        return machine.run(env.python, *options, stdin=stdin, **variables)

    return python


@pytest.fixture
def kept(tmp_path):
    return lambda directory="events": outputs.kept_in(tmp_path / directory, "exception")


def has_the_chain(texts):
    (text,) = texts
    return "KeyError: 'inner'\n" in text and text.endswith("ValueError: outer \\udcff\n")


@pytest.mark.parametrize("options", [["job.py"], ["-m", "job"]], ids=" ".join)
@pytest.mark.parametrize(
    "hook", ["sys.excepthook", "lambda kind, *_: print(kind)", "lambda *_: sys.exit(3)"]
)
def test_an_uncaught_exception_is_kept_with_all_its_chain(python, kept, hook, options):
    lines = [f"sys.excepthook = {hook}", "fail()"]
    plain, watched = (python(first, *lines, options=options) for first in ("", "cudawhy.watch()"))
    assert plain.returncode in (1, 3)
    assert (watched.returncode, watched.stdout, watched.stderr) == (
        plain.returncode,
        plain.stdout,
        plain.stderr,
    )
    assert has_the_chain(kept())


def test_an_exception_that_the_program_survived_is_not_kept(python, kept):
    assert "ValueError" in python("cudawhy.watch()", IN_A_CONSOLE, "sys.exit(1)").stderr
    assert "ValueError" in python("cudawhy.watch(); fail()", options=["-i", "job.py"]).stderr
    assert kept() == []


def test_the_opt_out_covers_exceptions(python, kept):
    assert python("cudawhy.watch(); fail()", CUDAWHY_NO_OUTPUT=1).returncode == 1
    assert kept() == []


@pytest.mark.parametrize(
    "failing", ["try: fail()\nexcept ValueError: ", f"{IN_A_CONSOLE}\n"], ids=["handled", "last"]
)
def test_a_report_of_failure_has_the_exception_only_while_it_is_made(python, kept, failing):
    run = python("cudawhy.watch()", COPIES_EVENTS, f"{failing}cudawhy.report(failed=True)")
    assert run.returncode == 0
    assert (has_the_chain(kept("at-report")), kept()) == (True, [])


def test_a_notebook_keeps_only_its_latest_cells_exception(machine, package, kept, tmp_path):
    with kernels.started(machine, PYTHONPATH=package, CUDAWHY_DIR=tmp_path / "events") as kernel:
        kernel.run("%load_ext cudawhy\nimport cudawhy, glob")
        kernel.run("1 / 0")
        assert kept()[0].endswith("ZeroDivisionError: division by zero\n")
        kernel.run("try: 1 / 0\nexcept ZeroDivisionError: raise TypeError('second') from None")
        assert kept()[0].endswith("TypeError: second\n")
        # A crash in this cell would not be put down to the one before.
        assert kernel.run("print(glob.glob('events/*.exception'))").text == "[]\n"
        assert kernel.run(f"{COPIES_EVENTS}\n_ = cudawhy.report(failed=True)").error is None
        assert (kept("at-report"), kept()) == ([], [])
        kernel.run("shutil.rmtree('at-report'); raise KeyError('third')")
        kernel.run("%cudawhy")
        assert (kept("at-report")[0].endswith("KeyError: 'third'\n"), kept()) == (True, [])
