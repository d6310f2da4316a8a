"""library-shadowed, library-too-old and abi-mismatch over a symbol, on test doubles."""

import json
import shutil

import doubles
import pytest
import records
from harness import calling

COMPLETE = "__nvJitLinkComplete_12_4"
JIT = "libnvJitLink.so.12"


def jit_link(directory, *functions):
    return doubles.provider(directory / JIT, *functions, version=JIT, ANSWER=0)


@pytest.fixture
def sparse(env):
    """A cuSPARSE wheel that finds its own, new enough nvJitLink through RUNPATH."""
    jit = jit_link(env.site / "nvidia/nvjitlink/lib", COMPLETE)
    library = doubles.importer(
        env.site / "nvidia/cusparse/lib/libcusparse.so.12",
        COMPLETE,
        jit,
        runpath="$ORIGIN/../../nvjitlink/lib",
    )
    records.wheel(env.site, "nvidia-nvjitlink-cu12", "12.4.127", [jit])
    records.wheel(env.site, "nvidia-cusparse-cu12", "12.3.1", [library], ["nvidia-nvjitlink-cu12"])
    return library


def test_an_entry_that_shadows_is_the_only_one_dropped(bare_machine, env, sparse, tmp_path):
    command = [env.python, "-c", calling(sparse)]
    path = f"{tmp_path}/kept:{tmp_path}/cuda-12.1:{tmp_path}/also"
    jit_link(tmp_path / "cuda-12.1", COMPLETE)
    assert bare_machine.trace(*command, LD_LIBRARY_PATH=path).report["findings"] == []

    jit_link(tmp_path / "cuda-12.1")
    run = bare_machine.trace(*command, LD_LIBRARY_PATH=path)
    assert (run.cause["code"], run.cause["effect"]) == ("library-shadowed", "error")
    assert run.evidence("chosen by") == [
        "LD_LIBRARY_PATH, which comes before RUNPATH of libcusparse.so.12"
    ]
    assert run.cause["fix"]["env"] == {"LD_LIBRARY_PATH": f"{tmp_path}/kept:{tmp_path}/also"}
    bare_machine.cure(run, *command, LD_LIBRARY_PATH=path)


def test_an_entry_that_supplies_the_driver_stays(bare_machine, env, sparse, tmp_path):
    doubles.driver(jit_link(tmp_path / "cuda").parent)
    command = [env.python, "-c", calling("libcuda.so.1") + calling(sparse)]
    run = bare_machine.trace(*command, LD_LIBRARY_PATH=tmp_path / "cuda")
    assert run.cause["fix"]["env"] == {
        "LD_LIBRARY_PATH": f"{env.site}/nvidia/nvjitlink/lib:{tmp_path}/cuda"
    }
    bare_machine.cure(run, *command, LD_LIBRARY_PATH=tmp_path / "cuda")


def test_a_caught_link_failure_is_a_fallback(bare_machine, env, sparse, tmp_path):
    code = f"import ctypes\ntry: ctypes.CDLL('{sparse}')\nexcept OSError: print('CPU')"
    run = bare_machine.trace(env.python, "-c", code, LD_LIBRARY_PATH=jit_link(tmp_path).parent)
    assert (run.status, run.cause["code"], run.cause["effect"]) == (
        0,
        "library-shadowed",
        "fallback",
    )


def test_a_copy_that_was_loaded_first(bare_machine, env, sparse):
    old = jit_link(env.site / "speech.libs")
    speech = doubles.library(env.site / "speech.libs/_speech.so", needs=[old], runpath="$ORIGIN")
    records.wheel(env.site, "speech", "1.0", [speech, old])
    assert (
        bare_machine.trace(env.python, "-c", calling(sparse) + calling(speech)).verdict == "clean"
    )

    command = [env.python, "-c", calling(speech) + calling(sparse)]
    run = bare_machine.trace(*command)
    assert (run.causes, run.evidence("chosen by")) == (
        ["library-shadowed"],
        ["being loaded first, for speech"],
    )
    assert "before speech" in run.cause["fix"]["summary"]
    bare_machine.cure(run, *command)


