"""`cudawhy check`, on test doubles of CUDA and of the frameworks."""

import json
import os
import pty
import shutil
import subprocess

import doubles
import gpus
import pytest
import records
from harness import CUDAWHY
from terminals import read_until
from waiting import has_ended, wait_until

LIBRARIES = ["runtime", "cuBLAS", "NVRTC", "cuDNN"]
WORK = ["copy", "matmul", "convolution"]


@pytest.fixture
def check(host, tmp_path):
    """Checks a machine that has a GPU, a driver and a whole toolkit."""
    host.gpu()
    gpus.driver(tmp_path / "driver")
    usual = f"{tmp_path}/driver:{gpus.toolkit(tmp_path / 'toolkit')}"

    def check(*arguments, faults=None, path=usual, **variables):
        return host.machine.check(
            *arguments, LD_LIBRARY_PATH=path, DOUBLE_FAULTS=faults, **variables
        )

    return check


def test_a_healthy_machine(check, tmp_path):
    run = check()
    assert (run.status, run.verdict, run.report["findings"]) == (0, "clean", [])
    assert run.outcomes == dict.fromkeys(["driver", "GPU 0", *LIBRARIES, *WORK], "passed")
    assert run.text.startswith("cudawhy: check passed: GPU work runs here\n")
    assert run.row("driver")["detail"] == "575.57.08; supports CUDA up to 12.9"
    assert run.row("GPU 0")["detail"] == "Test double 0, compute capability 8.6, 7.5 GiB"
    assert run.row("cuDNN")["path"] == f"{tmp_path}/toolkit/libcudnn.so.9"
    assert run.report["gpus"] == [
        {"index": 0, "name": "Test double 0", "compute_capability": "8.6", "memory": 8_000_000_000}
    ]
    assert len(run.events("start")) == 1


def test_json_is_all_that_it_prints(host, tmp_path):
    run = host.machine.cudawhy("check", "--format", "json")
    report = json.loads(run.stdout)
    assert (run.returncode, report["ok"], report["exit_status"]) == (1, False, 1)
    assert [finding["code"] for finding in report["findings"]] == ["driver-missing"]
    assert "check failed" in host.machine.cudawhy("report").stdout


def test_what_needs_no_gpu_runs_without_one(check, tmp_path):
    run = check(path=tmp_path / "toolkit")
    assert (run.status, run.causes, run.warnings) == (1, ["driver-missing"], [])
    assert run.outcomes == {
        "driver": "failed",
        **dict.fromkeys(LIBRARIES, "passed"),
        **dict.fromkeys(["GPU", *WORK], "not_checked"),
    }


def test_no_gpu_leaves_the_driver_alone(check):
    run = check("--no-gpu", faults="cuInit=crash")
    assert (run.status, run.verdict, run.report["driver"]) == (0, "clean", None)
    assert run.outcomes == {"GPU": "not_checked", **dict.fromkeys(LIBRARIES, "passed")}


def test_a_library_that_is_not_installed_is_not_required(check, tmp_path):
    run = check(path=tmp_path / "driver")
    assert (run.status, run.row("cuDNN")["outcome"]) == (0, "not_checked")
    assert "there was no library to compute with" in run.text


def test_a_check_with_nothing_to_try_does_not_pass(check):
    run = check("--no-gpu", path=None)
    assert (run.status, run.causes) == (1, ["library-missing"])


@pytest.mark.parametrize(
    ("faults", "variables", "failed", "code"),
    [
        (None, {"CUDA_VISIBLE_DEVICES": ""}, ["GPU"], "device-hidden"),
        ("cuInit=802", {}, ["GPU"], "host-not-ready"),
        ("cuDevicePrimaryCtxRetain=2", {}, ["GPU 0"], "out-of-memory"),
        ("cuModuleLoadData=209", {}, ["convolution"], "arch-unsupported"),
    ],
)
def test_the_rules_of_a_run_explain_a_row(check, faults, variables, failed, code):
    run = check(faults=faults, **variables)
    assert (run.failed, run.causes, run.warnings) == (failed, [code], [])
    assert run.cause["effect"] == "error"


def test_the_stub(check, tmp_path):
    stub = doubles.driver(tmp_path / "stubs", init_status=34)
    run = check(path=f"{stub.parent}:{tmp_path}/driver")
    assert (run.failed, run.causes) == (["driver"], ["driver-stub"])
    assert check(path=run.cause["fix"]["env"]["LD_LIBRARY_PATH"]).status == 0


