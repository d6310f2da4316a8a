"""Builds tiny real libraries and programs, and the package records that go with them."""

import json
import shutil
from pathlib import Path

import compile_cache
from platforms import PLATFORM

TESTS = Path(__file__).resolve().parents[1]


def build(source, output, *flags, compiler=None, **defines):
    """Compiles a file under tests/, for the platform unless a compiler is named."""
    driver = [PLATFORM.compiler_prefix + ("g++" if source.endswith(".cpp") else "gcc")]
    words = [] if compiler or "-shared" in flags else [*PLATFORM.program_flags]
    words += ["-O1", "-D_GNU_SOURCE", TESTS / source, *flags]
    words += [f"-D{name}={value}" for name, value in defines.items()]
    content = compile_cache.build([compiler] if compiler else [*driver, *PLATFORM.flags], words)
    output = Path(output)
    output.parent.mkdir(parents=True, exist_ok=True)
    output.unlink(missing_ok=True)
    output.write_bytes(content)
    output.chmod(0o755)
    return output


def program(source, output, *flags, **defines):
    """A program that lists its mapped files as it exits, for Machine.trace to compare."""
    return build(source, output, TESTS / "programs/mapped.c", *flags, **defines)


def exerciser(output, *flags, **defines):
    """The program that runs the named case of tests/programs/exerciser_*.c."""
    parts = sorted(TESTS.glob("programs/exerciser_*.c"))
    common = ["-rdynamic", "-fPIC", "-pthread", "-ldl"]
    return program("programs/exerciser.c", output, *parts, *common, *flags, **defines)


def library(path, source="doubles/plain.c", *flags, soname=None, needs=(), runpath=None, **defines):
    words = ["-shared", "-fPIC", f"-Wl,-soname,{soname or Path(path).name}", *flags]
    if runpath:
        words += ["-Wl,--enable-new-dtags", f"-Wl,-rpath,{runpath}"]
    return build(source, path, *words, "-Wl,--no-as-needed", *needs, **defines)


def provider(path, *functions, version=None, **options):
    """A library that exports these functions, under a symbol version if one is named."""
    flags = [f"-Wl,--defsym={function}=answer" for function in functions]
    if version:
        script = Path(path).parent / f"{version}.map"
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(f"{version} {{ global: *; }};")
        flags.append(f"-Wl,--version-script={script}")
    return library(path, "doubles/plain.c", *flags, **options)


def importer(path, function, *needs, **options):
    """A library whose `use` calls that function. It is linked against the libraries in `needs`."""
    return library(path, "doubles/importer.c", needs=needs, IMPORTED=function, **options)


def cudnn_front(path, version="9.1.0", **options):
    major, minor, patch = version.split(".")
    options = {"MAJOR": major, "MINOR": minor, "PATCH": patch, "runpath": "$ORIGIN", **options}
    return library(path, "doubles/cudnn_front.c", **options)


def cudnn(
    directory, version="9.10.2", cuda=12, private="shared_code", engine=None, **front_options
):
    """A double of a whole cuDNN. Releases with different `private` names cannot be linked."""
    major, minor, patch = map(int, version.split("."))
    common = {
        "PACKED_VERSION": major << 16 | minor << 8 | patch,
        "PRIVATE_FUNCTION": private,
        "runpath": "$ORIGIN",
    }
    graph = library(
        directory / f"libcudnn_graph.so.{major}",
        "doubles/cudnn_graph.c",
        CUDA_MAJOR=cuda,
        NOT_INITIALIZED=1001 if major >= 9 else 1,
        **({"ENGINE": f'"{engine}"'} if engine else {}),
        **common,
    )
    library(directory / f"libcudnn_ops.so.{major}", "doubles/cudnn_ops.c", needs=[graph], **common)
    return cudnn_front(directory / f"libcudnn.so.{major}", version, **front_options)


def driver(directory, init_status=0, cuda=12090, version="575.57.08"):
    """A double of libcuda. Status 34 makes it the stub, which has no version and no _init."""
    options = {"soname": "libcuda.so.1", "INIT_STATUS": init_status, "DRIVER_CUDA": cuda}
    if init_status == 34:
        return library(directory / "libcuda.so.1", "doubles/driver.c", "-nostdlib", **options)
    real = library(
        directory / f"libcuda.so.{version}", "doubles/driver.c", "-Wl,-Bsymbolic", **options
    )
    (directory / "libcuda.so.1").symlink_to(real.name)
    return directory / "libcuda.so.1"


def record_wheel(site, name, version, directory, installer="pip"):
    """Makes the files now in `directory` belong to a wheel."""
    info = site / f"{name.replace('-', '_')}-{version}.dist-info"
    info.mkdir()
    files = [path for path in sorted(directory.rglob("*")) if path.is_file()]
    rows = [f"{path.relative_to(site)},sha256=x,{path.stat().st_size}\r\n" for path in files]
    (info / "RECORD").write_text("".join(rows))
    (info / "INSTALLER").write_text(f"{installer}\n")


def record_conda_package(prefix, name, version, files):
    (prefix / "conda-meta").mkdir(exist_ok=True)
    record = {
        "name": name,
        "version": version,
        "files": [str(f.relative_to(prefix)) for f in files],
    }
    (prefix / "conda-meta" / f"{name}-{version}-h0_0.json").write_text(json.dumps(record, indent=2))


def copy_over(source, target):
    """Replaces the target without writing through it, since it may be a hard link."""
    target.unlink(missing_ok=True)
    shutil.copy(source, target)
