"""Makes a mix of cuDNN releases on a machine that has only one.

Every part compares its own release with a constant that the base part exports: libcudnn_graph in
cuDNN 9, libcudnn_ops_infer in 8. A copy of the base with another constant is another release, both
to cuDNN and to cudawhy.
"""

import mmap
import os
import re
import shutil
import struct
from collections import namedtuple

Section = namedtuple("Section", "name type flags address offset size link")
SHT_DYNSYM = 11
ONE_MINOR_RELEASE = 1 << 8


def _offset_of(elf, symbol):
    """Where an exported constant lies in a 64-bit little-endian ELF file."""
    (table,) = struct.unpack_from("<Q", elf, 0x28)
    entry_size, count = struct.unpack_from("<HH", elf, 0x3A)
    sections = [
        Section(*struct.unpack_from("<IIQQQQI", elf, table + number * entry_size))
        for number in range(count)
    ]
    (symbols,) = [section for section in sections if section.type == SHT_DYNSYM]
    wanted = symbol.encode() + b"\0"
    entries = elf[symbols.offset : symbols.offset + symbols.size]
    for name, home, address in struct.iter_unpack("<I2xHQ8x", entries):
        start = sections[symbols.link].offset + name
        if home and elf[start : start + len(wanted)] == wanted:
            return address - sections[home].address + sections[home].offset
    raise LookupError(f"this cuDNN does not export {symbol}")


def stage(base, directory):
    """Fills the new `directory`, and gives the variables under which a program gets the mix."""
    soname, part = re.match(r"(libcudnn_(\w+)\.so\.\d+)", base.name).group(1, 2)
    directory.mkdir()
    copy = directory / soname
    shutil.copyfile(base, copy)
    with copy.open("r+b") as file, mmap.mmap(file.fileno(), 0) as elf:
        offset = _offset_of(elf, f"cudnn_{part}_version")
        (release,) = struct.unpack_from("<I", elf, offset)
        struct.pack_into("<I", elf, offset, release + ONE_MINOR_RELEASE)
    # The base finds the engines through $ORIGIN, and under conda the C++ library too.
    for neighbour in base.parent.glob("*.so*"):
        if not neighbour.name.startswith(f"libcudnn_{part}.so"):
            (directory / neighbour.name).symlink_to(neighbour)
    # LD_LIBRARY_PATH would lose to the RPATH of a cuDNN that PyTorch bundles.
    return {"LD_PRELOAD": f"{copy} {os.environ.get('LD_PRELOAD', '')}".strip()}
