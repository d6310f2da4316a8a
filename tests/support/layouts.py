"""Random layouts of tiny real libraries, made by rewriting one template's dynamic section."""

import os
import platform
import struct
from dataclasses import dataclass

import doubles

NEEDED, SONAME, RPATH, RUNPATH, FLAGS_1, IGNORED = 1, 14, 15, 29, 0x6FFFFFFB, 0x6FFFFDF8
NODEFLIB = 0x800
SPARE_ENTRIES, SPARE_BYTES = 8, 700

# The system has the last of these too, in ld.so.cache and the default directories.
NAMES = ["liba.so.1", "libb.so.1", "libc1.so", "libd.so.2", "libresolv.so.2"]
CPU = platform.machine()
DIRECTORIES = [
    "p",
    "q",
    "r",
    "bin",
    "cwd",
    "p/sub",
    "q/lib64",
    f"q/lib/{CPU}-linux-gnu",
    f"r/{CPU}",
]
DIRECTORIES += ["r/haswell", "p/glibc-hwcaps/x86-64-v2", "q/glibc-hwcaps/x86-64-v9", "q/tls"]
ENTRIES = ["{}/p", "{}/q", "{}/r", "{}/p/", "{}/link", "{}/link/..", "{}/absent", "{}/q/$LIB"]
ENTRIES += ["{}/r/${{PLATFORM}}", "$ORIGIN", "${{ORIGIN}}/../q", "$ORIGIN/sub", "$ORIGINAL"]
ENTRIES += ["$ORIGIN/../q/$LIB", "", ".", "../r", "{}/p;{}/q"]
KINDS = {"whole": 40, "link": 5, "hard": 2, "32": 2, "cpu": 1, "dead": 1, "loop": 1, "empty": 1}


class Template:
    def __init__(self, directory, *flags, **defines):
        spares = [
            doubles.library(directory / f"spare{i}.so", soname=str(i) * SPARE_BYTES)
            for i in range(SPARE_ENTRIES)
        ]
        words = [*flags, "-Wl,--no-as-needed", *spares, "-ldl"]
        self.bytes = doubles.build(
            "programs/layout.c", directory / "t", *words, **defines
        ).read_bytes()
        self.texts = [self.bytes.index(str(i).encode() * SPARE_BYTES) for i in range(SPARE_ENTRIES)]
        headers, count = struct.unpack_from("<Q16xH", self.bytes, 32)
        segments = [struct.unpack_from("<I4xQ", self.bytes, headers + 56 * i) for i in range(count)]
        (self.dynamic,) = [offset for kind, offset in segments if kind == 2]

    def write(self, path, tags):
        """Overwrites the spare DT_NEEDED entries, which come first in the dynamic section."""
        content = bytearray(self.bytes)
        for i, (tag, value) in enumerate(tags + [(IGNORED, 0)] * (SPARE_ENTRIES - len(tags))):
            struct.pack_into("<Q", content, self.dynamic + 16 * i, tag)
            if isinstance(value, int):
                struct.pack_into("<Q", content, self.dynamic + 16 * i + 8, value)
            else:
                assert len(value) < SPARE_BYTES
                content[self.texts[i] : self.texts[i] + len(value) + 1] = value.encode() + b"\0"
        path.write_bytes(content)
        path.chmod(0o755)


@dataclass
class Layout:
    command: list
    variables: dict
    cached_directories: list | None  # None leaves the system's cache; an empty list removes it


def _search_path(random, root):
    return ":".join(e.format(root, root) for e in random.choices(ENTRIES, k=random.randint(1, 3)))


def _name_or_path(random, root):
    directory = random.choice([""] * 9 + [f"{root}/p/", f"{root}/link/", "$ORIGIN/"])
    return directory + random.choice(NAMES)


def _tags(random, root, needs):
    tags = [(NEEDED, _name_or_path(random, root)) for _ in range(needs)]
    kinds = random.choice([[], [RPATH], [RPATH], [RUNPATH], [RUNPATH], [RPATH, RUNPATH]])
    return tags + [(kind, _search_path(random, root)) for kind in kinds]


def _add_library(random, root, template, path, made):
    (kind,) = random.choices(list(KINDS), KINDS.values())
    if kind in ("link", "hard") and made:
        (os.symlink if kind == "link" else os.link)(random.choice(made), path)
    elif kind in ("dead", "loop"):
        path.symlink_to("nowhere" if kind == "dead" else path.name)
    elif kind == "empty":
        path.touch()
    else:
        tags = _tags(random, root, random.choice([0, 0, 1, 1, 2]))
        soname = random.choice([path.name] * 8 + [None, random.choice(NAMES)])
        tags += [(SONAME, soname)] * bool(soname) + [(FLAGS_1, NODEFLIB)] * (random.random() < 0.15)
        template.write(path, tags)
        made.append(path)
        with path.open("r+b") as file:
            file.seek(4 if kind == "32" else 18)
            file.write({"32": b"\1", "cpu": b"\x15"}.get(kind, b""))


def make(random, root, program, library):
    made = []
    for directory in DIRECTORIES:
        (root / directory).mkdir(parents=True, exist_ok=True)
        for name in NAMES:
            if random.random() < (0.2 if "hwcaps" in directory or "tls" in directory else 0.45):
                _add_library(random, root, library, root / directory / name, made)
    (root / "link").symlink_to("p/sub")
    program.write(root / "bin/program", _tags(random, root, random.choice([0, 0, 0, 1, 2])))
    steps = [random.choice(["", "@", "@"]) + _name_or_path(random, root) for _ in range(6)]
    steps.insert(random.randrange(1, 12), "-")
    variables = {"LD_LIBRARY_PATH": _search_path(random, root) if random.random() < 0.7 else None}
    if random.random() < 0.1:
        variables["LD_PRELOAD"] = f"{root}/bin/preload.so"
        library.write(root / "bin/preload.so", [(SONAME, random.choice(NAMES))])
    cached = random.choice([None, None, None, [], [root / "p", root / "r"]])
    # The last load always fails, so that even a healthy layout has its search paths looked at.
    return Layout([root / "bin/program", *steps, "libnone.so"], variables, cached)
