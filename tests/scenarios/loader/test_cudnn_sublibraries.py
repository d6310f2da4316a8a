"""library-unreachable and sublibrary-mismatch, on test doubles of cuDNN."""

import doubles
import pytest
from harness import Environment, calling

DESCRIBE = "cudnnCreateTensorDescriptor"


def install_cudnn(env, version="9.10.2", package="nvidia-cudnn-cu12", **options):
    directory = env.site / "nvidia/cudnn/lib"
    doubles.cudnn(directory, version, **options)
    doubles.record_wheel(env.site, package, f"{version}.21", directory)
    return directory


def bundle_front(env, version="9.1.0", **options):
    directory = env.site / "speech.libs"
    front = doubles.cudnn_front(directory / f"libcudnn-74a4c495.so.{version}", version, **options)
    doubles.record_wheel(env.site, "speech", "4.6.0", directory)
    return front


@pytest.mark.parametrize("graph_loaded_first", [False, True])
def test_a_bundled_front_cannot_reach_the_wheel(bare_machine, env, graph_loaded_first):
    directory = install_cudnn(env)
    first = f"import ctypes; ctypes.CDLL('{directory}/libcudnn_graph.so.9')\n" * graph_loaded_first
    command = [env.python, "-c", first + calling(bundle_front(env), DESCRIBE)]
    run = bare_machine.trace(*command)
    assert "Unable to load any of" in run.stderr
    assert (run.cause["code"], run.cause["effect"]) == ("library-unreachable", "crash")
    assert "speech's copy of cuDNN" in run.cause["summary"]
    assert run.cause["fix"]["env"] == {"LD_LIBRARY_PATH": str(directory)}
    assert run.cause["fix"]["confidence"] == "checked"
    assert len(run.text.splitlines()) <= 15

    cured = bare_machine.trace(*command, **run.cause["fix"]["env"])
    assert (cured.stdout, cured.verdict) == ("0\n", "clean")
    assert [note["code"] for note in cured.findings("note")] == ["sublibrary-mismatch"]
    assert len(cured.text.splitlines()) == 1


def test_a_front_that_returns_a_status_instead_of_aborting(bare_machine, env):
    install_cudnn(env)
    code = calling(bundle_front(env, RETURNS_STATUS=1), DESCRIBE, DESCRIBE, then="sys.exit(1)")
    run = bare_machine.trace(env.python, "-c", code)
    assert (run.cause["code"], run.cause["effect"], run.warnings) == (
        "library-unreachable",
        "error",
        [],
    )
    assert "SUBLIBRARY_UNAVAILABLE (3009), 2 times" in run.text


def test_the_fix_keeps_the_entries_that_are_there(bare_machine, env, tmp_path):
    directory = install_cudnn(env)
    code = calling(bundle_front(env), DESCRIBE)
    run = bare_machine.trace(env.python, "-c", code, LD_LIBRARY_PATH=tmp_path / "typo")
    assert run.cause["fix"]["env"] == {"LD_LIBRARY_PATH": f"{directory}:{tmp_path}/typo"}
    assert f"{tmp_path}/typo [no such directory]" in run.text


def test_setting_the_variable_inside_python_is_too_late(bare_machine, env):
    directory = install_cudnn(env)
    late = f"import os; os.environ['LD_LIBRARY_PATH'] = '{directory}'\n"
    run = bare_machine.trace(env.python, "-c", late + calling(bundle_front(env), DESCRIBE))
    assert run.causes == ["library-unreachable"]
    assert "reads it only when the process starts" in run.text


def test_the_copy_that_matches_the_loaded_parts_is_chosen(bare_machine, env, tmp_path):
    install_cudnn(env, "9.10.2")
    toolkit = tmp_path / "toolkit/lib64"
    doubles.cudnn(toolkit, "9.12.0")
    first = f"import ctypes; ctypes.CDLL('{toolkit}/libcudnn_graph.so.9')\n"
    run = bare_machine.trace(env.python, "-c", first + calling(bundle_front(env), DESCRIBE))
    assert run.cause["fix"]["env"] == {"LD_LIBRARY_PATH": str(toolkit)}


