"""Many ranks: their traces' names, and one report on them all. No real launcher is used here."""

import json
import os
import pty
import socket
import subprocess
import sys

import doubles
import gpus
import pytest
from harness import CUDAWHY, calling
from terminals import read_until

LAUNCHERS = {
    "torchrun": ("RANK", "WORLD_SIZE"),
    "Open MPI": ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    "MPICH": ("PMI_RANK", "PMI_SIZE"),
    "srun": ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
}


def as_rank(rank, count, launcher="torchrun"):
    return dict(zip(LAUNCHERS[launcher], (rank, count), strict=True))


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_the_name_of_a_trace(machine, tmp_path, launcher):
    run = machine.cudawhy(
        "-o", "new/%h/r%r-p%p-100%.jsonl", "sh", "-c", "echo $PPID", **as_rank(3, 8, launcher)
    )
    host = socket.gethostname()
    trace = tmp_path / f"new/{host}/r3-p{run.stdout.strip()}-100%.jsonl"
    assert list(tmp_path.glob("new/*/*")) == [trace]
    assert run.stderr.startswith(f"cudawhy: sh (rank 3 on {host}) exited normally")


@pytest.mark.parametrize(
    "variables",
    [
        {"RANK": 3},
        {"RANK": "x", "WORLD_SIZE": 8},
        {"RANK": 8, "WORLD_SIZE": 8},
        {"SLURM_PROCID": 0, "SLURM_NTASKS": 8},
    ],
)
def test_invalid_rank_variables_are_ignored(machine, tmp_path, variables):
    run = machine.cudawhy("-o", "t.jsonl", "true", **variables)
    assert ("rank" in run.stderr, [path.name for path in tmp_path.glob("t*")]) == (
        False,
        ["t.jsonl"],
    )


@pytest.mark.parametrize(
    ("pattern", "files"), [("out/t.jsonl", 5), ("out/%h.jsonl", 5), ("out", 4), ("out/%r", 4)]
)
def test_ranks_never_overwrite_each_other(machine, tmp_path, pattern, files):
    (tmp_path / "out").mkdir()
    for rank in range(4):
        machine.cudawhy("-o", pattern, "true", **as_rank(rank, 4))
    assert len(os.listdir(tmp_path / "out")) == files
    assert "4 ranks on 1 host: all the same" in machine.cudawhy("report", "out").stdout


def test_ranks_of_an_unknown_launcher_never_overwrite_each_other(machine, tmp_path):
    for _ in range(2):
        machine.cudawhy("-o", "out/%r.jsonl", "true")
    assert len(list(tmp_path.glob("out/0.*.jsonl"))) == 2


def test_ranks_that_share_a_home_keep_each_others_traces(machine):
    for rank in reversed(range(14)):
        machine.cudawhy("true", **as_rank(rank, 14))
    machine.cudawhy("true")
    assert len(list(machine.state.glob("*.jsonl"))) == 15
    for trace in machine.state.glob("*.jsonl"):
        os.utime(trace, (0, 0))
    machine.cudawhy("true")
    assert len(list(machine.state.glob("*.jsonl"))) == 10


@pytest.fixture
def job(host, tmp_path):
    """Gives the command of a rank, and the variables of one with the usual or another cuDNN."""
    host.gpu()
    for directory, version in ("usual", "9.10.2"), ("opt", "9.2.1"):
        gpus.library(tmp_path / directory, "CUDNN", version)
        gpus.driver(tmp_path / directory)
    code = calling("libcudnn.so.9", "cudnnCreate", then="sys.exit(results[0] != 0)")
    return [sys.executable, "-c", code]


@pytest.fixture
def record(host, job, tmp_path):
    """Records one rank, and copies its trace for the others, on hosts of eight."""

    def record(ranks, count, cudnn="usual", **variables):
        first = tmp_path / "first.jsonl"
        variables |= {"LD_LIBRARY_PATH": tmp_path / cudnn, **as_rank(1, count)}
        host.machine.cudawhy("-o", first, *job, **variables)
        (tmp_path / "traces").mkdir(exist_ok=True)
        for rank in ranks:
            text = first.read_text().replace('"rank":1,', f'"rank":{rank},')
            text = text.replace(f'"{socket.gethostname()}"', f'"node{rank // 8}"')
            (tmp_path / f"traces/{rank}.jsonl").write_text(text)

    return record


