"""Generates the tables of watched functions and status names from NVIDIA's headers.

The HEADERS(...) part of each row of include/libraries.def says what to read. Run this file
(`make tables`) to rewrite the committed tables; a test compares them.
"""

import ast
import json
import re
import subprocess
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path

from headers import Header, aarch64_stack_words, x86_64_stack_words
from pins import fetch_missing, folder_of

ROOT = Path(__file__).resolve().parents[2]
LIBRARIES_FILE = ROOT / "include/libraries.def"
FUNCTIONS_FILE = ROOT / "include/watched_functions.def"
DEVICES_FILE = ROOT / "include/watched_device_arguments.def"
STATUSES_FILE = ROOT / "analyzer/nvidia/status_names.def"
INPUTS_FILE = ROOT / "analyzer/tablecheck/generated_from.def"
BANNER = "/* Generated from NVIDIA's headers by `make tables`. Do not edit. */\n"

# These are on the include path of every header.
TOOLKIT = [f"{name}/nvidia/cu13/include" for name in ("cuda-13", "cuda-13-headers", "torch")]

# Each name in enum role, in include/watched.h, is also a field of HEADERS(...), in lower case. It
# lists the functions that have that role.
ROLES = re.findall(r"^    ROLE_(\w+),", (ROOT / "include/watched.h").read_text(), re.MULTILINE)
ROLES_WITHOUT_STATUS = ("VALUE", "MESSAGE", "ERROR_TEXT")

# The shim keeps the first three arguments of a call.
ARGUMENTS_KEPT = 3
DEVICE_PARAMETER = re.compile(r"(int|CUdevice) +(device|dev|ordinal)")


@dataclass
class Headers:
    """The fields of HEADERS(...). Lists are separated by spaces.

    A directory is written SET/PATH, where SET is one of the pinned sets in pins.py.
    """

    api: str
    text: str  # the whole of HEADERS(...), as the preprocessor turns it into a string
    roles: dict  # by function name
    files: str  # the headers; the statuses are read from the first
    status_type: str  # what the functions return
    status_enum: str = ""  # the enum behind that type, if its name differs
    watch: str = ""  # globs of more functions to watch, whose failures alone are recorded
    sets: str = ""  # directories of the releases to read, oldest first; by default the toolkit
    old_status_sets: str = ""  # more, from before the statuses were renumbered
    function_sets: str = ""  # more, read only for their functions
    variants: str = ""  # compiler flags; the headers are read once more with each
    declarations: str = ""  # C text for exported functions that the headers do not declare
    aliases: str = ""  # FUNCTION=NAMES: its other exported names, where [12] stands for 1 and 2

    def releases(self):
        """Yields each release's own include directories, and the name of its status table."""
        for directory in self.old_status_sets.split():
            yield [directory], f"OLD_{self.api}"
        for directories in [[directory] for directory in self.sets.split()] or [[]]:
            yield directories, self.api

    def directories(self):
        return f"{self.old_status_sets} {self.sets} {self.function_sets}".split()


def _parse_headers(api, text):
    strings = r'(?:"(?:\\.|[^"\\])*"\s*)+'
    pairs = re.findall(rf"\.(\w+)\s*=\s*({strings})", text)
    fields = {key: ast.literal_eval(value) for key, value in pairs}
    roles = {name: role for role in ROLES for name in fields.pop(role.lower(), "").split()}
    try:
        return Headers(api, text, roles, **fields)
    except TypeError as error:
        raise SystemExit(f"{LIBRARIES_FILE}: row {api}: {error}") from error


def _read_rows():
    macro = "-DWATCHED_LIBRARY(id, stems, shim, headers, ...)=id #headers"
    output = subprocess.check_output(["gcc", "-E", "-P", "-xc", macro, LIBRARIES_FILE], text=True)
    rows = re.findall(r'(\w+) ("(?:\\.|[^"\\])*")', output)
    return [_parse_headers(api, json.loads(text)) for api, text in rows]


ROWS = _read_rows()
NEEDED_SETS = sorted(
    {path.split("/")[0] for path in [*TOOLKIT, *(d for row in ROWS for d in row.directories())]}
)


def _paths(directories):
    return [folder_of(name) / path for name, _, path in (d.partition("/") for d in directories)]


def header_in_toolkit(name, first=(), **options):
    return Header(name, [*first, *_paths(TOOLKIT)], **options)


def base_name(name):
    """The name without its revision or per-thread-stream suffix, as cuGetProcAddress takes it."""
    return re.sub(r"(_v\d+)?(_pt(sz|ds))?$", "", name)


