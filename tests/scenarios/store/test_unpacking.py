"""`cudawhy` works when it is copied alone: it unpacks the shim and the probe."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import sandbox
from containers import USER, Container
from harness import CUDAWHY, SHIM
from waiting import wait_until

PROBE = CUDAWHY.with_name("cudawhy-probe")
DAY = 24 * 3600
HEALTHY = "cudawhy: true exited normally; it loaded no CUDA library\n"


@pytest.fixture
def make_container(tmp_path):
    if sandbox.why_unusable():
        pytest.skip(sandbox.why_unusable())
    return lambda **options: Container(tmp_path, **options)


@pytest.fixture
def container(make_container):
    return make_container()


@pytest.fixture
def alone(tmp_path):
    (tmp_path / "bin").mkdir()
    return Path(shutil.copy(CUDAWHY, tmp_path / "bin"))


def shim_of(machine, program, **variables):
    run = machine.run(program, "--shim", **variables)
    assert (run.returncode, run.stderr) == (0, "")
    return Path(run.stdout.removesuffix("\n"))


def files_under(directory):
    return [path for path in directory.rglob("*") if not path.is_dir()]


def of_another_build(path):
    """The file's content with another build id."""
    content = bytearray(path.read_bytes())
    content[content.index(b"\x14\0\0\0\x03\0\0\0GNU\0") + 12] ^= 1
    return content


@pytest.mark.parametrize("glibc", ["native", "glibc-2.17"])
def test_in_a_bare_container_with_a_read_only_home(make_container, glibc):
    container = make_container(glibc=glibc)
    container.writable("/tmp")
    shim = container.shim_of_a_traced_job()
    assert shim.startswith(f"/tmp/cudawhy-{USER}/unpacked/")
    checked = container.cudawhy("check", "--format", "json")
    assert json.loads(checked.stdout)["findings"][0]["code"] == "driver-stub"
    assert container.cudawhy("--shim").stdout == f"{shim}\n"
    bare = container.run("/bin/job", LD_PRELOAD=shim, CUDAWHY_DIR="/tmp/events")
    assert (bare.returncode, bare.stderr) == (3, "")
    (events,) = container.outside("/tmp/events").glob("*.events")
    assert b"cuInit" in events.read_bytes()


def test_without_proc(container):
    container.mounts = []
    container.writable("/tmp")
    assert container.shim_of_a_traced_job().startswith("/tmp/")


@pytest.mark.parametrize("odd", ["my home", "a:b", "$LIB"])
def test_paths_that_a_preload_cannot_hold(make_container, odd):
    container = make_container(program="/opt/my tools/cudawhy")
    home = container.writable(f"/home/{odd}")
    container.writable("/tmp")
    assert container.shim_of_a_traced_job(HOME=f"/home/{odd}").startswith("/tmp/")
    assert [path.suffix for path in files_under(home)] == [".jsonl"]


@pytest.mark.parametrize(
    ("usable", "variable"),
    [
        ("/home/me", None),
        ("/scratch", "TMPDIR"),
        ("/var/tmp", None),
        ("/run/user", "XDG_RUNTIME_DIR"),
    ],
)
def test_it_skips_noexec_directories(container, usable, variable):
    for directory in "/state", "/tmp", "/dev/shm":
        container.noexec(directory)
    container.writable(usable)
    variables = {"XDG_STATE_HOME": "/state"} | ({variable: usable} if variable else {})
    assert container.shim_of_a_traced_job(**variables).startswith(f"{usable}/")
    assert "cause[driver-stub]" in container.cudawhy("check", **variables).stdout


def test_with_no_usable_directory_it_says_why_of_each_and_runs_untraced(container):
    container.noexec("/tmp")
    container.writable("/my state")
    reason = container.reason_for_no_tracing(XDG_STATE_HOME="/my state")
    assert "/my state/cudawhy: LD_PRELOAD cannot hold a space" in reason
    assert "/home/me/.local/state/cudawhy: Read-only file system" in reason
    assert f"/tmp/cudawhy-{USER}: it is mounted noexec" in reason
    assert list(container.outside("/my state/cudawhy").iterdir()) == []
    for word, name in ("check", "cudawhy-probe"), ("--shim", "libcudawhy.so"):
        run = container.cudawhy(word)
        assert (run.returncode, run.stdout) == (2, "")
        assert run.stderr.startswith(f"cudawhy: cannot unpack {name} into any directory (")


def test_a_refusal_to_map_code_is_noticed_without_the_mount_flag(machine, alone, tmp_path):
    """As under SELinux. strace makes the kernel refuse."""
    variables = {"XDG_STATE_HOME": tmp_path / "state"}
    first = shim_of(machine, alone, **variables)
    machine.sandbox = ["strace", "-o", "/dev/null", "-P", first, "-e", "inject=mmap:error=EACCES"]
    assert shim_of(machine, alone, **variables).is_relative_to(machine.state)


