"""Generates the table of the driver's newer functions from NVIDIA's cudaTypedefs.h.

Run this file to rewrite the committed table; a test compares them.
"""

import re
from collections import defaultdict
from pathlib import Path

from pins import fetch_missing, folder_of

TABLE_FILE = Path(__file__).resolve().parents[2] / "analyzer/nvidia/driver_functions.def"
BANNER = (
    "/* Generated from NVIDIA's headers by tests/support/driver_functions.py. Do not edit. */\n"
)
NEEDED_SET = "cuda-13"
OLDEST_LISTED = 10000


def table():
    """The header has a PFN_NAME_vRELEASE for each revision. The second is exported as NAME_v2."""
    header = (folder_of(NEEDED_SET) / "nvidia/cu13/include/cudaTypedefs.h").read_text()
    releases = defaultdict(set)
    for name, release in re.findall(r"\*PFN_(cu\w+)_v(\d{4,5})(?:_pt[sd]+z?)?\)", header):
        releases[name].add(int(release))
    rows = [
        f"DRIVER_FUNCTION({name}{f'_v{revision}' if revision > 1 else ''}, {release})\n"
        for name in sorted(releases)
        for revision, release in enumerate(sorted(releases[name]), 1)
        if release >= OLDEST_LISTED
    ]
    return BANNER + "".join(rows)


if __name__ == "__main__":
    fetch_missing([NEEDED_SET])
    TABLE_FILE.write_text(table())