def test_a_copy_that_an_rpath_forces_is_beaten_by_a_preload(bare_machine, env, sparse, tmp_path):
    old = jit_link(tmp_path / "app")
    rpath = ["-Wl,--disable-new-dtags,-rpath,$ORIGIN"]
    first = doubles.library(tmp_path / "app/first.so", "doubles/plain.c", *rpath, needs=[old])
    command = [env.python, "-c", calling(first) + calling(sparse)]
    run = bare_machine.trace(*command)
    assert run.cause["fix"]["env"] == {"LD_PRELOAD": f"{env.site}/nvidia/nvjitlink/lib/{JIT}"}
    bare_machine.cure(run, *command)


def test_a_preloaded_copy(bare_machine, env, sparse, tmp_path):
    other = doubles.library(tmp_path / "libother.so")
    preloads = f"{other} {jit_link(tmp_path / 'old')}"
    command = [env.python, "-c", calling(sparse)]
    run = bare_machine.trace(*command, LD_PRELOAD=preloads)
    assert (run.causes, run.evidence("chosen by")) == (["library-shadowed"], ["LD_PRELOAD"])
    assert run.cause["fix"]["env"] == {"LD_PRELOAD": str(other)}
    bare_machine.cure(run, *command, LD_PRELOAD=preloads)


def test_a_copy_that_needs_what_is_not_there(bare_machine, env, sparse, tmp_path):
    newer = doubles.library(tmp_path / "gone/libnvJitLink.so.13")
    doubles.library(tmp_path / "cuda-13/libcusparse.so.12", needs=[newer])
    newer.unlink()
    user = doubles.library(env.site / "user.so", needs=[sparse], runpath=sparse.parent)
    command = [env.python, "-c", calling(user)]
    run = bare_machine.trace(*command, LD_LIBRARY_PATH=tmp_path / "cuda-13")
    assert (run.causes, run.cause["fix"]["env"]) == (
        ["library-shadowed"],
        {"LD_LIBRARY_PATH": None},
    )
    bare_machine.cure(run, *command)


@pytest.mark.parametrize(
    ("pin", "requirement"),
    [([], "'nvidia-nvjitlink-cu12>12.1.105,<13'"), (["nvidia-nvjitlink-cu12==12.4.127"], None)],
)
def test_the_only_copy_is_too_old(bare_machine, env, sparse, pin, requirement):
    shutil.rmtree(env.site / "nvidia_nvjitlink_cu12-12.4.127.dist-info")
    old = jit_link(env.site / "nvidia/nvjitlink/lib")
    records.wheel(env.site, "nvidia-nvjitlink-cu12", "12.1.105", [old])
    framework = doubles.library(env.site / "frame/work.so", needs=[sparse], runpath=sparse.parent)
    records.wheel(env.site, "framework", "2.5.1", [framework], pin)
    run = bare_machine.trace(env.python, "-c", calling(framework))
    assert (run.causes, COMPLETE in run.cause["summary"]) == (["library-too-old"], True)
    assert run.cause["fix"]["commands"] == [f"{env.python} -m pip install {requirement or pin[0]}"]


@pytest.mark.parametrize("is_installed", [True, False])
def test_a_symbol_without_a_version(bare_machine, env, tmp_path, is_installed):
    own = doubles.provider(env.site / "nvidia/nccl/lib/libnccl.so.2", "ncclSend", "ncclCommShrink")
    user = doubles.importer(env.site / "user.so", "ncclCommShrink", own, runpath=own.parent)
    doubles.provider(tmp_path / "old/libnccl.so.2", "ncclSend")
    if not is_installed:
        own.unlink()
    run = bare_machine.trace(env.python, "-c", calling(user), LD_LIBRARY_PATH=tmp_path / "old")
    assert run.causes == ["library-shadowed" if is_installed else "library-too-old"]


@pytest.mark.parametrize("is_installed", [True, False])
def test_a_symbol_version_of_any_library(bare_machine, env, tmp_path, is_installed):
    new = doubles.provider(env.prefix / "lib/libruntime.so.6", version="RUNTIME_3.4.30")
    user = doubles.importer(env.site / "user.so", "answer", new)
    old = doubles.provider(tmp_path / "old/libruntime.so.6", version="RUNTIME_3.4.26")
    records.conda_package(tmp_path, "libruntime", "11.2.0", [old])
    (tmp_path / "conda-meta/history").write_text("# cmd: /opt/bin/micromamba create -p x\n")
    command = [env.python, "-c", calling(user)]
    assert bare_machine.trace(*command, LD_LIBRARY_PATH=new.parent).report["findings"] == []
    if not is_installed:
        new.unlink()
    run = bare_machine.trace(*command, LD_LIBRARY_PATH=old.parent)
    assert "version RUNTIME_3.4.30" in run.cause["summary"]
    if is_installed:
        assert run.causes == ["library-shadowed"]
        bare_machine.cure(run, *command)
    else:
        assert run.cause["fix"]["commands"] == [
            f"micromamba update -y -p {tmp_path} -c conda-forge libruntime"
        ]


