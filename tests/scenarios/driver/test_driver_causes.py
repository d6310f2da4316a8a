"""The causes of NOT_INITIALIZED, on test doubles of cuDNN and the driver."""

import sys

import doubles
import pytest
from harness import calling


@pytest.fixture
def create(env):
    def command(version="9.10.2", cuda=12, then="sys.exit(results[0] != 0)"):
        directory = env.site / "nvidia/cudnn/lib"
        front = doubles.cudnn(directory, version, cuda)
        doubles.record_wheel(env.site, f"nvidia-cudnn-cu{cuda}", f"{version}.1", directory)
        return [env.python, "-c", calling(front, "cudnnCreate", then=then)]

    return command


@pytest.mark.parametrize(("version", "status"), [("8.9.7", 1), ("9.10.2", 1001)])
def test_no_driver(bare_machine, create, version, status):
    run = bare_machine.trace(*create(version))
    assert (run.cause["code"], run.cause["effect"], run.warnings) == ("driver-missing", "error", [])
    assert run.report["calls"] == [
        {
            "function": "cudnnCreate",
            "status": status,
            "name": "CUDNN_STATUS_NOT_INITIALIZED",
            "count": 1,
        }
    ]


def test_a_stub_on_disk_is_not_offered_as_the_driver(bare_machine, create, tmp_path):
    doubles.driver(tmp_path / "toolkit/lib64", init_status=34)
    run = bare_machine.trace(*create(), CUDA_HOME=tmp_path / "toolkit")
    assert (run.causes, run.cause["fix"]["env"]) == (["driver-missing"], {})
    assert "cannot replace the driver" in run.text


def test_a_real_driver_off_the_search_path_is_unreachable(bare_machine, create, tmp_path):
    doubles.driver(tmp_path / "nvidia/lib64")
    command = create()
    run = bare_machine.trace(*command, LD_LIBRARY_PATH=tmp_path / "nvidia")
    assert (run.causes, run.warnings) == (["library-unreachable"], [])
    assert bare_machine.trace(*command, **run.cause["fix"]["env"]).verdict == "clean"


def test_the_stub_hides_the_real_driver(bare_machine, create, tmp_path):
    doubles.driver(tmp_path / "stubs", init_status=34)
    doubles.driver(tmp_path / "real")
    command = create()
    run = bare_machine.trace(*command, LD_LIBRARY_PATH=f"{tmp_path}/stubs/:{tmp_path}/real")
    assert (run.causes, run.warnings) == (["driver-stub"], [])
    assert run.cause["fix"]["env"] == {"LD_LIBRARY_PATH": f"{tmp_path}/real"}
    assert run.cause["fix"]["confidence"] == "checked"
    cured = bare_machine.trace(*command, **run.cause["fix"]["env"])
    assert (cured.status, cured.verdict) == (0, "clean")
    assert [call["function"] for call in cured.report["calls"]] == [
        "cuDriverGetVersion",
        "cuInit",
        "cudnnCreate",
    ]


def test_a_stub_linked_into_a_directory_that_is_needed(bare_machine, create, env, tmp_path):
    stub = doubles.driver(tmp_path / "lib/stubs", init_status=34)
    (tmp_path / "lib/libcuda.so.1").symlink_to(stub)
    doubles.library(tmp_path / "lib/libneeded.so")
    python, _, code = create()
    code = f"import ctypes; ctypes.CDLL('libneeded.so')\n{code}"
    fix = bare_machine.trace(python, "-c", code, LD_LIBRARY_PATH=tmp_path / "lib").cause["fix"]
    assert (fix["env"], fix["commands"]) == ({}, [f"rm -- {tmp_path}/lib/libcuda.so.1"])


def test_a_driver_older_than_the_library(bare_machine, create, env, tmp_path):
    doubles.driver(tmp_path / "driver", cuda=12090)
    run = bare_machine.trace(*create(cuda=13), LD_LIBRARY_PATH=tmp_path / "driver")
    assert (run.causes, run.warnings) == (["driver-too-old"], [])
    assert (
        "built for CUDA 13, but the driver 575.57.08 supports CUDA up to 12.9"
        in run.cause["summary"]
    )
    assert "580 or newer" in run.cause["fix"]["summary"]
    assert (
        run.cause["fix"]["commands"][-1]
        == f"{env.python} -m pip install nvidia-cudnn-cu12==9.10.2.1"
    )


def test_a_driver_with_no_device(sandboxed_machine, create, tmp_path):
    doubles.driver(tmp_path / "driver", init_status=100)
    run = sandboxed_machine.trace(*create(), LD_LIBRARY_PATH=tmp_path / "driver")
    assert (run.causes, run.warnings) == (["device-missing"], [])
    assert "cuInit returned CUDA_ERROR_NO_DEVICE (100)" in run.text


def test_no_device_is_not_claimed_where_the_machine_shows_one(
    sandboxed_machine, host, create, tmp_path
):
    host.gpu()
    doubles.driver(tmp_path / "driver", init_status=100)
    run = sandboxed_machine.trace(*create(), LD_LIBRARY_PATH=tmp_path / "driver")
    assert (run.verdict, run.warnings) == ("unknown", ["unexplained-status"])


@pytest.mark.parametrize("value", ["", "-1", "3"])
def test_a_hidden_device_is_not_called_missing(sandboxed_machine, host, create, tmp_path, value):
    host.gpu()
    doubles.driver(tmp_path / "driver")
    run = sandboxed_machine.trace(
        *create(), LD_LIBRARY_PATH=tmp_path / "driver", CUDA_VISIBLE_DEVICES=value
    )
    assert (run.causes, run.cause["fix"]["env"]) == (
        ["device-hidden"],
        {"CUDA_VISIBLE_DEVICES": None},
    )