def _function_headers(row):
    releases = [directories for directories, _ in row.releases()]
    releases += [[directory] for directory in row.function_sets.split()]
    variants = [[], *([flag] for flag in row.variants.split())]
    for directories, name, flags in product(releases, row.files.split(), variants):
        yield header_in_toolkit(name, _paths(directories), defines=flags, extra=row.declarations)


def _is_selected(row, name):
    return name in row.roles or any(fnmatchcase(base_name(name), g) for g in row.watch.split())


def _watched_in(header, row):
    def is_watched(result, name):
        if row.roles.get(name) in ROLES_WITHOUT_STATUS:
            return True
        return result == row.status_type and _is_selected(row, name)

    watched = [(name, types) for r, name, types in header.prototypes() if is_watched(r, name)]
    layout = header.layouts(sorted({t for _, parameters in watched for t in parameters}))
    for name, parameters in watched:
        layouts = [layout[t] for t in parameters]
        yield name, (x86_64_stack_words(layouts), aarch64_stack_words(layouts))


def _expand(names):
    """Expands a[12] to a1 and a2."""
    parts = [group or [plain] for group, plain in re.findall(r"\[(\w+)\]|(\w+)", names)]
    return ["".join(choice) for choice in product(*parts)]


def _functions_of(row):
    """Maps each watched function to its role and its stack words on each CPU."""
    has_lookup = "LOOKUP" in row.roles.values()
    words = {}
    for header in _function_headers(row):
        for name, counts in _watched_in(header, row):
            # Where releases or revisions disagree, copying the larger count serves all.
            for served in {name, base_name(name) if has_lookup else name}:
                words[served] = tuple(map(max, counts, words.get(served, counts)))
    unmatched = [*(row.roles.keys() - words.keys())]
    unmatched += [g for g in row.watch.split() if not any(fnmatchcase(n, g) for n in words)]
    if unmatched:
        raise SystemExit(
            f"{LIBRARIES_FILE}: row {row.api}: its headers declare no {', '.join(unmatched)}"
            f" that returns {row.status_type}"
        )
    functions = {name: (row.roles.get(name, "STATUS"), *counts) for name, counts in words.items()}
    for original, names in (alias.split("=") for alias in row.aliases.split()):
        # A name that is declared itself keeps its own role.
        functions = dict.fromkeys(_expand(names), functions[original]) | functions
    return functions


def functions_table():
    rows = [(name, row.api, *rest) for row in ROWS for name, rest in _functions_of(row).items()]
    return BANNER + "".join(f"WATCH({', '.join(map(str, row))})\n" for row in sorted(rows))


def _device_arguments_of(row):
    """Maps each watched function that takes a device number to the index of that argument."""
    has_lookup = "LOOKUP" in row.roles.values()
    indexes = {}
    for header in _function_headers(row):
        for name, parameters in header.parameters_by_function().items():
            if _is_selected(row, name):
                found = [i for i, text in enumerate(parameters) if DEVICE_PARAMETER.fullmatch(text)]
                for served in {name, base_name(name) if has_lookup else name}:
                    indexes.setdefault(served, set()).add(found[0] if found else ARGUMENTS_KEPT)
    # A name that serves revisions with different arguments gets no row.
    return {n: min(i) for n, i in indexes.items() if len(i) == 1 and min(i) < ARGUMENTS_KEPT}


def devices_table():
    rows = [item for row in ROWS for item in _device_arguments_of(row).items()]
    return BANNER + "".join(f"DEVICE_ARGUMENT({name}, {index})\n" for name, index in sorted(rows))


def statuses_table():
    lines = []
    for row in sorted(ROWS, key=lambda row: row.api):
        tables = {}
        for directories, table in row.releases():
            header = header_in_toolkit(row.files.split()[0], _paths(directories))
            for value, name in header.enumerators_of(row.status_enum or row.status_type):
                # A deprecated alias follows the current name of its value.
                tables.setdefault(table, {}).setdefault(value, name)
        for table, names in tables.items():
            lines += [f"STATUS({table}, {v}, {name})\n" for v, name in sorted(names.items())]
    return BANNER + "".join(lines)


def inputs_table():
    """Lets the build notice a HEADERS(...) that changed after the other tables were generated."""
    return BANNER + "".join(f"GENERATED_FROM({row.api}, {json.dumps(row.text)})\n" for row in ROWS)


if __name__ == "__main__":
    fetch_missing(NEEDED_SETS)
    # All are computed first, so that an error leaves the files consistent.
    contents = {
        FUNCTIONS_FILE: functions_table(),
        DEVICES_FILE: devices_table(),
        STATUSES_FILE: statuses_table(),
        INPUTS_FILE: inputs_table(),
    }
    for file, content in contents.items():
        file.write_text(content)
