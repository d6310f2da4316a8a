"""What a trace says of who owns each file. The libraries and most records are doubles."""

import os
import shutil
import subprocess
from pathlib import Path

import doubles
import pytest
import records
from harness import calling

CUDNN = "nvidia/cudnn/lib/libcudnn.so.9"
CUDA_DIRECTORY = Path("/usr/local/cuda-12.8/lib")


def library(path, tail=b""):
    """`tail` is appended, to make the size and hash differ from those of other copies."""
    doubles.library(path, soname=path.name)
    with path.open("ab") as file:
        file.write(tail)
    return path


def load(machine, env, *paths, status=1):
    """Loads the files. By default it then fails, since only a failed run gets a full search."""
    code = "".join(calling(path) for path in paths) + f"exit({status})"
    return machine.trace(env.python, "-c", code)


def file_of(run, path):
    (only,) = [file for file in run.events("file") if file["path"] == str(path)]
    return only


def ownership(run, path):
    file = file_of(run, path)
    return file.get("package"), file.get("rivals", []), file.get("differs_from_package", False)


def packages(run, *installers):
    chosen = [p for p in run.events("package") if p["installer"] in installers]
    assert len({package["name"] for package in chosen}) == len(chosen)
    return {package["name"]: package for package in chosen}


@pytest.mark.parametrize("other_tail", [b"longer", b"13"], ids=["by size", "by hash"])
def test_the_bytes_name_the_writer_whichever_record_is_newer(bare_machine, env, other_tail):
    path = env.site / CUDNN
    records.wheel(env.site, "nvidia-cudnn-cu12", "9.10.2.21", [library(path, b"12")])
    records.wheel(env.site, "nvidia-cudnn-cu13", "9.19.0.56", [library(path, other_tail)])
    run = load(bare_machine, env, library(path, b"12"))
    assert ownership(run, path) == ("nvidia-cudnn-cu12", ["nvidia-cudnn-cu13==9.19.0.56"], False)
    assert (file_of(run, path)["version"], file_of(run, path)["cuda_major"]) == ("9.10.2", 12)


def test_the_later_install_wrote_a_file_too_large_to_hash(bare_machine, env):
    path = env.site / "nvidia/nccl/lib/libnccl.so.2"
    records.wheel(env.site, "nvidia-nccl-cu13", "2.28.9", [library(path, b"a" * 9_000_000)])
    records.wheel(env.site, "nvidia-nccl-cu12", "2.27.3", [library(path, b"b" * 9_000_000)])
    run = load(bare_machine, env, path)
    assert ownership(run, path) == ("nvidia-nccl-cu12", ["nvidia-nccl-cu13==2.28.9"], False)


def test_a_file_that_neither_claimant_wrote(bare_machine, env):
    path = env.site / CUDNN
    records.wheel(env.site, "first", "1", [library(path, b"1")])
    records.wheel(env.site, "second", "2", [library(path, b"2")])
    run = load(bare_machine, env, library(path, b"3"))
    assert ownership(run, path) == ("second", ["first==1"], True)


def test_equal_hashes_and_stale_records_make_no_rivals(bare_machine, env):
    path = env.site / CUDNN
    records.wheel(env.site, "Nvidia.cuDNN-cu12", "9.1.0.70", [library(path, b"old")])
    records.wheel(env.site, "repackaged", "1.0", [library(path, b"newer")])
    records.wheel(env.site, "Nvidia.cuDNN-cu12", "9.10.2.21", [path])
    run = load(bare_machine, env, path)
    assert ownership(run, path) == ("nvidia-cudnn-cu12", [], False)
    assert packages(run, "pip")["nvidia-cudnn-cu12"]["version"] == "9.10.2.21"


def test_a_healthy_run_records_owners_and_rivals_and_no_more(bare_machine, env):
    path = env.site / "cv2/cv2.so"
    records.wheel(env.site, "opencv-python", "4.10", [library(path, b"gui")], ["numpy>=2"])
    records.wheel(env.site, "opencv-python-headless", "4.11", [library(path)])
    records.wheel(env.site, "nvidia-cudnn-cu12", "9.10.2.21", [library(env.site / CUDNN)])
    run = load(bare_machine, env, path, status=0)
    assert ownership(run, path) == ("opencv-python-headless", ["opencv-python==4.10"], False)
    assert {p["name"] for p in run.events("package")} == {"opencv-python", "opencv-python-headless"}
    assert run.report["findings"] == []