def test_one_old_driver_is_one_finding(check, tmp_path):
    run = check(path=f"{tmp_path}/driver:{gpus.toolkit(tmp_path / 'new', cuda=13000)}")
    assert (run.failed, run.causes) == (WORK, ["driver-too-old"])


@pytest.mark.parametrize(("arguments", "major"), [((), 12), (("--no-gpu",), 13)])
def test_of_two_majors_it_takes_the_newest_that_the_driver_runs(check, tmp_path, arguments, major):
    gpus.library(tmp_path / "toolkit", "CUBLAS", cuda=13000)
    run = check(*arguments)
    assert (run.status, run.row("cuBLAS")["version"].split(".")[0]) == (0, str(major))


def test_a_requirement_chooses_among_majors(check, tmp_path):
    gpus.library(tmp_path / "toolkit", "CUBLAS", cuda=11080)
    assert check("--require", "cublas<12").row("cuBLAS")["version"] == "11.8.0"


def test_a_broken_library_does_not_hide_the_others(check, tmp_path):
    (tmp_path / "toolkit/libcublas.so.12").write_bytes(b"")
    run = check()
    assert (run.failed, run.causes) == (["cuBLAS"], ["library-broken"])
    assert (run.outcomes["matmul"], run.outcomes["convolution"]) == ("not_checked", "passed")


@pytest.mark.parametrize(("fault", "code"), [("crash", "check-crashed"), ("hang", "check-hung")])
def test_a_crash_or_a_hang_is_a_finding(check, fault, code):
    run = check(*["--timeout", "3"] * (fault == "hang"), faults=f"cublasCreate_v2={fault}")
    assert (run.status, run.verdict, run.warnings) == (1, "unknown", [code])
    assert (run.failed, run.outcomes["convolution"]) == (["matmul"], "passed")
    assert not any(os.path.exists(f"/proc/{start['pid']}") for start in run.events("start"))


def test_a_wrong_result_fails(check):
    run = check(faults="arithmetic=1")
    assert (run.warnings, run.row("matmul")["detail"]) == (
        ["check-failed"],
        "the GPU computed 8 instead of 7",
    )


def test_cudnns_reason_is_read(check):
    run = check(faults="cudnnCreate=1001")
    assert (run.warnings, "the double's own reason" in run.text) == (["unexplained-status"], True)


def test_the_probe_does_not_outlive_a_killed_check(machine, tmp_path):
    variables = {"LD_LIBRARY_PATH": gpus.driver(tmp_path).parent, "DOUBLE_FAULTS": "cuInit=hang"}
    with subprocess.Popen([CUDAWHY, "check"], env=machine.environment(**variables)) as process:
        wait_until(lambda: list(machine.state.glob("run-*/*.events")))
        process.kill()
    (events,) = machine.state.glob("run-*/*.events")
    wait_until(lambda: has_ended(int(events.stem.split("-")[-2])))


@pytest.mark.parametrize(
    ("terms", "failed"),
    [
        ("cuda>=11.0,cc>=6.0,vram>=4G", []),
        (" cuda == 12 , CC=8.6, cuda<=12,driver>=575.57,cudnn,cudnn>=9.8,gpus>=1", []),
        ("vram>=8G,vram<8GiB,vram>7999mb,cc!=9", []),
        ("cuda>=13,cc>8,vram>=8GiB", ["cuda>=13", "cc>8", "vram>=8GiB"]),
        ("driver>=580,gpus>=2,cudnn<9.10,runtime>=12.10", None),
    ],
)
def test_requirements(check, terms, failed):
    failed = terms.split(",") if failed is None else failed
    run = check("--require", terms)
    assert (run.status, run.failed) == (bool(failed), failed)
    assert run.causes == ["requirement-unmet"] * len(failed)


def test_it_says_by_how_much(check):
    summary = check("--require", "vram>=12G").cause["summary"]
    assert summary == "vram>=12G is required, but GPU 0 has 8.00G, 4.00G too little"


@pytest.mark.parametrize(
    ("terms", "status"),
    [
        ("cc>=8.0", 0),
        ("vram>=20G", 1),
        ("vram>=20G,gpus>=1", 0),
        ("cc>=8.0,vram>=20G,gpus>=1", 1),
        ("gpus>=2,cc>=8", 1),
        ("gpus=2", 0),
    ],
)
def test_the_first_gpu_must_meet_the_terms_unless_a_number_is_given(check, terms, status):
    assert check("--require", terms, DOUBLE_GPUS="86:8000000000,61:24000000000").status == status


def test_a_requirement_that_cannot_be_checked_is_not_met(check):
    run = check("--require", "cc>=6.0", faults="cuInit=802")
    assert (run.outcomes["cc>=6.0"], run.causes) == ("not_checked", ["host-not-ready"])


