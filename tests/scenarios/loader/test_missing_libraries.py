"""major-mismatch, library-missing and their look-alikes, on test doubles."""

import shutil
import subprocess
import sys

import doubles
import pytest
from harness import calling


def install_nvrtc_13(directory):
    doubles.library(directory / "libnvrtc-builtins.so.13.1")
    return doubles.library(directory / "libnvrtc.so.13", "doubles/nvrtc.c", runpath="$ORIGIN")


def cupy_11_asking_for_nvrtc(env, installer="pip"):
    """Like CuPy, this double has an extension of its own and loads NVRTC through ctypes."""
    extension = doubles.library(env.site / "cupy_backends/softlink.so")
    doubles.record_wheel(env.site, "cupy-cuda11x", "13.6.0", extension.parent, installer)
    return f"import ctypes; ctypes.CDLL('{extension}'); ctypes.CDLL('libnvrtc.so.11.2')"


def test_cupy_for_another_cuda(bare_machine, env, tmp_path):
    install_nvrtc_13(tmp_path / "cuda")
    run = bare_machine.trace(
        env.python, "-c", cupy_11_asking_for_nvrtc(env), LD_LIBRARY_PATH=tmp_path / "cuda"
    )
    assert (run.cause["code"], run.cause["effect"]) == ("major-mismatch", "error")
    assert run.cause["fix"]["env"] == {}
    assert run.cause["fix"]["commands"] == [
        f"{env.python} -m pip uninstall -y cupy-cuda11x",
        f"{env.python} -m pip install cupy-cuda13x",
    ]


def test_the_fix_is_in_the_users_own_installer(bare_machine, env, tmp_path):
    install_nvrtc_13(tmp_path / "cuda/lib64")
    code = cupy_11_asking_for_nvrtc(env, installer="uv")
    fix = bare_machine.trace(env.python, "-c", code, CUDA_HOME=tmp_path / "cuda").cause["fix"]
    assert fix["commands"][-1] == f"uv pip install --python {env.python} cupy-cuda13x"
    assert fix["env"] == {"LD_LIBRARY_PATH": f"{tmp_path}/cuda/lib64"}


def test_no_nvrtc_at_all(bare_machine, env):
    run = bare_machine.trace(env.python, "-c", cupy_11_asking_for_nvrtc(env))
    assert run.causes == ["library-missing"]
    assert run.cause["fix"]["commands"] == [f"{env.python} -m pip install nvidia-cuda-nvrtc-cu11"]
    assert run.cause["fix"]["env"] == {"LD_LIBRARY_PATH": f"{env.site}/nvidia/cuda_nvrtc/lib"}


def test_a_caught_failure_is_a_fallback(bare_machine, env, tmp_path):
    install_nvrtc_13(tmp_path / "cuda")
    code = f"try: {cupy_11_asking_for_nvrtc(env)}\nexcept OSError: print('falling back')"
    run = bare_machine.trace(env.python, "-c", code, LD_LIBRARY_PATH=tmp_path / "cuda")
    assert (run.status, run.cause["code"], run.cause["effect"]) == (0, "major-mismatch", "fallback")


def test_trying_majors_until_one_loads_is_healthy(bare_machine, env, tmp_path):
    install_nvrtc_13(tmp_path / "cuda")
    code = (
        "import ctypes\nfor major in 11.2, 12, 13:\n"
        " try: ctypes.CDLL(f'libnvrtc.so.{major}'); break\n except OSError: pass\n"
    )
    run = bare_machine.trace(env.python, "-c", code + "typo", LD_LIBRARY_PATH=tmp_path / "cuda")
    assert (run.verdict, run.report["findings"]) == ("clean", [])


def test_nvrtc_without_its_builtins(bare_machine, env, tmp_path):
    nvrtc = install_nvrtc_13(env.site / "nvidia/cu13/lib")
    doubles.record_wheel(env.site, "nvidia-cuda-nvrtc", "13.1.80", nvrtc.parent)
    command = [env.python, "-c", calling(nvrtc, "nvrtcCompileProgram")]
    healthy = bare_machine.trace(*command)
    assert (healthy.verdict, healthy.library("libnvrtc.so.13")["version"]) == ("clean", "13.1.80")

    (tmp_path / "cuda/lib").mkdir(parents=True)
    (nvrtc.parent / "libnvrtc-builtins.so.13.1").rename(
        tmp_path / "cuda/lib/libnvrtc-builtins.so.13.1"
    )
    run = bare_machine.trace(*command)
    assert (run.stdout, run.causes, run.warnings) == ("7\n", ["library-missing"], [])
    assert bare_machine.trace(*command, CUDA_HOME=tmp_path / "cuda").causes == [
        "library-unreachable"
    ]