def test_a_fix_that_would_swap_another_library_is_not_called_checked(bare_machine, env):
    directory = install_cudnn(env)
    doubles.library(directory / "libz.so.1")
    first = "import ctypes; ctypes.CDLL('libz.so.1')\n"
    fix = bare_machine.trace(env.python, "-c", first + calling(bundle_front(env), DESCRIBE)).cause[
        "fix"
    ]
    assert fix["confidence"] == "suggested"
    assert "also changes where libz.so.1 comes from" in fix["summary"]


def test_a_front_for_cudnn_8_beside_cudnn_9(bare_machine, env):
    install_cudnn(env)
    run = bare_machine.trace(env.python, "-c", calling(bundle_front(env, "8.9.7"), DESCRIBE))
    assert run.causes == ["major-mismatch"]
    assert run.cause["fix"]["commands"] == [f"{env.python} -m pip install 'nvidia-cudnn-cu12==8.*'"]


def test_a_front_with_no_cudnn_at_all(bare_machine, env):
    run = bare_machine.trace(env.python, "-c", calling(bundle_front(env), DESCRIBE))
    assert run.causes == ["library-missing"]
    assert run.cause["fix"]["commands"] == [f"{env.python} -m pip install 'nvidia-cudnn-cu12==9.*'"]
    assert run.cause["fix"]["env"] == {"LD_LIBRARY_PATH": f"{env.site}/nvidia/cudnn/lib"}


def test_a_whole_wheel_is_healthy_though_most_names_fail(bare_machine, env):
    directory = install_cudnn(env)
    run = bare_machine.trace(
        env.python, "-c", calling(directory / "libcudnn.so.9", *[DESCRIBE] * 20)
    )
    assert (run.verdict, run.report["findings"]) == ("clean", [])
    assert run.library("libcudnn.so.9")["version"] == "9.10.2"
    assert run.library("libcudnn_ops.so.9")["package"] == "nvidia-cudnn-cu12"


@pytest.mark.parametrize(
    ("private", "effect"), [("shared_code", "fallback"), ("newer_code", "crash")]
)
def test_one_part_from_another_environment(bare_machine, env, tmp_path, private, effect):
    directory = install_cudnn(env)
    other = install_cudnn(
        Environment(tmp_path / "other"), "9.12.0", "nvidia-cudnn-cu13", private=private
    )
    stray = tmp_path / "stray"
    stray.mkdir()
    (stray / "libcudnn_ops.so.9").symlink_to(other / "libcudnn_ops.so.9")
    first = f"import ctypes; ctypes.CDLL('{directory}/libcudnn_graph.so.9')\n"
    command = [env.python, "-c", first + calling(directory / "libcudnn.so.9", DESCRIBE)]
    run = bare_machine.trace(*command, LD_LIBRARY_PATH=f"{tmp_path}:{stray}")
    assert (run.cause["code"], run.cause["effect"], run.warnings) == (
        "sublibrary-mismatch",
        effect,
        [],
    )
    assert "(9.12.0, from nvidia-cudnn-cu13 9.12.0.21)" in run.text
    assert "(9.10.2, from nvidia-cudnn-cu12 9.10.2.21)" in run.text
    assert run.cause["fix"]["env"] == {"LD_LIBRARY_PATH": str(tmp_path)}
    assert bare_machine.trace(*command, **run.cause["fix"]["env"]).stdout == "0\n"


def test_a_stray_part_that_cannot_find_its_own_siblings(bare_machine, env, tmp_path):
    directory = install_cudnn(env)
    doubles.cudnn(tmp_path / "stray", "9.12.0")
    (tmp_path / "stray/libcudnn_graph.so.9").unlink()
    code = calling(directory / "libcudnn.so.9", DESCRIBE)
    run = bare_machine.trace(env.python, "-c", code, LD_LIBRARY_PATH=tmp_path / "stray")
    assert run.causes == ["sublibrary-mismatch"]
    assert run.cause["fix"]["env"] == {"LD_LIBRARY_PATH": None}