def test_without_a_gpu_cuda_means_the_runtime(check):
    assert check("--no-gpu", "--require", "cuda==12.8").status == 0
    assert check("--no-gpu", "--require", "cuda==12.9").status == 1


def test_a_required_library_that_is_absent_or_out_of_reach(check, tmp_path):
    assert check("--require", "cudnn", path=tmp_path / "driver").causes == ["requirement-unmet"]
    gpus.library(tmp_path / "cuda/lib64", "CUDNN")
    variables = {"path": tmp_path / "driver", "CUDA_HOME": tmp_path / "cuda"}
    assert f"there is one in {tmp_path}/cuda/lib64" in check(**variables).row("cuDNN")["detail"]
    run = check("--require", "cudnn", **variables)
    assert run.causes == ["library-unreachable"]
    assert check("--require", "cudnn", path=run.cause["fix"]["env"]["LD_LIBRARY_PATH"]).status == 0


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--require", ""], "needs a requirement"),
        (["--require", "cuda>=12,"], "it is empty"),
        (["--require", "cuda"], "needs a comparison"),
        (["--require", "ram>=4G"], "'ram' is not one of cuda, driver"),
        (["--require", "cuda=>12"], "'=>' is not one of"),
        (["--require", "cuda>=twelve"], "'twelve' is not a version"),
        (["--require", "cuda>=12 cc>=8"], "is not a version"),
        (["--require", "cuda>=99999999999999999999"], "is not a version"),
        (["--require", "vram>=4"], "a number and a unit"),
        (["--require", "vram>=-4G"], "a number and a unit"),
        (["--require", "cc>=8.6.1"], "as in cc>=8.6"),
        (["--require", "gpus>=1.5"], "whole number"),
        (["--require", "\x1b[2J>=1"], "'\\x1b[2J' is not one of"),
        (["--require", "torch"], "needs --python"),
        (["--require", "vram>=4G", "--no-gpu"], "cannot be checked with --no-gpu"),
        (["--timeout", "0"], "--timeout takes"),
        (["--timeout", "nan"], "--timeout takes"),
        (["--python", "no-such-python"], "is not an executable interpreter"),
        (["--python", "/"], "is not an executable interpreter"),
        (["--python", "python3", "/bin/true"], "not both"),
        (["/bin/true", "/bin/false"], "takes one file"),
        (["no-such-file"], "no such file"),
        (["/etc/passwd"], "not an ELF"),
        (["/"], "not a regular file"),
        (["--retry"], "has no option --retry"),
    ],
)
def test_bad_input_is_refused_with_the_reason(machine, arguments, reason):
    run = machine.cudawhy("check", *arguments)
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert reason in run.stderr


def test_the_options_of_check_leave_runs_abbreviations_alone(machine):
    assert machine.cudawhy("--re", "true").returncode == 0


def test_the_probe_asks_no_more_of_glibc_than_2_17():
    listing = subprocess.check_output(
        ["readelf", "-V", CUDAWHY.with_name("cudawhy-probe")], text=True
    )
    versions = [word[6:].split(".") for word in listing.split() if word.startswith("GLIBC_")]
    assert max(int(version[1]) for version in versions) <= 17


def test_progress_shows_only_on_a_terminal(host):
    ours, theirs = pty.openpty()
    command = [*host.machine.sandbox, CUDAWHY, "check"]
    variables = host.machine.environment()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, env=variables, timeout=120)
    os.write(theirs, b"END")
    assert read_until(ours, b"END") == b"\r\x1b[Kchecking: driver\r\x1b[KEND"


@pytest.fixture
def program(tmp_path):
    def program(*flags):
        return doubles.program("programs/foreign.c", tmp_path / "app", "-Wl,--no-as-needed", *flags)

    return program


def test_a_program_is_resolved_and_not_run(check, program, tmp_path):
    own = gpus.library(tmp_path / "own", "CUBLAS", cuda=12010)
    run = check(program(own, f"-Wl,--disable-new-dtags,-rpath,{own.parent}"))
    assert (run.status, run.outcomes["app"], run.outcomes["matmul"]) == (0, "passed", "passed")
    assert (run.row("cuBLAS")["path"], run.outcomes["cuDNN"]) == (str(own), "not_checked")
    assert [start["program"] for start in run.events("start")] == [f"{CUDAWHY}-probe"]


def test_a_program_that_could_not_start(check, program, tmp_path):
    app = program(gpus.library(tmp_path / "gone", "CUBLAS", cuda=11080))
    shutil.rmtree(tmp_path / "gone")
    run = check(app, "--no-gpu")
    assert (run.failed, run.causes, run.warnings) == (["app"], ["major-mismatch"], [])