def test_a_link_into_the_cache_of_uv_belongs_to_the_environment(bare_machine, env, tmp_path):
    cache = tmp_path / "uv/archive-v0/abc"
    records.wheel(cache, "nvidia-cudnn-cu12", "9.10.2.21", [library(cache / CUDNN)], installer=None)
    (env.site / CUDNN).parent.mkdir(parents=True)
    (env.site / CUDNN).symlink_to(cache / CUDNN)
    records.wheel(env.site, "nvidia-cudnn-cu12", "9.10.2.21", [env.site / CUDNN], installer="uv")
    run = load(bare_machine, env, env.site / CUDNN)
    assert file_of(run, env.site / CUDNN)["installer"] == "uv"
    assert packages(run, "pip", "uv")["nvidia-cudnn-cu12"]["root"] == str(env.site)


def test_requirements_with_markers_and_extras(bare_machine, env):
    records.wheel(env.site, "nvidia-cudnn-cu13", "9.19.0.56", [library(env.site / CUDNN)])
    torch = [
        "filelock",
        "SymPy (>= 1.13, < 2)",
        'cuda-toolkit[cublas, nvrtc]==13.0.2; platform_system == "Linux"',
        'nvidia-for-windows==1; sys_platform == "win32"',
        'nvidia-for-old-pythons==1; python_version < "3.8"',
        'nvidia-cudnn-cu13 ; extra == "cudnn"',
    ]
    toolkit = [f"nvidia-{name}==13.1.*; extra == '{name}'" for name in ("cublas", "cufft", "nvrtc")]
    records.wheel(env.site, "torch", "2.11.0", requires=torch)
    records.wheel(env.site, "cuda-toolkit", "13.0.2", requires=toolkit)
    records.wheel(env.site, "speech", "1.0", requires=['cuda-toolkit[cufft]; extra == "gpu"'])
    records.wheel(env.site, "private-project", "1.0", requires=["numpy>=2", "curl-cffi>=1"])
    found = packages(load(bare_machine, env, env.site / CUDNN), "pip")
    assert set(found) == {"nvidia-cudnn-cu13", "torch", "cuda-toolkit", "speech"}
    assert found["torch"]["requires"] == [
        "sympy>=1.13,<2",
        "cuda-toolkit==13.0.2",
        "nvidia-cublas==13.1.*",
        "nvidia-nvrtc==13.1.*",
    ]
    assert found["torch"]["optional"] == ["nvidia-cudnn-cu13"]
    assert found["speech"]["optional"] == ["cuda-toolkit", "nvidia-cufft==13.1.*"]


def test_files_that_the_removal_of_a_rival_took_along(bare_machine, env):
    path = library(env.site / CUDNN)
    script = path.with_name("libcudnn.so.9-gdb.py")
    script.touch()
    records.wheel(env.site, "nvidia-cudnn-cu12", "9.10.2.21", [path, script])
    shutil.rmtree(path.parent)
    run = bare_machine.trace(env.python, "-c", calling("libcudnn.so.9"))
    assert packages(run, "pip")["nvidia-cudnn-cu12"]["lost_files"] == [str(path)]


def test_a_conda_package(bare_machine, env):
    real = library(env.prefix / "lib/é/libcudnn.so.9")
    link = env.prefix / "lib/libcudnn.so.9"
    link.symlink_to(real)
    depends = ["__glibc >=2.28", "cuda-version >=12,<13.0a0", "libcublas 12.9.1.4 h1_0", "zlib"]
    records.conda_package(env.prefix, "libcudnn", "9.10.2.21", [link, real], depends, ["a 1.*"])
    records.conda_package(env.prefix, "cuda-version", "12.9")
    records.conda_package(env.prefix, "user", "1", depends=["cudnn"])
    records.conda_package(env.prefix, "libcurl", "8.1", depends=["ncurses >=6"])
    (env.prefix / "conda-meta/history").write_text("# cmd: /a/micromamba create\n# cmd: conda x\n")
    run = load(bare_machine, env, link)
    assert ownership(run, link) == ("libcudnn", [], False)
    assert (file_of(run, link)["version"], file_of(run, link)["cuda_major"]) == ("9.10.2", 12)
    found = packages(run, "conda")
    assert set(found) == {"libcudnn", "cuda-version", "user"}
    assert found["libcudnn"]["requires"] == ["cuda-version>=12,<13.0a0", "libcublas==12.9.1.4"]
    assert (found["libcudnn"]["optional"], found["libcudnn"]["tool"]) == (["a==1.*"], "micromamba")