def test_a_full_disk_is_skipped_and_left_clean(sandboxed_machine, alone, tmp_path):
    machine, full = sandboxed_machine, tmp_path / "full"
    full.mkdir()
    machine.sandbox += ["--size", "65536", "--tmpfs", full]
    script = '"$0" --shim && find "$XDG_STATE_HOME" -type f'
    run = machine.run("sh", "-c", script, alone, XDG_STATE_HOME=full)
    (only_line,) = run.stdout.splitlines()
    assert Path(only_line).is_relative_to(machine.state)


def test_with_only_a_full_disk_it_runs_untraced(container):
    container.mounts += ["--size", "65536", "--tmpfs", "/tmp"]
    assert "No space left on device" in container.reason_for_no_tracing()


def test_a_limit_on_file_size_does_not_kill_the_launcher(container):
    container.writable("/tmp")
    container.machine.sandbox = ["sh", "-c", 'ulimit -f 64 && exec "$@"', "sh"]
    assert "`ulimit -f` is too low" in container.reason_for_no_tracing()


def test_a_copy_that_was_unpacked_into_an_image_is_used_read_only(container):
    container.writable("/home/me")
    shim = container.cudawhy("--shim").stdout.strip()
    container.mounts = ["--proc", "/proc"]
    container.noexec("/tmp")
    assert container.shim_of_a_traced_job() == shim


def test_an_installed_shim_and_probe_come_first(machine, alone, tmp_path):
    (tmp_path / "lib").mkdir()
    for directory in "lib", "bin":
        subprocess.run(
            ["strip", "-o", tmp_path / directory / SHIM.name, SHIM], check=True, timeout=120
        )
        assert shim_of(machine, alone) == tmp_path / directory / SHIM.name
    shutil.copy(PROBE, tmp_path / "lib")
    assert machine.run(alone, "check", "--no-gpu").stderr == ""
    assert not (machine.state / "unpacked").exists()


def test_a_shim_whose_path_has_a_space_is_linked(machine, tmp_path):
    (tmp_path / "my tools").mkdir()
    program, shim = (Path(shutil.copy(file, tmp_path / "my tools")) for file in (CUDAWHY, SHIM))
    link = shim_of(machine, program)
    link.unlink()
    link.symlink_to("/etc/passwd")
    assert shim_of(machine, program).readlink() == shim


@pytest.mark.parametrize("fault", ["stale", "truncated", "text"])
def test_an_unusable_shim_or_probe_is_skipped(container, fault):
    for file in SHIM, PROBE:
        content = {"stale": of_another_build(file), "truncated": file.read_bytes()[:9000]}
        container.copy(file, f"/opt/{file.name}").write_bytes(content.get(fault, b"text"))
    container.noexec("/tmp")
    reason = container.reason_for_no_tracing()
    words = {"stale": "from another build", "text": "not an ELF library"}.get(fault, fault)
    assert f"/opt/libcudawhy.so cannot be loaded: it is {words}" in reason
    home = container.writable("/home/me")
    assert container.shim_of_a_traced_job().startswith("/home/me/")
    assert "cause[driver-stub]" in container.cudawhy("check").stdout
    assert len(list(home.rglob("cudawhy-probe"))) == 1


def test_a_probe_that_lost_its_mode_is_skipped(container):
    container.copy(PROBE, "/opt/cudawhy-probe").chmod(0o644)
    container.writable("/tmp")
    assert "cause[driver-stub]" in container.cudawhy("check").stdout


def test_a_shim_on_a_noexec_mount_is_skipped(make_container):
    container = make_container(program="/opt/bin/cudawhy")
    container.noexec("/opt/lib")
    container.outer += ["sh", "-c", 'cp "$0" "$1" && shift && exec "$@"', SHIM]
    container.outer += [container.outside("/opt/lib")]
    container.noexec("/tmp")
    reason = container.reason_for_no_tracing()
    assert "/opt/lib/libcudawhy.so cannot be loaded: its file system is mounted noexec" in reason
    container.writable("/var/tmp")
    assert container.shim_of_a_traced_job().startswith("/var/tmp/")


def test_two_builds_unpack_side_by_side(machine, alone):
    ours = shim_of(machine, alone)
    content, changed = ours.read_bytes(), of_another_build(ours)
    other = alone.with_name("other")
    other.write_bytes(alone.read_bytes().replace(content, changed))
    other.chmod(0o755)
    assert shim_of(machine, other).read_bytes() == changed
    assert ours.read_bytes() == content