def test_an_image_need_not_hold_the_driver(check, program, tmp_path):
    app = program(tmp_path / "driver/libcuda.so.1", tmp_path / "toolkit/libcudart.so.12")
    run = check(app, "--no-gpu", path=tmp_path / "toolkit")
    assert (run.status, run.report["findings"], run.report["driver"]) == (0, [], None)
    assert check(app, path=tmp_path / "toolkit").outcomes == {
        **dict.fromkeys(["GPU", "cuBLAS", "NVRTC", "cuDNN", "copy"], "not_checked"),
        **{"app": "failed", "driver": "failed", "runtime": "passed"},
    }


def test_a_plugin_may_leave_symbols_to_its_host(check, tmp_path):
    assert check(doubles.importer(tmp_path / "libplugin.so", "from_the_host")).status == 0


@pytest.mark.parametrize(
    ("targets", "ptx", "causes"),
    [
        ("sm_80", (8, 7), []),
        ("compute_52", (8, 7), []),
        ("sm_75 sm_90", (8, 7), ["arch-unsupported"]),
        ("sm_86 compute_120", (9, 0), ["driver-too-old"]),
    ],
)
def test_the_gpu_code_of_what_a_program_links(check, program, tmp_path, targets, ptx, causes):
    runtime = tmp_path / "toolkit/libcudart.so.12"
    kernels = gpus.framework(tmp_path / "lib/libggml-cuda.so", runtime, targets, ptx=ptx)
    run = check(program(kernels, f"-Wl,-rpath,{kernels.parent}"))
    assert (run.causes, run.failed) == (causes, ["GPU code"] if causes else [])
    assert run.row("GPU code")["detail"] == f"libggml-cuda.so: {targets}"


def fake_ctranslate2(env, body=""):
    """A double of CTranslate2 with the functions that `check` calls. It loads a core library."""
    core = doubles.library(env.site / "ctranslate2.libs/libctranslate2.so.4")
    core.write_bytes(core.read_bytes() + b"libcublas.so.12\0")
    (env.site / "ctranslate2.py").write_text(
        f"import ctypes, os\n__version__ = '4.6.0'\nctypes.CDLL('{core}')\n{body}\n"
        "get_cuda_device_count = lambda: not ctypes.CDLL('libcuda.so.1').cuInit(0)\n"
        "get_supported_compute_types = str\n"
    )


def fake_cpu_pytorch(env):
    core = doubles.library(env.site / "torch/lib/libtorch_cpu.so")
    records.wheel(env.site, "torch", "2.9.1+cpu", [core])
    (env.site / "torch/__init__.py").write_text(
        f"import ctypes\nctypes.CDLL('{core}')\n"
        "__version__ = '2.9.1+cpu'\nclass version: cuda = None"
    )


@pytest.mark.parametrize("way", ["interpreter", "directory", "VIRTUAL_ENV", "CONDA_PREFIX", "PATH"])
def test_frameworks_are_found_and_tried(check, env, way):
    fake_ctranslate2(env)
    named = {"interpreter": env.python, "directory": env.prefix}.get(way)
    run = (
        check("--python", named)
        if named
        else check(
            **{way: f"{env.prefix}/bin:{os.environ['PATH']}" if way == "PATH" else env.prefix}
        )
    )
    row = run.row("CTranslate2")
    assert (run.status, row["outcome"], row["version"]) == (0, "passed", "4.6.0")
    assert (row["built_for"], row["loads"]) == ("CUDA 12", ["cuBLAS 12.8.0"])


def test_an_environments_own_libraries_come_before_the_systems(check, env):
    own = gpus.library(env.site / "nvidia/cublas/lib", "CUBLAS", cuda=12010)
    run = check("--python", env.python)
    assert (run.row("cuBLAS")["path"], run.outcomes["cuDNN"]) == (str(own), "not_checked")