def test_the_odd_rank_stands_out(machine, record, tmp_path):
    record(range(63), 64)
    record([63], 64, "opt")
    run = machine.cudawhy("report", "traces")
    assert (run.returncode, run.stdout) == (
        0,
        "cudawhy: 64 ranks on 8 hosts: 63 fine, 1 not\n"
        "  ranks 0-62: fine\n"
        f"  rank 63 on node7: loaded cuDNN 9.2.1 from {tmp_path}/opt, where others have 9.10.2\n",
    )


def test_a_cause_is_told_once_with_its_ranks(machine, record):
    record([0, 1, 2, 4], 8)
    record([3, 5, 6, 7], 8, CUDA_VISIBLE_DEVICES="")
    run = machine.cudawhy("report", "traces")
    assert (run.returncode, run.stdout.count("cause[device-hidden]")) == (1, 1)
    assert "  ranks 3, 5-7 on node0: exited with status 1; device-hidden\n" in run.stdout
    report = json.loads(machine.cudawhy("report", "--format", "json", "traces").stdout)
    assert [[m["rank"] for m in group["members"]] for group in report["ranks"]] == [
        [0, 1, 2, 4],
        [3, 5, 6, 7],
    ]
    assert (report["verdict"], report["findings"][0]["ranks"]) == ("fault", "ranks 3, 5-7 on node0")
    assert report["trace"] == "traces/3.jsonl"


def test_the_ranks_that_fared_well_set_the_standard(machine, record):
    record([0], 4)
    record([1, 2, 3], 4, "opt", DOUBLE_FAULTS="cudnnCreate=1001")
    text = machine.cudawhy("report", "traces").stdout
    assert ("rank 0 on node0: fine" in text, "where others have 9.10.2" in text) == (True, True)


def test_absent_ranks_and_a_bad_file_stop_nothing(machine, record, tmp_path):
    record([0, 1, 4], 6)
    assert (
        json.loads(machine.cudawhy("report", "--format", "json", "traces").stdout)["verdict"]
        == "unknown"
    )
    (tmp_path / "traces/2.jsonl").write_text("not a trace")
    (tmp_path / "traces/slurm.out").write_text("not meant as one")
    run = machine.cudawhy("report", "traces")
    assert (run.returncode, run.stderr) == (
        2,
        "cudawhy: cannot read traces/2.jsonl: it is not a cudawhy trace\n",
    )
    assert "of 6 ranks, these have no trace: 2-3, 5" in run.stdout


def test_a_directory_with_nothing_readable(machine, tmp_path):
    (tmp_path / "a.jsonl").touch()
    run = machine.cudawhy("report", ".")
    assert (run.returncode, run.stdout, "none of the traces" in run.stderr) == (2, "", True)


def test_ranks_inside_one_trace_under_a_launcher_that_has_a_rank_itself(host, job, tmp_path):
    variables = f"RANK=${{pair%:*}} WORLD_SIZE=6 LD_LIBRARY_PATH={tmp_path}/${{pair#*:}}"
    script = f'for pair in 0:usual 1:opt 2:usual; do {variables} "$@"; done'
    run = host.machine.cudawhy(
        "-o", "out/", "sh", "-c", script, "sh", *job, **as_rank(1, 2, "srun")
    )
    assert "  ranks 0, 2: fine\n  rank 1: loaded cuDNN 9.2.1" in run.stderr
    assert "have no trace: 3-5" in host.machine.cudawhy("report", "out").stdout


