"""Builds test doubles of a CUDA that has GPUs, and libraries that claim to hold GPU code."""

import hashlib
import re
import struct

import doubles

CHIP_SPECIFIC = {"": 0, "a": 0x100000, "f": 0x200000}


def _versioned(directory, soname, version, source, *flags, **defines):
    name = f"{soname.split('.so')[0]}.so.{version}"
    doubles.library(directory / name, source, "-Wl,-Bsymbolic", *flags, soname=soname, **defines)
    (directory / soname).unlink(missing_ok=True)
    (directory / soname).symlink_to(name)
    return directory / soname


def driver(directory, version="575.57.08", cuda=12090):
    return _versioned(directory, "libcuda.so.1", version, "doubles/gpu_driver.c", DRIVER_CUDA=cuda)


def library(directory, kind, version=None, cuda=12080, flags=()):
    """`kind` is RUNTIME, CUBLAS, NVRTC, CUDNN or NVML."""
    stem = {"RUNTIME": "cudart", "NVML": "nvidia-ml"}.get(kind, kind.lower())
    version = version or ("9.10.2" if kind == "CUDNN" else f"{cuda // 1000}.{cuda % 1000 // 10}.0")
    major, minor, patch = map(int, version.split("."))
    soname = f"lib{stem}.so.{1 if kind == 'NVML' else major}"
    defines = {kind: 1, "CUDA": cuda, "CUDNN_VERSION": major * 10000 + minor * 100 + patch}
    return _versioned(directory, soname, version, "doubles/gpu_libraries.c", *flags, **defines)


def toolkit(directory, cuda=12080):
    for kind in "RUNTIME", "CUBLAS", "NVRTC", "CUDNN":
        library(directory, kind, cuda=cuda)
    return directory


def fatbin(targets, ptx=(8, 7)):
    """A section with headers and no code, from words such as "sm_80*20 compute_90"."""
    section = b""
    for word in targets.split():
        kind, number, reach, count = re.fullmatch(r"(\w+)_(\d+)([af]?)\*?(\d*)", word).groups()
        entry = struct.pack("<HHIQ8x", 1 if kind == "compute" else 2, 0x101, 64, 8)
        entry += struct.pack("<HHI8xQ24x", ptx[1], ptx[0], int(number), CHIP_SPECIFIC[reach])
        section += (struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry) * int(count or 1)
    return section


def gpu_code(directory, targets, **options):
    """Writes an assembly file that defines such a section, to be linked into a library."""
    section = fatbin(targets, **options)
    path = directory / f"{hashlib.sha256(section).hexdigest()[:16]}.s"
    directory.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f'.section .nv_fatbin,"a"\n.balign 8\n.byte {",".join(map(str, section))}\n'
        '.section .note.GNU-stack,"",%progbits\n'
    )
    return path


def framework(path, runtime, targets, **options):
    """A library whose `launch` calls the runtime, and which has code for these targets."""
    code = gpu_code(path.parent, targets, **options)
    return doubles.library(
        path, "doubles/kernel_launcher.c", code, needs=[runtime], runpath=runtime.parent
    )
