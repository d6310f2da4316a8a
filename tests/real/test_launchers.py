"""Real launchers on one machine, in the sandbox's own network: torchrun, Open MPI and Slurm."""

import getpass
import os
import shutil
import socket

import pytest
from harness import CUDAWHY

RANKS_WORK = """
import ctypes, os
rank = os.environ.get("OMPI_COMM_WORLD_RANK") or os.environ["SLURM_PROCID"]
ctypes.CDLL({odd!r} if rank == "2" else {usual!r}).cudnnGetVersion()
"""

SLURM_CONF = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/pgid
SelectType=select/linear
SlurmdParameters=config_overrides
StateSaveLocation={directory}
SlurmdSpoolDir={directory}
SlurmctldPidFile={directory}/ctld.pid
SlurmdPidFile={directory}/d.pid
SlurmctldLogFile={directory}/ctld.log
SlurmdLogFile={directory}/d.log
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES State=UP
"""


# Slurm's look-ups fail on a network that has no address but 127.0.0.1.
SECOND_ADDRESS = """
import fcntl, socket, struct
SET_ADDRESS = 0x8916
request = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton("127.0.0.2"))
fcntl.ioctl(socket.socket(), SET_ADDRESS, request)
"""


def needs(program):
    if not shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin"):
        pytest.skip(f"this needs {program}")


@pytest.fixture
def script(fetched, tmp_path):
    """Rank 2 loads another real cuDNN than the others."""
    usual, odd = (
        str(fetched(name) / "nvidia/cudnn/lib/libcudnn.so.9")
        for name in ("cudnn-9.10", "cudnn-9.2")
    )
    (tmp_path / "rank.py").write_text(RANKS_WORK.format(usual=usual, odd=odd))
    return tmp_path / "rank.py"


@pytest.fixture
def machine(sandboxed_machine):
    """Has its own PID namespace too, so that no daemon outlives a test."""
    sandboxed_machine.sandbox += ["--unshare-pid", "--proc", "/proc"]
    return sandboxed_machine


def assert_rank_2_stands_out(machine):
    host = socket.gethostname()
    first, fine, odd = machine.cudawhy("report", "traces").stdout.splitlines()
    assert (first, fine) == (
        "cudawhy: 4 ranks on 1 host: 3 fine, 1 not",
        f"  ranks 0-1, 3 on {host}: fine",
    )
    assert odd.startswith(f"  rank 2 on {host}: loaded cuDNN 9.2.1 for CUDA 12 from /")


def test_open_mpi(machine, env, script):
    needs("mpirun")
    mpirun = [
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "--mca",
        "plm_rsh_agent",
        "false",
        "-n",
        "4",
    ]
    run = machine.run(*mpirun, CUDAWHY, "-o", "traces/%h-%r.jsonl", env.python, script)
    assert (run.returncode, run.stderr.count("exited normally")) == (0, 4), run.stderr
    assert_rank_2_stands_out(machine)
    assert "  rank 2: loaded cuDNN 9.2.1" in machine.cudawhy(*mpirun, env.python, script).stderr


def test_slurm(machine, env, script, tmp_path):
    needs("slurmctld")
    (tmp_path / "slurm").mkdir()
    settings = SLURM_CONF.format(
        host=socket.gethostname().split(".")[0],
        user=getpass.getuser(),
        directory=tmp_path / "slurm",
    )
    (tmp_path / "slurm.conf").write_text(settings)
    steps = [
        f'{env.python} -c "$0"',
        "PATH=$PATH:/usr/sbin",
        "slurmctld -c",
        "slurmd",
        'srun -n 4 "$@"',
    ]
    run = machine.run(
        *["--cap-add", "CAP_NET_ADMIN", "sh", "-c", " && ".join(steps), SECOND_ADDRESS],
        *[CUDAWHY, "-o", "traces/", env.python, script],
        SLURM_CONF=tmp_path / "slurm.conf",
    )
    assert (run.returncode, run.stderr.count("exited normally")) == (0, 4), run.stderr
    assert_rank_2_stands_out(machine)


def test_torchrun_with_gloo(machine, install, tmp_path):
    env = install("torch", "cuda-13", "cudnn-9.19-cu13", "numpy")
    (tmp_path / "train.py").write_text(
        "import torch, torch.distributed as d\n"
        "d.init_process_group('gloo'); total = torch.ones(1); d.all_reduce(total)\n"
        "if d.get_rank() == 1: print(total.item(), flush=True); torch.cuda.init()\n"
        "import time; time.sleep(60)\n"
    )
    torchrun = [
        env.python,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=3",
        "--master-addr=127.0.0.1",
    ]
    run = machine.cudawhy(*torchrun, "train.py", GLOO_SOCKET_IFNAME="lo")
    report = run.stderr[run.stderr.rindex("cudawhy: ") :]
    assert (run.returncode, run.stdout) == (1, "3.0\n"), run.stderr
    assert "  rank 1: exited with status 1; driver-missing\n" in report
    assert "train.py:3 (torch/cuda/__init__.py:" in report
