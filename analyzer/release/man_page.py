"""Usage: man_page.py CUDAWHY PAGE

Rewrites the generated part of the man page from the program's tables of subcommands and options.
The page is kept in the repository so that installing needs no Python, and so that a cross build
need not run the program. A test checks that it is up to date.
"""

import re
import subprocess
import sys
from pathlib import Path

GENERATED_PART = re.compile(r'(^\.\\" BEGIN GENERATED.*?\n).*(^\.\\" END GENERATED)', re.M | re.S)


def escaped(text: str) -> str:
    """As roff text, with hyphens and quotes that can be pasted into a shell."""
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return rf"\&{text}" if text.startswith(".") else text


def tagged(label: str, text: str) -> list[str]:
    return [".TP", rf"\fB{escaped(label)}\fR", escaped(text)]


def generated_lines(dump: str) -> list[str]:
    """`dump` is in the format that cli/help.h describes."""
    usages: list[str] = []
    subcommands: list[str] = []
    info_options: dict[str, str] = {}
    described: set[str] = set()  # An option that several subcommands share is described once.
    repeated: list[str] = []
    for line in dump.splitlines():
        kind, first, *rest = line.split("\x1f")
        if kind == "info":
            info_options[first] = rest[0]
        elif kind == "subcommand":
            usages.append(rest[-1])
            subcommands.append(f".SS {first}")
        elif kind == "paragraph":
            subcommands += [".PP"] * (not subcommands[-1].startswith(".SS")) + [escaped(first)]
        elif kind == "option" and first != "-h --help":
            label, text = f"{first.replace(' ', ', ')} {rest[-2]}".strip(), rest[-1]
            if text in described:
                repeated.append(first.split()[0])
            else:
                subcommands += tagged(label, text)
            described.add(text)
        elif kind == "exit":
            also = f"Also takes {', '.join(repeated)}. " if repeated else ""
            subcommands += [".PP", escaped(f"{also}Exit status: {first}")]
            repeated.clear()
    usages.append(f"cudawhy {' | '.join(info_options)}")
    lines = [".SH SYNOPSIS", ".nf", *map(escaped, usages), ".fi", ".SH COMMANDS", *subcommands]
    lines += [".SH OPTIONS"]
    lines += tagged("-h, --help", "show help; after a subcommand, with examples and lists of names")
    for name, text in info_options.items():
        lines += tagged(name, text)
    return lines


def main(program: str, page: str) -> None:
    dump = subprocess.check_output([program, "--dump-options"], text=True, timeout=60)
    body = "".join(f"{line}\n" for line in generated_lines(dump))
    text, count = GENERATED_PART.subn(lambda part: part[1] + body + part[2], Path(page).read_text())
    if not count:
        sys.exit(f"{page} has no BEGIN GENERATED and END GENERATED comments")
    Path(page).write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
