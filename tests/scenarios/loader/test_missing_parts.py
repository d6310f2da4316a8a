"""Parts of a library or of the driver that are renamed or missing, on test doubles."""

import doubles
import gpus
import pytest
from pasting import paste_and_trace

DESCRIBE = "cudnnCreateTensorDescriptor"
ENGINE = "libcudnn_engines_precompiled.so.9"


@pytest.fixture
def program(tmp_path):
    return doubles.build("programs/calls_in_turn.c", tmp_path / "job", "-ldl")


def bundle_renamed_cudnn(directory):
    front = doubles.cudnn_front(directory / "libcudnn-74a4c495.so.9.1.0")
    parts = {"graph": "cudnnCreate", "ops": DESCRIBE}
    for part, function in parts.items():
        path = directory / f"libcudnn_{part}-0a1b2c3d.so.9.1.0"
        doubles.provider(path, function, ANSWER=0)
    return front


@pytest.mark.parametrize("other_cudnn", [False, True])
def test_a_wheel_that_renamed_cudnns_parts(bare_machine, program, tmp_path, other_cudnn):
    command = [program, bundle_renamed_cudnn(tmp_path / "speech.libs"), DESCRIBE, "cudnnCreate"]
    if other_cudnn:
        doubles.cudnn(tmp_path / "cuda/lib64", "9.12.0")
    run = bare_machine.trace(*command, CUDA_HOME=tmp_path / "cuda")
    assert run.causes == ["name-mismatch"]
    assert "bundled as libcudnn_ops-0a1b2c3d.so.9.1.0" in run.cause["summary"]
    assert (len(run.cause["fix"]["commands"]), run.cause["fix"]["env"]) == (2, {})
    paste_and_trace(bare_machine, run.cause["fix"], *command)


@pytest.mark.parametrize(
    ("package", "version", "code"),
    [
        ("jit", "13.1", "name-mismatch"),
        ("jit", "13.0", "library-missing"),
        ("other", "13.1", "library-missing"),
    ],
)
def test_only_the_packages_own_copy_of_that_version_counts(
    bare_machine, program, env, package, version, code
):
    nvrtc = doubles.library(env.site / "jit/libnvrtc-0a1b2c3d.so.13", "doubles/nvrtc.c", "-ldl")
    builtins = env.site / f"{package}/lib/libnvrtc-builtins-4e5f6a7b.so.{version}"
    doubles.library(builtins)
    for name in {"jit", package}:
        doubles.record_wheel(env.site, name, "1.0", env.site / name)
    command = [program, nvrtc, "nvrtcCompileProgram"]
    run = bare_machine.trace(*command)
    assert run.causes == [code]
    if code == "name-mismatch":
        paste_and_trace(bare_machine, run.cause["fix"], *command)


def cudnn_without_its_engine(directory):
    front = doubles.library(
        directory / "libcudnn.so.9", "doubles/part_loader.c", "-ldl", runpath="$ORIGIN"
    )
    doubles.library(directory / "libcudnn_graph.so.9.10.2", soname="libcudnn_graph.so.9")
    return [front, "cudnnCreate", "cudnnConvolutionForward"]


def test_an_engine_is_not_taken_from_another_release(bare_machine, program, tmp_path):
    arguments = cudnn_without_its_engine(tmp_path / "app/lib")
    other = doubles.library(tmp_path / f"cuda/lib64/{ENGINE}.12.0", soname=ENGINE)
    other.with_name(ENGINE).symlink_to(other.name)
    run = bare_machine.trace(program, *arguments, CUDA_HOME=tmp_path / "cuda")
    assert (run.causes, run.warnings) == (["library-missing"], [])
    assert run.cause["summary"] == f"this copy of cuDNN is incomplete: it has no {ENGINE}"
    assert "restore it from cuDNN 9.10.2" in run.cause["fix"]["summary"]
    assert bare_machine.trace(program, *arguments[:2]).verdict == "clean"


def test_an_engine_that_was_deleted_from_its_wheel(bare_machine, program, env):
    directory = env.site / "nvidia/cudnn/lib"
    arguments = cudnn_without_its_engine(directory)
    engine = doubles.library(directory / ENGINE)
    doubles.record_wheel(env.site, "nvidia-cudnn-cu12", "9.10.2.21", directory)
    engine.unlink()
    run = bare_machine.trace(program, *arguments)
    assert run.causes == ["library-missing"]
    assert run.cause["fix"]["summary"] == "reinstall nvidia-cudnn-cu12"


def test_a_library_that_asks_for_the_unversioned_driver(bare_machine, program, tmp_path):
    libcuda = gpus.driver(tmp_path / "driver")
    names = {"STARTS": "cudnnCreate", "NEEDS_PART": "cudnnConvolutionForward", "STATUS": 5000}
    front = doubles.library(
        tmp_path / "cudnn/libcudnn.so.9", "doubles/part_loader.c", PART='"libcuda.so"', **names
    )
    command = [program, libcuda, "cuInit", front, "cudnnCreate", "cudnnConvolutionForward"]
    run = bare_machine.trace(*command, LD_LIBRARY_PATH=libcuda.parent)
    assert (run.causes, run.warnings) == (["name-mismatch"], [])
    paste_and_trace(bare_machine, run.cause["fix"], *command, LD_LIBRARY_PATH=libcuda.parent)
    assert not libcuda.with_name("libcuda.so").exists()


@pytest.mark.parametrize(
    ("container", "name", "advice"),
    [
        ("docker", "libnvidia-ml.so.1", "NVIDIA_DRIVER_CAPABILITIES=compute,utility;"),
        ("docker", "libnvcuvid.so.1", "NVIDIA_DRIVER_CAPABILITIES=compute,video;"),
        (None, "libnvidia-ml.so.1", "the part of NVIDIA's driver 575.57.08 that has it"),
    ],
)
def test_a_part_of_the_driver(host, tmp_path, container, name, advice):
    machine = (host.container(container) if container else host).gpu().machine
    libcuda = gpus.driver(tmp_path / "driver")
    stub = doubles.library(tmp_path / f"cuda/lib64/stubs/{name}")
    flags = ["-Wl,--no-as-needed", stub, "-ldl"]
    run = machine.trace(
        doubles.build("programs/calls_in_turn.c", tmp_path / "job", *flags),
        LD_LIBRARY_PATH=libcuda.parent,
        CUDA_HOME=tmp_path / "cuda",
        NVIDIA_DRIVER_CAPABILITIES="compute",
    )
    fix = run.cause["fix"]
    assert (run.causes, fix["commands"], fix["env"]) == (["library-missing"], [], {})
    assert advice in fix["summary"]