def test_another_glibc_on_disk_is_no_better_copy(bare_machine, env):
    future = doubles.provider(env.prefix / "lib/libm.so.6", version="GLIBC_2.99")
    user = doubles.importer(env.site / "user.so", "answer", future)
    run = bare_machine.trace(env.python, "-c", calling(user))
    fix = run.cause["fix"]
    assert (run.causes, fix["env"], fix["commands"]) == (["library-too-old"], {}, [])


@pytest.mark.parametrize("binding", ["now", "lazy"])
@pytest.mark.parametrize("parent", [[], ["sh", "-c", '"$0"; exit']], ids=["command", "child"])
def test_a_program_that_the_loader_ends(bare_machine, tmp_path, binding, parent):
    new = jit_link(tmp_path / "app/lib", COMPLETE)
    flags = [new, f"-Wl,-z,{binding},--enable-new-dtags,-rpath,$ORIGIN/lib"]
    program = doubles.build(
        "doubles/importer.c", tmp_path / "app/run", *flags, PROGRAM=1, IMPORTED=COMPLETE
    )
    run = bare_machine.trace(*parent, program, LD_LIBRARY_PATH=jit_link(tmp_path / "old").parent)
    assert (run.status, run.cause["code"], run.cause["effect"]) == (
        127,
        "library-shadowed",
        "error",
    )
    bare_machine.cure(run, *parent, program)


def test_status_127_of_the_programs_own_blames_nothing(bare_machine, env, tmp_path):
    user = doubles.importer(tmp_path / "libunused.so", "never_called")
    code = f"import ctypes, os; ctypes.CDLL(None).dlopen(b'{user}', 1); os._exit(127)"
    assert bare_machine.trace(env.python, "-c", code).report["findings"] == []


@pytest.mark.parametrize(
    ("function", "causes"),
    [
        ("cublasSgemm_v2_64", ["library-too-old"]),
        ("cublasNonesuch", []),
        ("cublasOnlyHere", ["library-shadowed"]),
    ],
)
def test_a_failed_look_up(bare_machine, env, tmp_path, function, causes):
    doubles.provider(env.site / "nvidia/cublas/lib/libcublas.so.12", "cublasOnlyHere")
    old = doubles.provider(tmp_path / "old/libcublas.so.12")
    code = calling("libcublas.so.12", then=f"library.{function}")
    run = bare_machine.trace(env.python, "-c", code, LD_LIBRARY_PATH=old.parent)
    assert (run.causes, run.verdict) == (causes, "fault" if causes else "unknown")


OLD_SIGNATURE, NEW_SIGNATURE = "_ZN3c106detail9checkFailEi", "_ZN3c106detail9checkFailEl"


@pytest.mark.parametrize("pins", [["torch==2.3.0"], []])
def test_an_extension_for_another_build_of_its_framework(bare_machine, env, pins):
    core = doubles.provider(env.site / "torch/lib/libc10.so", OLD_SIGNATURE)
    extension = doubles.importer(env.site / "vision/_C.so", OLD_SIGNATURE, core)
    records.wheel(env.site, "vision", "0.18", [extension], pins)
    command = [env.python, "-c", calling(core) + calling(extension)]
    assert bare_machine.trace(*command).report["findings"] == []

    records.wheel(env.site, "torch", "2.11.0", [doubles.provider(core, NEW_SIGNATURE)])
    run = bare_machine.trace(*command)
    assert (run.causes, run.evidence("needs")) == (["abi-mismatch"], ["c10::detail::checkFail()"])
    assert "torch 2.11.0" in run.cause["summary"]
    (fix,) = run.cause["fix"]["commands"]
    assert fix.endswith("install vision torch==2.11.0" if pins else "--no-build-isolation vision")