@pytest.mark.parametrize("installer", ["conda", "pip"])
def test_a_conda_package_is_no_rival_of_its_own_dist_info(bare_machine, env, installer):
    path = library(env.site / "torch/lib/libtorch.so")
    info = records.wheel(env.site, "torch", "2.7.1", [path], installer=installer)
    records.conda_package(env.prefix, "pytorch", "2.7.1", [library(path, b"1"), info / "RECORD"])
    assert ownership(load(bare_machine, env, path), path) == ("pytorch", [], False)


def test_pip_over_conda_and_conda_over_pip(bare_machine, env):
    path = library(env.site / "torch/lib/libtorch.so", b"conda")
    info = records.wheel(env.site, "torch", "2.7.1", installer="conda")
    records.conda_package(env.prefix, "pytorch", "2.7.1", [path, info / "RECORD"])
    records.wheel(env.site, "torch", "2.7.1", [library(path, b"wheel")])
    assert ownership(load(bare_machine, env, path), path) == ("torch", ["pytorch==2.7.1"], False)
    library(path, b"conda")
    assert ownership(load(bare_machine, env, path), path) == ("pytorch", ["torch==2.7.1"], False)


def test_a_file_that_conda_put_its_prefix_into(bare_machine, env):
    path = library(env.prefix / "lib/libx.so", b"placeholder")
    records.conda_package(env.prefix, "x", "1", [path], prefix_placeholder="placeholder")
    assert (
        ownership(load(bare_machine, env, library(path, b"/env\0\0\0\0\0\0\0")), path)[2] is False
    )
    assert ownership(load(bare_machine, env, library(path, b"replaced")), path)[2] is True


@pytest.mark.skipif(not os.path.exists("/var/lib/dpkg/status"), reason="this system has no dpkg")
def test_the_real_dpkg_database(bare_machine, env):
    run = load(bare_machine, env, "libstdc++.so.6", library(env.site / CUDNN))
    owners = {file.get("soname"): file.get("package") for file in run.events("file")}
    assert (owners["libstdc++.so.6"], owners["libc.so.6"]) == ("libstdc++6", "libc6")
    query = ["dpkg-query", "--show", "--showformat=${Version}\n", "libstdc++6"]
    package = packages(run, "dpkg")["libstdc++6"]
    assert package["version"] in subprocess.check_output(query, text=True, timeout=120).split()
    assert any(requirement.startswith("libc6>=") for requirement in package["requires"])


@pytest.fixture
def system(sandboxed_machine, tmp_path):
    """Doubles of /var/lib and of a CUDA directory, which only the sandbox sees in those places."""
    staged = tmp_path / "system"
    for directory in "var-lib", "cuda":
        (staged / directory).mkdir(parents=True)
    words = ["--bind", staged / "var-lib", "/var/lib", "--tmpfs", "/usr/local"]
    for kept in Path("/usr/local").iterdir():
        if kept.is_dir() and not kept.name.startswith(("cud", "nvidia")):
            words += ["--bind", kept, kept]
    words += [
        "--bind",
        staged / "cuda",
        CUDA_DIRECTORY,
        "--symlink",
        "cuda-12.8",
        "/usr/local/cuda",
    ]
    words += ["--tmpfs", "/usr/lib/sysimage"] if os.path.isdir("/usr/lib/sysimage") else []
    sandboxed_machine.sandbox += map(str, words)
    return staged


