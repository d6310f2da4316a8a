"""Reads C headers with the compiler: prototypes, enumerators, and how arguments are passed."""

import re
import subprocess
import tempfile
from typing import NamedTuple

GCC_REAL_CLASS, GCC_AGGREGATE_CLASSES = 8, (12, 13)
FLOAT_REGISTERS = 8


class Layout(NamedTuple):
    size: int
    gcc_class: int

    @property
    def words(self):
        return (self.size + 7) // 8

    @property
    def is_large_struct(self):
        return self.gcc_class in GCC_AGGREGATE_CLASSES and self.size > 16


class Header:
    """One header, as the compiler reads it. `extra` is C text to follow it."""

    def __init__(self, name, directories, defines=(), extra=""):
        self.include = f"#include <{name}>\n{extra}\n"
        self.flags = ["-w", *defines, *(f"-I{directory}" for directory in directories)]

    def _gcc(self, source, *flags):
        command = ["gcc", *self.flags, *flags, "-xc", "-"]
        return subprocess.check_output(command, input=self.include + source, text=True)

    def evaluate(self, expressions):
        prints = "".join(f'__builtin_printf("%ld\\n", (long)({e}));' for e in expressions)
        with tempfile.TemporaryDirectory() as directory:
            self._gcc(f"int main(void) {{ {prints} }}", "-o", f"{directory}/print")
            return [int(n) for n in subprocess.check_output(f"{directory}/print").split()]

    def prototypes(self):
        with tempfile.NamedTemporaryFile("r") as listing:
            self._gcc("", "-fsyntax-only", "-aux-info", listing.name)
            found = re.findall(r"extern (\w+|const char \*) ?(\w+) \((.*)\);", listing.read())
        return [(result, name, _parameter_types(text)) for result, name, text in found]

    def parameters_by_function(self):
        """The text of each parameter, with its name, which `prototypes` does not have."""
        found = re.findall(r"(\w+)\s*\(([^();]*)\)\s*;", self._gcc("", "-E", "-P"))
        return {name: [each.strip() for each in text.split(",")] for name, text in found}

    def enumerators_of(self, enum_type):
        pattern = rf"enum\s+{enum_type}\s*{{([^}}]*)}}|{{([^{{}}]*)}}\s*{enum_type}\s*;"
        body = "".join(re.search(pattern, self._gcc("", "-E", "-P")).groups(""))
        names = re.findall(r"(?:^|,)\s*(\w+)", body)
        return zip(self.evaluate(names), names, strict=True)

    def layouts(self, types):
        sizes = self.evaluate(f"sizeof({t})" for t in types)
        classes = self.evaluate(f"__builtin_classify_type(*({t} *)0)" for t in types)
        return {t: Layout(*pair) for t, *pair in zip(types, sizes, classes, strict=True)}


def _parameter_types(text):
    while "(" in text:
        text = re.sub(r"\([^()]*\)", "*", text)
    types = [t.strip() for t in text.split(",")]
    return ["void *" if "*" in t else t for t in types if t not in ("void", "/* ??? */")]


def _spilled_floats(layouts):
    return max(0, sum(layout.gcc_class == GCC_REAL_CLASS for layout in layouts) - FLOAT_REGISTERS)


# Both count a small struct as integers. One of floats would need fewer words, never more.


def x86_64_stack_words(layouts):
    """System V: a large struct, or one that does not fit whole, is copied to the stack."""
    free, words = 6, _spilled_floats(layouts)
    for layout in layouts:
        if layout.gcc_class == GCC_REAL_CLASS:
            continue
        if layout.is_large_struct or layout.words > free:
            words += layout.words
        else:
            free -= layout.words
    return words


def aarch64_stack_words(layouts):
    """AAPCS64: a large struct goes by reference, and the first spill closes the registers."""
    free, words = 8, _spilled_floats(layouts)
    for layout in layouts:
        if layout.gcc_class == GCC_REAL_CLASS:
            continue
        needed = 1 if layout.is_large_struct else layout.words
        if needed > free:
            words += needed
        free = max(0, free - needed)
    return words