def test_an_extension_for_another_python(bare_machine, env):
    extension = doubles.importer(env.site / "extension.so", "PyThing_FromTheFuture")
    assert bare_machine.trace(env.python, "-c", calling(extension)).causes == ["abi-mismatch"]


def test_a_library_that_was_only_not_linked_is_not_called_old(bare_machine, env):
    nccl = doubles.provider(env.site / "nvidia/nccl/lib/libnccl.so.2", "ncclSend")
    user = doubles.importer(env.site / "user.so", "ncclSend")
    run = bare_machine.trace(env.python, "-c", calling(nccl) + calling(user))
    assert (run.causes, run.warnings) == ([], ["unexplained-load"])
    assert f"defined in   {nccl}" in run.text


def test_the_drivers_entry_stays_though_the_run_never_came_to_it(
    bare_machine, env, sparse, tmp_path
):
    doubles.driver(jit_link(tmp_path / "cuda").parent)
    run = bare_machine.trace(env.python, "-c", calling(sparse), LD_LIBRARY_PATH=tmp_path / "cuda")
    assert run.cause["fix"]["env"]["LD_LIBRARY_PATH"].endswith(f":{tmp_path}/cuda")


@pytest.mark.parametrize(
    ("exported", "confidence"), [("ncclMemAlloc", "checked"), ("ncclSend", "suggested")]
)
def test_a_copy_that_would_not_link_is_no_checked_fix(bare_machine, env, exported, confidence):
    nccl = doubles.provider(env.site / "nvidia/nccl/lib/libnccl.so.2", exported)
    user = doubles.importer(env.site / "user.so", "ncclMemAlloc", nccl)
    run = bare_machine.trace(env.python, "-c", calling(user))
    assert (run.causes, run.cause["fix"]["confidence"]) == (["library-unreachable"], confidence)


@pytest.mark.parametrize(
    ("requirement", "code"), [("dep<3", "abi-mismatch"), ("dep>=4", "library-too-old")]
)
def test_the_records_tell_too_new_from_too_old(bare_machine, env, requirement, code):
    dependency = doubles.provider(env.site / "dep/libdep.so.1")
    user = doubles.importer(
        env.site / "user.so", "some_function", dependency, runpath="$ORIGIN/dep"
    )
    records.wheel(env.site, "dep", "3.0", [dependency])
    records.wheel(env.site, "user", "1.0", [user], [requirement])
    run = bare_machine.trace(env.python, "-c", calling(user))
    assert (run.causes, run.cause["fix"]["commands"]) == (
        [code],
        [f"{env.python} -m pip install '{requirement}'"],
    )


def test_a_library_without_a_gnu_hash_table(bare_machine, env, tmp_path):
    flags = ["doubles/plain.c", "-Wl,--hash-style=sysv"]
    own = doubles.library(env.site / "lib/libold.so.1", *flags, "-Wl,--defsym=old_thing=answer")
    user = doubles.importer(env.site / "user.so", "old_thing", own, runpath="$ORIGIN/lib")
    other = doubles.library(tmp_path / "other/libold.so.1", *flags)
    run = bare_machine.trace(env.python, "-c", calling(user), LD_LIBRARY_PATH=other.parent)
    assert (run.causes, run.evidence("usable copy")) == (["library-shadowed"], [str(own)])


@pytest.mark.parametrize("name", ["https://example.invalid/x", "--index-url=x", "evil.whl"])
def test_a_trace_cannot_put_more_than_a_name_into_a_command(bare_machine, env, name):
    core = doubles.provider(env.site / "torch/lib/libc10.so", NEW_SIGNATURE)
    extension = doubles.importer(env.site / "ops/_C.so", OLD_SIGNATURE, core)
    records.wheel(env.site, "vision", "0.18", [extension])
    records.wheel(env.site, "torch", "2.11.0", [core])
    run = bare_machine.trace(env.python, "-c", calling(core) + calling(extension))
    forged = run.trace.read_text().replace('"vision"', f'"{name}"')
    report = json.loads(
        bare_machine.cudawhy("report", "--format", "json", "-", stdin=forged).stdout
    )
    assert (len(run.cause["fix"]["commands"]), report["findings"][0]["fix"]["commands"]) == (1, [])
