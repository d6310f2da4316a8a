"""Reads the output that the shim has kept in an event directory; see include/output_files.h."""

import struct
from pathlib import Path

BEGINNING, END = 64 * 1024, 256 * 1024
GAP = "<overwritten>"


def _text_of(plain):
    content = plain.read_bytes() if plain.exists() else b""
    ring = Path(f"{plain}.ring")
    if ring.exists():
        total, beginning, end = struct.unpack(f"Q{BEGINNING}s{END}s", ring.read_bytes())
        in_order = end[total % END :] + end[: total % END]
        content += beginning[:total] + GAP.encode() * (total > BEGINNING + END)
        content += in_order[max(END + BEGINNING - total, 0) :]
    return content.decode(errors="surrogateescape")


def kept_in(directory, channel="stderr"):
    """A text for each program image that has any, in the order in which they started."""
    files = sorted(directory.glob("*.events"), key=lambda path: int(path.stem.split("-")[-1]))
    return list(filter(None, (_text_of(Path(f"{file}.{channel}")) for file in files)))


def marked_incomplete(directory):
    """The suffixes of the files whose mode says that they lack the latest output."""
    files = [path for path in directory.glob("*.events.*") if path.stat().st_mode & 0o100]
    return [path.name.partition(".events.")[2] for path in files]