DAMAGE = {
    "empty": lambda path, content: path.write_bytes(b""),
    "truncated": lambda path, content: path.write_bytes(content[:-1]),
    "longer": lambda path, content: path.write_bytes(content + b"\0"),
    "one byte": lambda path, content: path.write_bytes(content[:-1] + b"\1"),
    "writable": lambda path, content: path.chmod(0o777),
    "not executable": lambda path, content: path.chmod(0o600),
    "pipe": lambda path, content: (path.unlink(), os.mkfifo(path)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_copy_is_replaced(machine, alone, damage):
    shim = shim_of(machine, alone)
    content = shim.read_bytes()
    shim.chmod(0o700)
    DAMAGE[damage](shim, content)
    assert machine.run(alone, "true").stderr == HEALTHY
    assert shim.lstat().st_mode == 0o100500
    assert (shim.read_bytes(), list(shim.parent.iterdir())) == (content, [shim])


def test_many_ranks_at_once_get_one_file_that_is_never_replaced(machine, alone):
    ranks = 200
    # Each waits until the pipe is closed, then prints the inode of the shim that it has mapped.
    rank = """read -r _ <&3; "$0" awk '/libcudawhy/ { print $5; exit }' /proc/self/maps"""
    script = f"mkfifo gate; exec 4<>gate 3<gate; for i in $(seq {ranks}); do\n"
    script += f"(exec 4>&-; {rank}) & done; exec 4>&-; wait"
    run = machine.run("sh", "-c", script, alone, RANK=1, WORLD_SIZE=ranks)
    (shim,) = files_under(machine.state / "unpacked")
    assert run.stdout.split() == [str(shim.stat().st_ino)] * ranks
    assert run.stderr.count("exited normally") == len(run.stderr.splitlines()) == ranks


def test_a_descendant_that_outlives_the_launcher_keeps_the_shim(machine, alone, tmp_path):
    os.mkfifo(tmp_path / "go")
    late = "timeout 600 cat go; grep -c libcudawhy /proc/self/maps; echo done"
    machine.run(alone, "sh", "-c", f"({late}) >said 2>&1 </dev/null &")
    (tmp_path / "go").write_text("")
    wait_until(lambda: "done" in (tmp_path / "said").read_text())
    assert int((tmp_path / "said").read_text().removesuffix("done\n")) > 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_a_child_of_another_user_runs_untraced_and_in_silence(machine, alone):
    code = "import os; os.setuid(65534); os.execv('/bin/echo', ['echo', 'ran'])"
    run = machine.run(alone, sys.executable, "-c", code)
    assert (run.returncode, run.stdout, run.stderr[:9]) == (0, "ran\n", "cudawhy: ")
    assert "changed its user, root or mounts and recorded nothing more" in run.stderr


def age(days, *paths):
    for path in paths:
        os.utime(path, (time.time() - days * DAY,) * 2)


@pytest.fixture
def old_shim(machine, alone):
    """The unpacked shim of another release, last used 100 days ago."""
    ours = shim_of(machine, alone)
    directory = ours.parent.with_name(f"0.0.1-{os.getpid()}")
    directory.mkdir()
    (directory / "libcudawhy.so.draft").touch()
    shutil.copy(ours, directory)
    age(100, *directory.iterdir(), directory)
    return directory / ours.name


def test_an_unused_copy_is_pruned(machine, alone, old_shim):
    assert machine.run(alone, "true").stderr == HEALTHY
    assert files_under(machine.state / "unpacked") == [shim_of(machine, alone)]
    assert not old_shim.parent.exists()


@pytest.mark.parametrize("recent", ["launch", "preload"])
def test_a_copy_that_was_used_lately_is_kept(machine, alone, old_shim, recent):
    age(80, old_shim.parent if recent == "launch" else old_shim)
    machine.run(alone, "true")
    assert old_shim.exists()


def test_use_renews_a_copy_without_changing_the_file(machine, alone):
    shim = shim_of(machine, alone)
    age(100, shim, shim.parent)
    modified = shim.stat().st_mtime
    shim_of(machine, alone)
    assert shim.parent.stat().st_mtime > time.time() - DAY
    assert shim.stat().st_mtime == modified


@contextmanager
def job_under(machine, shim):
    variables = machine.environment(LD_PRELOAD=shim)
    with subprocess.Popen(["sleep", "600"], env=variables) as job:
        try:
            wait_until(lambda: list(machine.state.glob("events/*.events")))
            yield
        finally:
            job.kill()


def test_a_copy_that_a_long_job_has_mapped_is_kept(machine, alone, old_shim):
    with job_under(machine, old_shim):
        age(100, old_shim)
        machine.run(alone, "true")
        assert old_shim.exists()


def test_a_copy_that_a_job_on_another_machine_may_use_is_kept(machine, alone, old_shim):
    began = time.strftime("%Y%m%d-%H%M%S", time.gmtime(time.time() - 100 * DAY))
    events = machine.state / f"run-rank-{began}-abcdef"
    events.mkdir()
    machine.run(alone, "true")
    assert old_shim.exists()
    events.rmdir()
    machine.run(alone, "true")
    assert not old_shim.exists()