def test_a_part_that_was_copied_over_the_wheels_own(bare_machine, env, tmp_path):
    directory = install_cudnn(env)
    doubles.cudnn(tmp_path / "download", "9.12.0", private="newer_and_rather_longer_code")
    doubles.copy_over(tmp_path / "download/libcudnn_ops.so.9", directory / "libcudnn_ops.so.9")
    run = bare_machine.trace(env.python, "-c", calling(directory / "libcudnn.so.9", DESCRIBE))
    assert "libcudnn_ops.so.9 is 9.12.0, but libcudnn_graph.so.9 is 9.10.2" in run.cause["summary"]
    assert "not the file that nvidia-cudnn-cu12 9.10.2.21 installed" in run.text
    assert run.cause["fix"]["commands"] == [
        f"{env.python} -m pip install --force-reinstall --no-deps nvidia-cudnn-cu12==9.10.2.21"
    ]


def test_a_mix_that_did_no_harm_is_a_warning(bare_machine, env, tmp_path):
    cublas = doubles.library(tmp_path / "a/libcublas.so.12.1.3.1", soname="libcublas.so.12")
    light = doubles.library(tmp_path / "b/libcublasLt.so.12.9.2.10", soname="libcublasLt.so.12")
    code = f"import ctypes; ctypes.CDLL('{light}'); ctypes.CDLL('{cublas}')"
    run = bare_machine.trace(env.python, "-c", code)
    assert (run.verdict, run.warnings) == ("clean", ["sublibrary-mismatch"])
    assert bare_machine.cudawhy("--fail-on", "cause", env.python, "-c", code).returncode == 0
    assert bare_machine.cudawhy("--fail-on", "warning", env.python, "-c", code).returncode == 1


@pytest.mark.parametrize(("size", "problem"), [(0, "it is empty"), (5000, "it is truncated")])
def test_a_damaged_part_is_not_called_unreachable(bare_machine, env, tmp_path, size, problem):
    directory = install_cudnn(env)
    doubles.cudnn(tmp_path / "toolkit/lib64")
    with open(directory / "libcudnn_ops.so.9", "r+b") as part:
        part.truncate(size)
    code = calling(directory / "libcudnn.so.9", DESCRIBE)
    run = bare_machine.trace(env.python, "-c", code, CUDA_HOME=tmp_path / "toolkit")
    assert (run.cause["code"], run.cause["effect"]) == ("library-broken", "crash")
    assert problem in run.cause["summary"]


def test_a_part_that_was_deleted(bare_machine, env):
    directory = install_cudnn(env)
    (directory / "libcudnn_ops.so.9").unlink()
    run = bare_machine.trace(env.python, "-c", calling(directory / "libcudnn.so.9", DESCRIBE))
    assert run.causes == ["library-missing"]
    assert "--force-reinstall" in run.cause["fix"]["commands"][0]


def test_many_workers_with_one_cause_make_one_finding(bare_machine, env):
    install_cudnn(env)
    worker = calling(bundle_front(env), DESCRIBE)
    code = "import subprocess, sys" + f"; subprocess.run([sys.executable, '-c', {worker!r}])" * 3
    run = bare_machine.trace(env.python, "-c", code)
    assert (run.status, run.cause["effect"], len(run.cause["processes"])) == (0, "crash", 3)


@pytest.mark.parametrize("is_in_sight", [True, False])
def test_an_engine_that_this_release_names_and_does_not_ship(
    bare_machine, env, tmp_path, is_in_sight
):
    engine = "libcudnn_engines_tensor_ir.so.9"
    directory = doubles.cudnn(env.site / "nvidia/cudnn/lib", "9.20.0", engine=engine).parent
    doubles.record_wheel(env.site, "nvidia-cudnn-cu13", "9.20.0.48", directory)
    doubles.library(
        tmp_path / "system" / engine,
        "doubles/cudnn_graph.c",
        PACKED_VERSION=0x091D00,
        CUDA_MAJOR=13,
        NOT_INITIALIZED=1001,
    )
    path = f"{doubles.driver(tmp_path / 'driver').parent}" + f":{tmp_path}/system" * is_in_sight
    code = calling(directory / "libcudnn.so.9", "cudnnCreate")
    run = bare_machine.trace(env.python, "-c", code, LD_LIBRARY_PATH=path)
    assert (run.stdout, run.causes) == (
        ("1002\n", ["sublibrary-mismatch"]) if is_in_sight else ("0\n", [])
    )
    assert (f"{engine} is 9.29.0" in run.text) == is_in_sight