def test_a_device_that_the_program_hides_from_itself(sandboxed_machine, host, create, tmp_path):
    host.gpu()
    doubles.driver(tmp_path / "driver")
    python, _, code = create()
    code = f"import os; os.environ['CUDA_VISIBLE_DEVICES'] = ''\n{code}"
    run = sandboxed_machine.trace(python, "-c", code, LD_LIBRARY_PATH=tmp_path / "driver")
    assert (run.causes, run.cause["fix"]["env"]) == (["device-hidden"], {})


def test_an_unknown_driver_fault_is_said_to_be_unknown(bare_machine, create, tmp_path):
    doubles.driver(tmp_path / "driver", init_status=304)
    run = bare_machine.trace(*create(), LD_LIBRARY_PATH=tmp_path / "driver")
    assert (run.verdict, run.causes, run.warnings) == ("unknown", [], ["unexplained-status"])
    assert "cuInit returned CUDA_ERROR_OPERATING_SYSTEM (304)" in run.text


def test_exit_0_proves_nothing(bare_machine, create):
    command = create(then="print('using the CPU')")
    run = bare_machine.trace(*command)
    assert (run.status, run.cause["code"], run.cause["effect"]) == (0, "driver-missing", "fallback")
    assert bare_machine.cudawhy("--fail-on", "cause", *command).returncode == 1


def test_a_forked_worker_is_judged_with_what_it_inherited(bare_machine, env, tmp_path):
    doubles.driver(tmp_path / "driver", init_status=34)
    front = doubles.cudnn(tmp_path / "cudnn")
    code = (
        f"import ctypes, os; ctypes.CDLL('libcuda.so.1'); cudnn = ctypes.CDLL('{front}')\n"
        "if os.fork() == 0: os._exit(cudnn.cudnnCreate(None) != 0)\nos.wait()"
    )
    run = bare_machine.trace(env.python, "-c", code, LD_LIBRARY_PATH=tmp_path / "driver")
    assert (run.cause["code"], run.cause["effect"]) == ("driver-stub", "error")


@pytest.mark.parametrize("then", ["", "1 / 0"])
def test_a_librarys_own_look_for_the_driver_is_harmless(bare_machine, env, tmp_path, then):
    library = doubles.library(tmp_path / "libcublasLt.so.12", TRIES='"libcuda.so.1"')
    run = bare_machine.trace(env.python, "-c", calling(library, then=then))
    assert (run.verdict, run.report["findings"]) == ("clean", [])
    assert "libcuda.so.1 (LAZY) by libcublasLt.so.12: failed" in bare_machine.cudawhy("log").stdout


def test_a_frameworks_own_attempt_asks_for_the_gpu(bare_machine, env, tmp_path):
    framework = doubles.library(tmp_path / "libframework.so", TRIES='"libcuda.so.1"')
    run = bare_machine.trace(env.python, "-c", calling(framework))
    assert (run.cause["code"], run.cause["effect"]) == ("driver-missing", "fallback")


@pytest.mark.parametrize(
    ("function", "status", "verdict"),
    [
        ("cudnnBackendFinalize", 3001, "clean"),
        ("cudnnBackendFinalize", 2000, "clean"),
        ("cublasLtMatmulAlgoGetHeuristic", 15, "clean"),
        ("cudnnBackendFinalize", 3007, "unknown"),
        ("cudnnDestroy", 2000, "unknown"),
    ],
)
def test_routine_statuses_are_not_blamed(machine, env, tmp_path, function, status, verdict):
    library = doubles.library(tmp_path / "libcudnn.so.9", "doubles/statuses.c")
    run = machine.trace(env.python, "-c", calling(library, then=f"library.{function}({status})"))
    assert (run.verdict, run.failures) == (verdict, {(function, status): 1})


@pytest.mark.parametrize(
    ("functions", "warnings"), [([], ["unexplained-status"]), (["cuInit"], [])]
)
def test_giving_up_after_asking_the_drivers_version(
    bare_machine, env, tmp_path, functions, warnings
):
    code = calling(doubles.driver(tmp_path), *functions, "cuDriverGetVersion", then="sys.exit(1)")
    run = bare_machine.trace(env.python, "-c", code)
    assert (run.verdict, run.warnings) == ("unknown", warnings)


@pytest.mark.parametrize("function", ["cuGetProcAddress_v2", "cuLibraryLoadData"])
def test_a_stub_that_is_met_before_cuinit(bare_machine, tmp_path, function):
    doubles.driver(tmp_path / "stubs", init_status=34)
    code = calling("libcuda.so.1", function, then="sys.exit(1)")
    run = bare_machine.trace(sys.executable, "-c", code, LD_LIBRARY_PATH=tmp_path / "stubs")
    assert (run.causes, run.warnings) == (["driver-stub"], [])


@pytest.mark.parametrize(
    ("name", "causes"), [("cuGreenCtxCreate", ["driver-too-old"]), ("cuX", [])]
)
def test_a_function_that_the_driver_lacks(bare_machine, tmp_path, name, causes):
    code = calling(doubles.driver(tmp_path, cuda=12020), "cuInit", name)
    run = bare_machine.trace(sys.executable, "-c", code)
    assert (run.causes, "550 or newer" in run.text) == (causes, bool(causes))