def test_conda_owns_its_files_and_gets_a_conda_fix(bare_machine, env):
    real = doubles.library(
        env.prefix / "targets/x86_64-linux/lib/libcufft.so.11", TRIES='"libnvrtc.so.12"'
    )
    link = env.prefix / "lib/libcufft.so.11"
    link.symlink_to(real)
    doubles.record_conda_package(env.prefix, "libcufft", "11.4.1.4", [real, link])
    run = bare_machine.trace(env.python, "-c", calling(link, then="ctypes.CDLL('libnvrtc.so.12')"))
    found = run.library("libcufft.so.11")
    assert (found["version"], found["package"], found["package_version"], found["installer"]) == (
        "11.4.1.4",
        "libcufft",
        "11.4.1.4",
        "conda",
    )
    assert run.cause["fix"]["commands"] == [
        f"conda install -y -p {env.prefix} -c conda-forge cuda-nvrtc cuda-version=12"
    ]


def test_a_dependency_of_a_dependency(bare_machine, env, tmp_path):
    light = doubles.library(env.site / "nvidia/cublas/lib/libcublasLt.so.12")
    cublas = doubles.library(tmp_path / "cuda/lib/libcublas.so.12", needs=[light])
    extension = doubles.library(env.site / "extension.so", needs=[cublas])
    command = [env.python, "-c", calling(extension)]
    run = bare_machine.trace(*command, CUDA_HOME=tmp_path / "cuda")
    assert run.causes == ["library-unreachable"]
    assert run.cause["fix"]["env"] == {"LD_LIBRARY_PATH": f"{cublas.parent}:{light.parent}"}
    assert bare_machine.trace(*command, **run.cause["fix"]["env"]).status == 0


def test_a_failure_that_the_program_mends_is_healthy(bare_machine, env, tmp_path):
    cublas = doubles.library(tmp_path / "cuda/libcublas.so.12")
    extension = doubles.library(env.site / "extension.so", needs=[cublas])
    code = (
        f"from ctypes import CDLL\ntry: CDLL('{extension}')\n"
        f"except OSError: CDLL('{cublas}'); CDLL('{extension}')"
    )
    assert bare_machine.trace(env.python, "-c", code).verdict == "clean"


def test_a_program_that_dies_before_main(bare_machine, tmp_path):
    older = doubles.library(tmp_path / "gone/libcudnn.so.8", "doubles/statuses.c")
    program = doubles.build("programs/binder.c", tmp_path / "program", older)
    older.unlink()
    doubles.cudnn(tmp_path / "cuda")
    run = bare_machine.trace(program, LD_LIBRARY_PATH=tmp_path / "cuda")
    assert (run.status, run.cause["code"], run.cause["effect"]) == (127, "major-mismatch", "error")
    for launch in [
        ["sh", "-c", f"{program}; echo carrying on"],
        ["env", program],
        [sys.executable, "-c", f"import subprocess; subprocess.run(['{program}'])"],
        [
            sys.executable,
            "-c",
            f"import os; os.posix_spawn('{program}', ['p'], os.environ); os.wait()",
        ],
    ]:
        run = bare_machine.trace(*launch, LD_LIBRARY_PATH=tmp_path / "cuda")
        assert (run.cause["code"], run.cause["effect"]) == ("major-mismatch", "error")


def test_an_unversioned_name_is_not_called_missing(bare_machine, env, tmp_path):
    install_nvrtc_13(tmp_path / "cuda")
    command = [env.python, "-c", calling("libnvrtc.so")]
    run = bare_machine.trace(*command, LD_LIBRARY_PATH=tmp_path / "cuda")
    assert run.causes == ["name-mismatch"]
    subprocess.run(run.cause["fix"]["commands"][0], shell=True, check=True, timeout=120)
    assert bare_machine.trace(*command, LD_LIBRARY_PATH=tmp_path / "cuda").status == 0


def test_an_undefined_symbol_is_not_explained_away(bare_machine, env, tmp_path):
    library = doubles.library(tmp_path / "libcusparse.so.12", "programs/binder.c")
    run = bare_machine.trace(env.python, "-c", calling(library))
    assert (run.verdict, run.warnings) == ("unknown", ["unexplained-load"])
    assert "undefined symbol" in run.text


@pytest.mark.parametrize(
    ("name", "status", "verdict"),
    [
        ("libmemkind.so", 1, "clean"),
        ("libanything.so.3", 0, "clean"),
        ("libanything.so.3", 1, "unknown"),
    ],
)
def test_trying_for_some_other_library_is_no_cause(bare_machine, env, name, status, verdict):
    code = f"import ctypes\ntry: ctypes.CDLL('{name}')\nexcept OSError: exit({status})"
    run = bare_machine.trace(env.python, "-c", code)
    assert (run.verdict, run.causes) == (verdict, [])


