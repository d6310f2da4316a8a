import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import demo_states
import pins
import pytest
import sandbox
from doubles import TESTS


def test_the_demo_uses_a_real_cudnn_where_there_is_one(bare_machine, fetched):
    fetched("cudnn-9.10")
    run = bare_machine.run(
        sys.executable, TESTS / "support/demo.py", CUDAWHY_TEST_CACHE=pins.cache_folder()
    )
    assert run.returncode == 0, run.stderr
    assert "the real cuDNN 9" in run.stdout
    assert "Invalid handle. Cannot load symbol" in run.stderr
    assert run.stdout.endswith("cuDNN works\n")


@pytest.fixture
def scratch():
    """Unlike tmp_path, another user can reach it."""
    with tempfile.TemporaryDirectory(prefix="cudawhy-state-") as directory:
        yield Path(directory)


def test_a_user_without_sudo_gets_a_missing_library_unpacked(scratch):
    """Downloads libjansson-dev from the machine's apt sources."""
    multiarch = subprocess.check_output(["cc", "-print-multiarch"], text=True, timeout=120).strip()
    libraries = Path("/usr/lib", multiarch)
    if sandbox.why_unusable() or not shutil.which("apt-get"):
        pytest.skip("this needs bubblewrap and apt")
    try:
        as_user = demo_states.prefix_for_user("non-root")
        programs = demo_states.make_program_dir("absent", as_user, scratch)
    except demo_states.CannotStageError as reason:
        pytest.skip(str(reason))
    hiding = [shutil.which("bwrap"), "--bind", "/", "/", "--dev", "/dev", "--die-with-parent"]
    hiding += sandbox.without_entries(Path("/usr/include"), "jansson", scratch / "include")
    hiding += sandbox.without_entries(libraries, r"libjansson\.(a|so)$", scratch / "lib")
    checkout = demo_states.copy_checkout(scratch / "cudawhy")
    shutil.rmtree(checkout / "build/objects/analyzer/trace")
    if as_user:
        demo_states.give_to_nobody(scratch)
    proxies = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    run = subprocess.run(
        [*hiding, *as_user, "make", "demo", "CFLAGS=-O0"],
        cwd=checkout,
        env=proxies | {"PATH": str(programs), "HOME": str(scratch)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert demo_states.what_is_wrong(run) is None, run.stdout
    assert (checkout / "build/packages/usr/include/jansson.h").exists()
