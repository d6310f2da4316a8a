"""Libraries that load well but are too old, and packages that overwrite others. All doubles."""

import doubles
import pytest
import records
from harness import calling

PIN = "nvidia-cudnn-cu12==9.10.2.21"


def cudnn_wheel(env, version="9.10.2", cuda=12):
    directory = doubles.cudnn(env.site / "nvidia/cudnn/lib", version, cuda).parent
    records.wheel(env.site, f"nvidia-cudnn-cu{cuda}", f"{version}.21", sorted(directory.iterdir()))
    return directory


def framework(env, name="framework", version="1.0", requires=(PIN,)):
    """Python code that has a framework ask for cuDNN's version, and leaves it in `version`."""
    front = env.site / "nvidia/cudnn/lib/libcudnn.so.9"
    core = doubles.importer(
        env.site / name / "core.so", "cudnnGetVersion", front, runpath=front.parent
    )
    records.wheel(env.site, name, version, [core], requires)
    return calling(core, then="version = library.use() - 1\n")


RAISES = "assert version >= 91000"


@pytest.mark.parametrize(("foreign", "causes"), [("9.2.1", ["library-shadowed"]), ("9.12.0", [])])
def test_a_framework_refuses_the_copy_that_won(bare_machine, env, tmp_path, foreign, causes):
    cudnn_wheel(env)
    doubles.cudnn(tmp_path / "cuda", foreign)
    command = [env.python, "-c", framework(env) + RAISES + "; {}['own mistake']"]
    run = bare_machine.trace(*command, LD_LIBRARY_PATH=tmp_path / "cuda")
    assert (run.causes, run.warnings) == (causes, [])
    if causes:
        assert (run.evidence("requires"), run.cause["fix"]["env"]) == (
            [PIN],
            {"LD_LIBRARY_PATH": None},
        )
        bare_machine.cure(run, env.python, "-c", command[-1].split("; {}")[0])


@pytest.mark.parametrize(
    ("then", "effect"),
    [(RAISES, "error"), ("print('GPU' if version >= 91000 else 'CPU')", "fallback")],
)
def test_the_only_copy_is_below_the_pin(bare_machine, env, then, effect):
    cudnn_wheel(env, "9.2.1")
    run = bare_machine.trace(env.python, "-c", framework(env) + then)
    assert (run.cause["code"], run.cause["effect"]) == ("library-too-old", effect)
    assert run.cause["fix"]["commands"] == [f"{env.python} -m pip install {PIN}"]


def test_an_older_copy_that_the_framework_then_uses_is_no_cause(bare_machine, env, tmp_path):
    front = cudnn_wheel(env, "9.2.1") / "libcudnn.so.9"
    code = framework(env) + calling(front, "cudnnCreate", then="{}['own mistake']")
    run = bare_machine.trace(
        env.python, "-c", code, LD_LIBRARY_PATH=doubles.driver(tmp_path).parent
    )
    assert (run.verdict, run.causes, run.warnings) == ("clean", [], ["library-too-old"])


def test_an_older_patch_release_is_fine(bare_machine, env):
    cudnn_wheel(env, "9.10.0")
    run = bare_machine.trace(env.python, "-c", framework(env) + "{}['own mistake']")
    assert run.report["findings"] == []


@pytest.mark.parametrize(("version", "causes"), [("2.18.0", ["library-too-old"]), ("9.0", [])])
def test_the_table_speaks_for_known_releases_only(bare_machine, env, version, causes):
    cudnn_wheel(env, "9.2.1")
    code = framework(env, "tensorflow", version, requires=[]) + RAISES
    assert bare_machine.trace(env.python, "-c", code).causes == causes


def test_an_absent_library_is_installed_as_the_framework_pins_it(bare_machine, env):
    directory = cudnn_wheel(env)
    code = framework(env)
    for path in directory.iterdir():
        path.unlink()
    run = bare_machine.trace(env.python, "-c", code)
    assert (run.causes, run.cause["fix"]["env"]) == (["library-missing"], {})
    assert run.cause["fix"]["commands"] == [
        f"{env.python} -m pip install --force-reinstall --no-deps {PIN}"
    ]

    (env.site / "nvidia_cudnn_cu12-9.10.2.21.dist-info").rename(env.site / "gone")
    fix = bare_machine.trace(env.python, "-c", code).cause["fix"]
    assert fix["commands"] == [f"{env.python} -m pip install {PIN}"]