def test_the_working_directory_and_leftovers_are_no_frameworks(check, env, tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit(3)")
    (tmp_path / "glob.py").write_text("raise SystemExit(3)")
    (env.site / "jax").mkdir()
    run = check("--python", env.python)
    assert (run.status, list(run.outcomes)[-1]) == (0, "Python")


def test_a_cpu_build_is_a_cause(check, env):
    fake_cpu_pytorch(env)
    fake_ctranslate2(env)
    run = check("--python", env.python)
    assert (run.failed, run.causes) == (["PyTorch"], ["cpu-only-build"])
    assert run.cause["fix"]["commands"][-1] == f"{env.python} -m pip install torch==2.9.1"
    only = check("--python", env.python, "--require", "ctranslate2>=4.5")
    assert (only.status, "PyTorch" in only.outcomes) == (0, False)


def test_a_cpu_build_is_not_the_cause_where_there_is_no_gpu(host, env):
    fake_cpu_pytorch(env)
    run = host.machine.check("--python", env.python)
    assert (run.causes, run.warnings) == (["driver-missing"], ["cpu-only-build"])
    assert host.machine.check("--python", env.python, "--no-gpu").causes == ["cpu-only-build"]


def test_a_required_framework_that_is_absent(check, env):
    run = check("--python", env.python, "--require", "jax")
    assert run.cause["summary"] == "jax is required, but JAX is not installed in this environment"


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ("raise ValueError('no \\x1b[2J good')", "check-failed", "ValueError: no \\x1b[2J good"),
        ("print('last words', flush=True); os.abort()", "check-crashed", "last words"),
        ("raise SystemExit(3)", "check-crashed", "exited with status 3"),
        ("os.fork()\nwhile True: print('x' * 999)", "check-hung", "did not finish in time"),
    ],
)
def test_a_framework_that_fails_by_itself(check, env, body, code, words):
    fake_ctranslate2(env, body)
    run = check("--python", env.python, *["--timeout", "3"] * (code == "check-hung"))
    assert (run.failed, run.warnings, words in run.text) == (["CTranslate2"], [code], True)


def test_a_program_that_is_no_python(check):
    run = check("--python", "/bin/true")
    assert (run.status, run.failed) == (1, ["Python"])


def test_a_term_is_held_against_what_a_framework_loads(check, env):
    fake_ctranslate2(env)
    gpus.library(env.site / "nvidia/cublas/lib", "CUBLAS", cuda=12010)
    run = check("--python", env.python, "--require", "cublas==12.1,cudnn")
    assert run.cause["summary"] == "cublas==12.1 is required, but CTranslate2 loads cuBLAS 12.8.0"


def test_what_links_the_driver_cannot_be_checked_for_an_image(check, env, tmp_path):
    provider = doubles.library(
        tmp_path / "libprovider.so", needs=[tmp_path / "driver/libcuda.so.1"]
    )
    fake_ctranslate2(env, f"ctypes.CDLL('{provider}')")
    run = check("--no-gpu", "--python", env.python, path=tmp_path / "toolkit")
    assert (run.status, run.outcomes["CTranslate2"], run.warnings) == (0, "not_checked", [])


def test_a_programs_rpath_serves_its_libraries_too(check, program, tmp_path):
    nvrtc = doubles.library(
        tmp_path / "own/libnvrtc.so.13",
        "doubles/nvrtc.c",
        "-Wl,--defsym=nvrtcCreateProgram=nvrtcCompileProgram",
    )
    doubles.library(tmp_path / "own/libnvrtc-builtins.so.13.1")
    for tags, status in ("disable", 0), ("enable", 1):
        app = program(nvrtc, f"-Wl,--{tags}-new-dtags,-rpath,{nvrtc.parent}")
        assert check("--no-gpu", app).status == status


def test_a_librarys_origin_is_the_directory_of_its_link(check, tmp_path):
    dependency = doubles.library(tmp_path / "snapshot/libdependency.so")
    blob = doubles.library(tmp_path / "blobs/1234", needs=[dependency], runpath="$ORIGIN")
    (tmp_path / "snapshot/libplugin.so").symlink_to(blob)
    run = check("--no-gpu", "snapshot/libplugin.so")
    assert run.text.startswith("cudawhy: check passed, but there was no CUDA library to load")


def test_a_conda_environment_without_python_and_a_preload(check, tmp_path):
    own = gpus.library(tmp_path / "conda/lib", "CUBLAS", cuda=11080)
    assert check(CONDA_PREFIX=tmp_path / "conda").row("cuBLAS")["path"] == str(own)
    assert check("--require", "cublas==11", LD_PRELOAD=own).status == 0


def test_an_interrupt_ends_all_that_it_started_and_leaves_nothing(machine, env, tmp_path):
    fake_ctranslate2(env, "os.system('sleep 600 & echo $! > pid; mv pid started; wait')")
    command = [CUDAWHY, "check", "--no-gpu", "--python", env.python]
    with subprocess.Popen(command, env=machine.environment(), cwd=tmp_path) as process:
        wait_until((tmp_path / "started").exists)
        process.terminate()
    assert (process.returncode, list(machine.state.iterdir())) == (-15, [])
    wait_until(lambda: has_ended(int((tmp_path / "started").read_text())))