def test_a_thread_takes_its_error_with_it(bare_machine, env, tmp_path):
    framework = doubles.library(tmp_path / "libframework.so", TRIES='"libnvrtc.so.12"')
    code = (
        f"import ctypes, threading as t; t.Thread(None, ctypes.CDLL, args=['{framework}']).start()"
    )
    assert bare_machine.trace(env.python, "-c", code).causes == ["library-missing"]


def test_a_link_to_a_loaded_library_is_no_failure(bare_machine, env, tmp_path):
    nvrtc = install_nvrtc_13(tmp_path / "cuda")
    (nvrtc.parent / "libnvrtc.so").symlink_to(nvrtc.name)
    code = calling(nvrtc, then="ctypes.CDLL('libnvrtc.so'); typo")
    assert (
        bare_machine.trace(env.python, "-c", code, LD_LIBRARY_PATH=nvrtc.parent).verdict == "clean"
    )


def test_everything_that_an_extension_lacks_is_installed_at_once(bare_machine, env, tmp_path):
    names = ["libcublas.so.12", "libcufft.so.11", "libcudnn.so.9"]
    needs = [doubles.library(tmp_path / "gone" / name) for name in names]
    extension = doubles.library(tmp_path / "target/runtime/provider.so", needs=needs)
    doubles.record_wheel(tmp_path / "target", "runtime-gpu", "1.22", extension.parent)
    shutil.rmtree(tmp_path / "gone")
    fix = bare_machine.trace(env.python, "-c", calling(extension)).cause["fix"]
    wheels = "nvidia-cublas-cu12 nvidia-cufft-cu12 'nvidia-cudnn-cu12==9.*'"
    assert fix["commands"] == [f"{env.python} -m pip install {wheels}"]
    directories = {f"{env.site}/nvidia/{name}/lib" for name in ("cublas", "cufft", "cudnn")}
    assert set(fix["env"]["LD_LIBRARY_PATH"].split(":")) == directories


def test_several_unreachable_libraries_get_one_export(bare_machine, env):
    names = {"cublas": "libcublas.so.12", "cufft": "libcufft.so.11"}
    code = "import ctypes\n"
    for directory, name in names.items():
        doubles.library(env.site / "nvidia" / directory / "lib" / name)
        code += f"try: ctypes.CDLL('{name}')\nexcept OSError: print('no {name}')\n"
    fix = bare_machine.trace(env.python, "-c", code).cause["fix"]
    assert fix["confidence"] == "checked"
    assert bare_machine.trace(env.python, "-c", code, **fix["env"]).stdout == ""


@pytest.mark.parametrize("way", ["PYTHONPATH", "pth"])
def test_copies_are_found_wherever_python_finds_packages(bare_machine, env, tmp_path, way):
    install_nvrtc_13(tmp_path / "deps/nvidia/cu13/lib")
    (env.site / "extra.pth").write_text(f"import os\n{tmp_path}/deps\n" if way == "pth" else "")
    variables = {"PYTHONPATH": "deps"} if way == "PYTHONPATH" else {}
    run = bare_machine.trace(env.python, "-c", calling("libnvrtc.so.13"), **variables)
    assert run.causes == ["library-unreachable"]


def test_a_variable_that_a_script_sets_must_be_changed_there(bare_machine, env, tmp_path):
    install_nvrtc_13(env.site / "nvidia/cu13/lib")
    (tmp_path / "start.sh").write_text('export LD_LIBRARY_PATH=/opt/app\n"$@"\n')
    run = bare_machine.trace("sh", "start.sh", env.python, "-c", calling("libnvrtc.so.13"))
    assert "change LD_LIBRARY_PATH in `sh start.sh`" in run.cause["fix"]["summary"]
    assert run.cause["fix"]["confidence"] == "suggested"


@pytest.mark.parametrize(
    ("links_cuda", "is_caught", "causes", "warnings"),
    [
        (True, False, ["library-missing"], []),
        (False, False, ["library-missing"], []),
        (True, True, [], ["library-missing"]),
        (False, True, [], []),
    ],
)
def test_any_library_can_be_the_missing_dependency(
    bare_machine, env, tmp_path, links_cuda, is_caught, causes, warnings
):
    runtime = doubles.library(tmp_path / "libcudart.so.12")
    gone = doubles.library(tmp_path / "libgone.so.1")
    extension = doubles.library(
        tmp_path / "extension.so", needs=[runtime] * links_cuda + [gone], runpath="$ORIGIN"
    )
    gone.unlink()
    code = f"import ctypes\ntry: ctypes.CDLL('{extension}')\nexcept OSError: exit({not is_caught})"
    run = bare_machine.trace(env.python, "-c", code)
    assert (run.causes, run.warnings) == (causes, warnings)


