"""What the test programs are built for. CUDAWHY_TEST_PLATFORM chooses; the default is this machine.

The other glibcs run the same shim that `make` built. aarch64 runs the cross-built one under qemu.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path

import pins

BUILD = Path(__file__).resolve().parents[2] / "build"


@dataclass
class Platform:
    name: str
    build: Path = BUILD
    compiler_prefix: str = ""
    flags: list = field(default_factory=list)
    program_flags: list = field(default_factory=list)
    libc_directory: str = ""
    pinned_sets: list = field(default_factory=list)

    @property
    def is_native(self):
        return self.name == "native"

    @property
    def is_emulated(self):
        return self.name == "aarch64"


def _private_loader_flags(loader, *directories):
    search = [f"-Wl,-rpath,{directory}" for directory in [loader.parent, *directories]]
    return [f"-Wl,-I,{loader}", "-Wl,--disable-new-dtags", *search]


def _with_glibc(name):
    root = pins.folder_of(name) / "x86_64-conda-linux-gnu/sysroot"
    # The system's libgcc and libstdc++ need a newer glibc.
    runtimes = [pins.folder_of(runtime) / "lib" for runtime in ["libgcc", "libstdcxx"]]
    flags = [f"--sysroot={root}", f"-B{root}/usr/lib64", f"-L{root}/usr/lib64", f"-L{root}/lib64"]
    flags += [f"-L{directory}" for directory in runtimes]
    flags += ["-idirafter/usr/include", "-idirafter/usr/include/x86_64-linux-gnu"]
    own = _private_loader_flags(root / "lib64/ld-linux-x86-64.so.2", *runtimes)
    sets = [name, "libgcc", "libstdcxx"]
    return Platform(
        name, flags=flags, program_flags=own, libc_directory=str(root), pinned_sets=sets
    )


def _named(name):
    if name == "native":
        return Platform(name)
    if name == "aarch64":
        root = Path("/usr/aarch64-linux-gnu")
        own = _private_loader_flags(root / "lib/ld-linux-aarch64.so.1")
        return Platform(name, BUILD / name, "aarch64-linux-gnu-", [], own, str(root))
    if name.startswith("glibc-") and name in pins.CONDA_PACKAGES:
        return _with_glibc(name)
    raise ValueError(f"CUDAWHY_TEST_PLATFORM={name} is not native, aarch64 or a pinned glibc")


PLATFORM = _named(os.environ.get("CUDAWHY_TEST_PLATFORM", "native"))
