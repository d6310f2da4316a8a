"""Compiles and links small programs through a cache on disk, in build/doubles.

An entry is named by a hash of all that went into it: the compiler, the flags, and the content of
the source, its headers and the linked files. Entries appear by rename, so any number of processes
can share the cache.
"""

import functools
import hashlib
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

CACHE = Path(__file__).resolve().parents[2] / "build/doubles"
TIME_LIMIT = 300
LANGUAGES = {".c": "c", ".cpp": "c++"}
LINK_FLAGS = re.compile(r"-(Wl,|l|L|shared$|static|rdynamic$|nostdlib$|nostartfiles$|(no-)?pie$)")
VERSION_SCRIPT = "-Wl,--version-script="


def _digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _file_digest(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@functools.cache
def _header_digest(path):
    """Headers do not change while the tests run, so each is read once."""
    return _file_digest(path) if os.path.exists(path) else None


@functools.cache
def _toolchain_digest(compiler):
    """Identifies the compiler's release, and the libc that it links."""

    def ask(option):
        return subprocess.check_output([*compiler, option], text=True, timeout=TIME_LIMIT).strip()

    return _digest(compiler, ask("--version"), _header_digest(ask("-print-file-name=libc.so.6")))


def _run(*command):
    subprocess.run(command, check=True, timeout=TIME_LIMIT)


def _scratch_dir():
    CACHE.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(dir=CACHE)


def _compile(compiler, source, flags):
    """Returns the path of the object file in the cache."""
    key = _digest(_toolchain_digest(compiler), flags, source, _file_digest(source))
    header_list = CACHE / f"{key}.headers"

    def entry_for(headers):
        return CACHE / f"{_digest(key, [_header_digest(header) for header in headers])}.o"

    if header_list.exists():
        entry = entry_for(header_list.read_text().splitlines())
        if entry.exists():
            return entry
    with _scratch_dir() as scratch:
        output, rule = Path(scratch, "output.o"), Path(scratch, "rule")
        language = f"-x{LANGUAGES[Path(source).suffix]}"
        _run(*compiler, *flags, "-c", language, source, "-o", output, "-MD", "-MF", rule)
        _target, _source, *headers = shlex.split(rule.read_text().replace("\\\n", ""))
        rule.write_text("\n".join(headers))
        rule.replace(header_list)
        return output.replace(entry_for(headers))


def _input_file(word):
    """The file that a word of the linker's command names, or None."""
    if word.startswith(VERSION_SCRIPT):
        return word[len(VERSION_SCRIPT) :]
    return word if not word.startswith("-") and os.path.isfile(word) else None


def _link(compiler, words):
    """Returns the content of the linked file."""
    inputs = {word: path for word in words if (path := _input_file(word))}
    described = [_file_digest(inputs[word]) if word in inputs else word for word in words]
    entry = CACHE / _digest(_toolchain_digest(compiler), described)
    if entry.exists():
        return entry.read_bytes()
    with _scratch_dir() as scratch:
        output = Path(scratch, "output")
        _run(*compiler, *words, "-o", output)
        content = output.read_bytes()
        # The key omits the inputs' paths, but the linker records that of a library with no soname.
        if not any(os.fsencode(path) + b"\0" in content for path in inputs.values()):
            output.replace(entry)
        return content


def build(compiler, words):
    """Returns what the compiler makes of these sources, libraries and flags, as bytes."""
    compiler, words = tuple(compiler), [str(word) for word in words]
    flags = [word for word in words if not LINK_FLAGS.match(word) and not _input_file(word)]
    link_words = []
    for word in words:
        if word == _input_file(word) and Path(word).suffix in LANGUAGES:
            link_words.append(str(_compile(compiler, word, flags)))
        elif not word.startswith("-D"):
            link_words.append(word)
    return _link(compiler, link_words)