@pytest.mark.parametrize(
    ("version", "installed"),
    [("1.27.0", "'onnxruntime-gpu>=1.19,<1.27'"), ("7.0", "'nvidia-cublas==13.*'")],
)
def test_a_build_for_another_major_or_else_the_general_rule(
    bare_machine, env, tmp_path, version, installed
):
    wanted = doubles.library(tmp_path / "gone/libcublas.so.13")
    provider = doubles.library(env.site / "onnxruntime/provider.so", needs=[wanted])
    records.wheel(env.site, "onnxruntime-gpu", version, [provider])
    wanted.unlink()
    directory = doubles.library(tmp_path / "cuda/libcublas.so.12").parent
    run = bare_machine.trace(env.python, "-c", calling(provider), LD_LIBRARY_PATH=directory)
    assert run.causes == ["major-mismatch"]
    assert run.cause["fix"]["commands"] == [f"{env.python} -m pip install {installed}"]


def assert_keeps(run, env, writer, kept):
    uninstall, install = run.cause["fix"]["commands"]
    assert uninstall == f"{env.python} -m pip uninstall -y {writer} {kept.split('==')[0]}"
    assert install.endswith(f" {kept}")


@pytest.mark.parametrize("last", ["onnxruntime", "onnxruntime-gpu"])
def test_the_cpu_wheel_over_the_gpu_wheel(bare_machine, env, last):
    path = env.site / "onnxruntime/state.so"
    for name in sorted(["onnxruntime", "onnxruntime-gpu"], key=last.__eq__):
        records.wheel(env.site, name, "1.22.0", [doubles.library(path, ANSWER=len(name))])
    run = bare_machine.trace(env.python, "-c", calling(path))
    if last == "onnxruntime-gpu":
        assert (run.verdict, run.warnings) == ("clean", ["package-conflict"])
    else:
        assert (run.cause["code"], run.cause["effect"]) == ("package-conflict", "fallback")
        assert_keeps(run, env, "onnxruntime", "onnxruntime-gpu==1.22.0")


@pytest.mark.parametrize(
    ("nvrtc", "causes"),
    [("libnvrtc.so.12", ["package-conflict"]), ("libnvrtc.so.13", ["major-mismatch"])],
)
def test_two_cupys(bare_machine, env, tmp_path, nvrtc, causes):
    path = env.site / "cupy_backends/softlink.so"
    for major in 12, 11:
        records.wheel(
            env.site, f"cupy-cuda{major}x", "13.6.0", [doubles.library(path, ANSWER=major)]
        )
    code = calling(path) + calling("libnvrtc.so.11.2")
    run = bare_machine.trace(
        env.python, "-c", code, LD_LIBRARY_PATH=doubles.library(tmp_path / nvrtc).parent
    )
    assert run.causes == causes
    if causes == ["package-conflict"]:
        assert_keeps(run, env, "cupy-cuda11x", "cupy-cuda12x==13.6.0")


def test_a_wheel_for_another_cuda_overwrote_the_pinned_one(bare_machine, env):
    cudnn_wheel(env)
    code = framework(env) + RAISES
    cudnn_wheel(env, "9.1.0", cuda=11)
    run = bare_machine.trace(env.python, "-c", code)
    assert (run.causes, run.warnings) == (["package-conflict"], [])
    assert_keeps(run, env, "nvidia-cudnn-cu11", PIN)


@pytest.mark.parametrize("way", ["overwritten", "shadowed"])
def test_a_cudnn_for_a_newer_cuda_than_the_driver_runs(bare_machine, env, tmp_path, way):
    front = cudnn_wheel(env) / "libcudnn.so.9"
    path = str(doubles.driver(tmp_path / "driver").parent)
    command = [env.python, "-c", framework(env) + calling(front, "cudnnCreate")]
    assert bare_machine.trace(*command, LD_LIBRARY_PATH=path).report["findings"] == []
    if way == "overwritten":
        cudnn_wheel(env, "9.19.0", cuda=13)
    else:
        directory = doubles.cudnn(tmp_path / "other/nvidia/cudnn/lib", "9.19.0", 13).parent
        records.wheel(
            tmp_path / "other", "nvidia-cudnn-cu13", "9.19.0.1", sorted(directory.iterdir())
        )
        path += f":{directory}"
    run = bare_machine.trace(*command, LD_LIBRARY_PATH=path)
    assert run.causes == ["package-conflict" if way == "overwritten" else "library-shadowed"]