def test_a_rank_that_dies_before_main_keeps_its_number(machine, tmp_path):
    gone = doubles.library(tmp_path / "libgone.so")
    program = doubles.program("programs/foreign.c", tmp_path / "app", "-Wl,--no-as-needed", gone)
    gone.unlink()
    for rank in range(3):
        machine.cudawhy("-o", "out/%r", program, **as_rank(rank, 3))
    assert "  ranks 0-2 on " in machine.cudawhy("report", "out").stdout


def test_progress_shows_on_a_terminal_once_it_takes_a_while(machine, record, tmp_path):
    record(range(2), 2)
    ours, theirs = pty.openpty()
    # strace holds up the workers' exits until it is killed.
    held_up = ["strace", "-f", "-o", "/dev/null", "-e", "inject=exit_group:delay_enter=600000000"]
    command = [*held_up, CUDAWHY, "report", tmp_path / "traces"]
    options = {"stdout": subprocess.PIPE, "stderr": theirs, "env": machine.environment()}
    with subprocess.Popen(command, **options) as strace:
        try:
            shown = read_until(ours, b"] 2 of 2 traces")
        finally:
            strace.kill()
        assert b"2 ranks" in strace.stdout.read()
    os.write(theirs, b"END")
    assert (shown + read_until(ours, b"END")).endswith(b"\r\x1b[KEND")


def test_a_cause_outside_the_ranks_is_kept(host, job, tmp_path):
    script = 'for r in 0 1; do RANK=$r WORLD_SIZE=2 "$@"; done; CUDA_VISIBLE_DEVICES= "$@"'
    for _ in range(2):
        host.machine.cudawhy(
            "-o", "out/", "sh", "-c", script, "sh", *job, LD_LIBRARY_PATH=tmp_path / "usual"
        )
    run = host.machine.cudawhy("report", "out")
    assert (run.returncode, "cause[device-hidden]" in run.stdout) == (1, True)
    assert run.stdout.startswith("cudawhy: 4 ranks and 2 other runs on 1 host: 4 fine, 2 not")


def test_a_rank_that_starts_the_others_is_one_of_them(machine):
    script = "RANK=1 /bin/true; RANK=2 /bin/true; exit 3"
    run = machine.cudawhy("sh", "-c", script, **as_rank(0, 3))
    assert "  ranks 1-2: fine\n  rank 0: exited with status 3\n" in run.stderr


def test_traces_that_differ_only_in_which_child_was_killed_are_not_alike(machine):
    launcher = (
        "import os, subprocess as s, sys\n"
        "first, victim = int(os.environ['A']), int(os.environ['B'])\n"
        "ranks = []\nfor r in range(first, first + 2):\n"
        " env = dict(os.environ, RANK=str(r), WORLD_SIZE='4')\n"
        " ranks += [s.Popen('cat', env=env, stdin=s.PIPE, stdout=s.PIPE, bufsize=0)]\n"
        " ranks[-1].stdin.write(b'x'); ranks[-1].stdout.read(1)\n"
        "for r, signal in (ranks[victim], 9), (ranks[1 - victim], 15):\n"
        "    r.send_signal(signal); r.wait()"
    )
    for first, victim in (0, 0), (2, 1):
        machine.cudawhy("-o", "out/", sys.executable, "-c", launcher, A=first, B=victim)
    assert "  ranks 0, 3 on " in machine.cudawhy("report", "out").stdout


def test_ranks_that_inherit_one_number_do_not_overwrite_each_other(machine, tmp_path):
    for rank in range(3):
        machine.cudawhy(
            "-o", "out/%h/%r.jsonl", "true", **as_rank(0, 2), **as_rank(rank, 3, "Open MPI")
        )
    assert machine.cudawhy("report", "out").stdout.startswith("cudawhy: 3 ranks on 1 host")


def test_what_is_left_of_an_earlier_job_is_set_apart(machine):
    for count, command in (4, "false"), (2, "true"):
        for rank in range(count):
            machine.cudawhy("-o", "out/%r.jsonl", command, **as_rank(rank, count))
    text = machine.cudawhy("report", "out").stdout
    assert "  2.jsonl, 3.jsonl: exited with status 1\n" in text
    assert "the latest job has 2 ranks" in text