def catching(path):
    return f"import ctypes\ntry: ctypes.CDLL('{path}')\nexcept OSError: pass\n"


def module_that_lacks(path, name, *needs):
    gone = doubles.library(path.parent / "gone" / name)
    doubles.library(path, needs=[*needs, gone], runpath="$ORIGIN")
    shutil.rmtree(gone.parent)
    return path


def test_another_packages_module_of_the_same_name_forgives_nothing(bare_machine, env):
    broken = module_that_lacks(env.site / "kernels/_C.so", "libcudart.so.11.0")
    other = doubles.library(env.site / "framework/_C.so")
    run = bare_machine.trace(env.python, "-c", calling(other) + catching(broken) + calling(other))
    assert (run.cause["code"], run.cause["effect"]) == ("library-missing", "fallback")


@pytest.mark.parametrize(
    ("then", "causes"), [("libbackend130.so", []), ("libbackend.so", ["major-mismatch"])]
)
def test_a_later_build_makes_up_for_one_only_if_it_uses_the_gpu(bare_machine, env, then, causes):
    runtime = doubles.library(env.site / "kernels/libcudart.so.13")
    broken = module_that_lacks(env.site / "kernels/libbackend124.so", "libcudart.so.12")
    later = doubles.library(
        env.site / "kernels" / then, needs=[runtime] * (not causes), runpath="$ORIGIN"
    )
    run = bare_machine.trace(env.python, "-c", catching(broken) + calling(later, then="exit(3)"))
    assert run.causes == causes


@pytest.mark.parametrize(("is_caught", "causes"), [(True, []), (False, ["library-missing"])])
def test_an_add_on_counts_only_where_it_is_depended_on(bare_machine, env, is_caught, causes):
    module = module_that_lacks(env.site / "tensors.so", "libcutensor.so.2")
    run = bare_machine.trace(env.python, "-c", (catching if is_caught else calling)(module))
    assert (run.causes, run.warnings) == (causes, [])


@pytest.mark.parametrize(("directory", "verdict"), [("lib-dynload", "unknown"), ("other", "clean")])
def test_a_broken_module_casts_doubt_unless_the_program_went_on(
    bare_machine, env, directory, verdict
):
    module = module_that_lacks(env.site / "speedups.so", "libgone.so.1")
    later = doubles.library(env.site.parent / directory / "later.so")
    code = catching(module) + calling(later, then="exit(1)")
    assert bare_machine.trace(env.python, "-c", code).verdict == verdict


def test_a_program_that_restarts_itself_with_the_path_set_is_healthy(bare_machine, env, tmp_path):
    directory = install_nvrtc_13(env.site / "nvidia/cu13/lib").parent
    (tmp_path / "job.py").write_text(
        "import ctypes, os, sys\ntry: ctypes.CDLL('libnvrtc.so.13')\nexcept OSError:\n"
        f" os.environ['LD_LIBRARY_PATH'] = '{directory}'\n"
        " os.execv(sys.executable, [sys.executable, 'job.py'])"
    )
    assert bare_machine.trace(env.python, "job.py").report["findings"] == []


def test_every_number_of_a_soname_counts(bare_machine, env, tmp_path):
    module = module_that_lacks(env.site / "module.so", "libboost_system.so.1.71.0")
    doubles.library(env.site / "libboost_system.so.1.74.0")
    assert bare_machine.trace(env.python, "-c", calling(module)).causes == ["major-mismatch"]


@pytest.mark.parametrize("name", ["libtorch_cuda_cu.so", "libpython3.4.so.1.0"])
def test_a_library_that_only_another_build_has(bare_machine, env, name):
    core = doubles.library(env.site / "torch/lib/libc10.so")
    module = module_that_lacks(env.site / "kernels/_C.so", name)
    assert bare_machine.trace(env.python, "-c", calling(core) + calling(module)).causes == [
        "abi-mismatch"
    ]


@pytest.mark.parametrize(
    ("name", "causes"), [("/nowhere/libnvrtc.so.13", []), ("libnvrtc.so.11.2", ["major-mismatch"])]
)
def test_a_library_loaded_long_before_stands_in_for_its_own_major(
    bare_machine, env, tmp_path, name, causes
):
    code = calling(install_nvrtc_13(tmp_path / "cuda")) + calling("libm.so.6") + catching(name)
    assert bare_machine.trace(env.python, "-c", code).causes == causes


def test_a_cause_is_found_among_a_thousand_other_failed_loads(bare_machine, env):
    code = (
        "import ctypes\n"
        "for name in ['libnvrtc.so.12', *(f'libplugin-{n}x.so' for n in range(1000))]:\n"
        "    try: ctypes.CDLL(name)\n"
        "    except OSError: pass\n"
    )
    assert bare_machine.trace(env.python, "-c", code).causes == ["library-missing"]