def test_libraries_from_debs(sandboxed_machine, env, system):
    names = ["libcublas.so.12", "libcudnn.so.9", "libcurand.so.10"]
    cublas, cudnn, curand = (
        CUDA_DIRECTORY / library(system / "cuda" / name).name for name in names
    )
    database = system / "var-lib/dpkg"
    depends = "libc6:any (>= 2.17), cuda-toolkit-config-common, a (<< 1:2-3), b (>= 1) | c, zlib1g"
    lost = CUDA_DIRECTORY / "libcublasLt.so.12"
    records.deb(database, "libcudnn9-cuda-11", "9.1.0-1", [cudnn], status="purge ok config-files")
    records.deb(database, "libcublas-12-8", "12.8.4.1-1", [cublas, lost], depends)
    records.deb(database, "libcudnn9-cuda-12", "1:9.10.2.21-1", ["/usr/local/cuda/lib/" + names[1]])
    records.deb(database, "libcurand10:i386", "10.3.0-1", [curand], by="a@lists.debian.org")
    records.deb(database, "app", "1", depends="libcublas-12-8 (= 12.8.4.1-1)")
    records.deb(database, "unrelated", "1", ["/usr/share/libcudnn.so.9"], "libcurl4 (>= 7)")
    run = load(sandboxed_machine, env, cublas, cudnn, curand)
    keys = "package", "package_version", "installer", "package_root", "version", "cuda_major"
    assert [[file_of(run, path)[key] for key in keys] for path in (cublas, cudnn)] == [
        ["libcublas-12-8", "12.8.4.1-1", "dpkg", "/", "12.8.4.1", 12],
        ["libcudnn9-cuda-12", "9.10.2.21-1", "dpkg", "/", "9.10.2", 12],
    ]
    found = packages(run, "dpkg")
    assert set(found) == {"libcublas-12-8", "libcudnn9-cuda-12", "libcurand10:i386", "app"}
    cublas_package = found["libcublas-12-8"]
    assert cublas_package["requires"] == ["libc6>=2.17", "cuda-toolkit-config-common", "a<2-3"]
    assert cublas_package["lost_files"] == [str(lost)]


def test_a_diverted_library(sandboxed_machine, env, system):
    names = ["libcudnn.so.9", "libcudnn.so.9.distrib"]
    path, moved = (CUDA_DIRECTORY / library(system / "cuda" / name).name for name in names)
    database = system / "var-lib/dpkg"
    records.deb(database, "liboriginal", "1", [path])
    records.deb(database, "replacement", "2", [path])
    (database / "diversions").write_text(f"{path}\n{moved}\nreplacement\n")
    run = load(sandboxed_machine, env, path, moved)
    assert [file_of(run, p)["package"] for p in (path, moved)] == ["replacement", "liboriginal"]


@pytest.mark.skipif(not shutil.which("rpmbuild"), reason="rpm is not installed")
def test_libraries_from_rpms(sandboxed_machine, env, system):
    names = ["libcudnn.so.9", "libcudnn_ops.so.9", "libcudnn_adv.so.9"]
    files = {CUDA_DIRECTORY / name: library(system / "cuda" / name) for name in names}
    requires = ["libcublas-12-8 >= 1:12.8", "glibc(x86-64) >= 2.28", "libc.so.6", "/bin/sh", "zlib"]
    records.rpm(system / "var-lib/rpm", "libcudnn9-cuda-12", "9.10.2.21", files, requires)
    intact, replaced, lost = files
    library(files[replaced], b"other")
    files[lost].unlink()
    run = load(sandboxed_machine, env, intact, replaced)
    assert ownership(run, intact) == ("libcudnn9-cuda-12", [], False)
    assert ownership(run, replaced) == ("libcudnn9-cuda-12", [], True)
    assert (file_of(run, intact)["version"], file_of(run, intact)["cuda_major"]) == ("9.10.2", 12)
    package = packages(run, "rpm")["libcudnn9-cuda-12"]
    assert (package["version"], package["lost_files"]) == ("9.10.2.21-1", [str(lost)])
    assert sorted(package["requires"]) == ["glibc>=2.28", "libcublas-12-8>=12.8"]


@pytest.mark.skipif(not os.path.exists("/usr/bin/rpm"), reason="rpm is not installed")
def test_an_rpm_that_never_answers_is_given_up_on(sandboxed_machine, env, system):
    (system / "var-lib/rpm").mkdir()
    (system / "var-lib/rpm/Packages").touch()
    double = system / "rpm"
    double.write_text(f"#!/bin/sh\necho >{system}/asked\nexec {shutil.which('sleep')} 600\n")
    double.chmod(0o755)
    sandboxed_machine.sandbox += ["--bind", str(double), "/usr/bin/rpm"]
    path = CUDA_DIRECTORY / library(system / "cuda/libcudnn.so.9").name
    assert ownership(load(sandboxed_machine, env, path), path) == (None, [], False)
    assert (system / "asked").exists()
