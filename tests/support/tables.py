"""Derives the tables of watched functions and status names from NVIDIA's headers.

Run this file (`make tables`) to rewrite the committed tables; a test compares them.
"""

import re
import subprocess
import tempfile
from pathlib import Path

from pins import folder_of

ROOT = Path(__file__).resolve().parents[2]
FUNCTIONS_FILE = ROOT / "include/watched_functions.def"
STATUSES_FILE = ROOT / "analyzer/nvidia/status_names.def"
BANNER = "/* Generated from NVIDIA's headers by `make tables`. Do not edit. */\n"

CUDNN_HEADERS = {
    "cudnn-7.6": ("include", "CUDNN_7_8"),
    "cudnn-8.9": ("nvidia/cudnn/include", "CUDNN_7_8"),
    "cudnn-9.2": ("nvidia/cudnn/include", "CUDNN_9"),
    "cudnn-9.10": ("nvidia/cudnn/include", "CUDNN_9"),
    "cudnn-9.19-cu13": ("nvidia/cudnn/include", "CUDNN_9"),
    "cudnn-9.29-cu13": ("nvidia/cudnn/include", "CUDNN_9"),
}
TOOLKIT_SETS = ["cuda-13", "cuda-13-headers"]
NEEDED_SETS = [*CUDNN_HEADERS, *TOOLKIT_SETS]

API_OF_STATUS_TYPE = {
    "cudnnStatus_t": "CUDNN",
    "cublasStatus_t": "CUBLAS",
    "nvrtcResult": "NVRTC",
    "cudaError_t": "RUNTIME",
    "CUresult": "DRIVER",
}

# The runtime and the driver are watched only where they are named here.
ROLES = {
    "CREATE": "cudnnCreate cublasCreate_v2 cublasInit cublasLtCreate cublasXtCreate "
    "nvrtcCreateProgram",
    "INIT": "cuInit cuDevicePrimaryCtxRetain cudaInitDevice cudaSetDevice cudaGetDevice cudaFree",
    "QUERY": "cudnnGetProperty cublasGetProperty cublasLtGetProperty",
    "QUERY_ARG0": "cuDriverGetVersion cuDeviceGetCount cudaDriverGetVersion cudaGetDeviceCount "
    "cudaRuntimeGetVersion cublasGetVersion",
    "QUERY_ARG1": "cublasGetVersion_v2",
    "QUERY_MAJOR_MINOR": "nvrtcVersion",
    "VALUE": "cudnnGetVersion cudnnGetCudartVersion cudnnGetMaxDeviceVersion "
    "cublasGetCudartVersion cublasLtGetVersion cublasLtGetCudartVersion",
    "LOOKUP": "cuGetProcAddress cuGetProcAddress_v2",
}
ROLE_OF = {name: role for role, names in ROLES.items() for name in names.split()}

INTEGER_REGISTERS, FLOAT_REGISTERS = 6, 8
GCC_REAL_CLASS, GCC_AGGREGATE_CLASSES = 8, (12, 13)


class Header:
    """One header, as the compiler reads it."""

    def __init__(self, name, folders=(), defines=()):
        toolkit = [folder_of(s) / "nvidia/cu13/include" for s in TOOLKIT_SETS]
        self.include = f"#include <{name}>\n"
        self.flags = ["-w", *defines, *(f"-I{folder}" for folder in [*folders, *toolkit])]

    def _gcc(self, source, *flags):
        command = ["gcc", *self.flags, *flags, "-xc", "-"]
        return subprocess.check_output(command, input=self.include + source, text=True)

    def evaluate(self, expressions):
        prints = "".join(f'__builtin_printf("%ld\\n", (long)({e}));' for e in expressions)
        with tempfile.TemporaryDirectory() as folder:
            self._gcc(f"int main(void) {{ {prints} }}", "-o", f"{folder}/print")
            return [int(n) for n in subprocess.check_output(f"{folder}/print").split()]

    def prototypes(self):
        with tempfile.NamedTemporaryFile("r") as listing:
            self._gcc("", "-fsyntax-only", "-aux-info", listing.name)
            found = re.findall(r"extern (\w+) ((?:cu|nvrtc)\w+) \((.*)\);", listing.read())
        return [(result, name, _parameter_types(text)) for result, name, text in found]

    def enumerators(self, pattern):
        names = list(dict.fromkeys(re.findall(rf"\b({pattern})\s*=", self._gcc("", "-E", "-P"))))
        return zip(self.evaluate(names), names, strict=True)


def _parameter_types(text):
    while "(" in text:
        text = re.sub(r"\([^()]*\)", "*", text)
    types = [t.strip() for t in text.split(",")]
    return ["void *" if "*" in t else t for t in types if t not in ("void", "/* ??? */")]


def _stack_words(layouts):
    """How many 8-byte words a call passes on the stack under the x86-64 System V ABI."""
    integers = floats = words = 0
    for size, kind in layouts:
        if kind == GCC_REAL_CLASS:
            floats += 1
        elif kind in GCC_AGGREGATE_CLASSES and size > 16:
            words += (size + 7) // 8
        else:
            integers += (size + 7) // 8
    return words + max(0, integers - INTEGER_REGISTERS) + max(0, floats - FLOAT_REGISTERS)


def _watched_in(header, api):
    def is_watched(result, name):
        if ROLE_OF.get(name) == "VALUE":
            return True
        named = api not in ("RUNTIME", "DRIVER") or name in ROLE_OF
        return named and API_OF_STATUS_TYPE.get(result) == api

    watched = [(name, types) for r, name, types in header.prototypes() if is_watched(r, name)]
    types = sorted({t for _, parameters in watched for t in parameters})
    sizes = header.evaluate(f"sizeof({t})" for t in types)
    kinds = header.evaluate(f"__builtin_classify_type(*({t} *)0)" for t in types)
    layout = dict(zip(types, zip(sizes, kinds, strict=True), strict=True))
    return [(name, _stack_words(layout[t] for t in parameters)) for name, parameters in watched]


def _cudnn_headers():
    for name, (folder, table) in CUDNN_HEADERS.items():
        yield Header("cudnn.h", [folder_of(name) / folder]), table


def functions_table():
    headers = [(header, "CUDNN") for header, _ in _cudnn_headers()]
    headers += [(Header(h), "CUBLAS") for h in ["cublas.h", "cublasLt.h", "cublasXt.h"]]
    headers += [(Header("nvrtc.h"), "NVRTC"), (Header("cuda_runtime_api.h"), "RUNTIME")]
    headers += [(Header("cuda.h", defines=["-D__CUDA_API_VERSION_INTERNAL"]), "DRIVER")]
    rows = {}
    for header, api in headers:
        for name, words in _watched_in(header, api):
            # Where majors disagree, copying the larger count serves both.
            rows[name] = (api, max(words, rows.get(name, (api, 0))[1]))
    if undeclared := ROLE_OF.keys() - rows.keys():
        raise LookupError(f"no header declares {sorted(undeclared)}")
    return BANNER + "".join(
        f"WATCH({name}, {api}, {ROLE_OF.get(name, 'STATUS')}, {words})\n"
        for name, (api, words) in sorted(rows.items())
    )


def statuses_table():
    sources = [(header, table, r"CUDNN_STATUS_\w+") for header, table in _cudnn_headers()]
    sources += [
        (Header("cublas_v2.h"), "CUBLAS", r"CUBLAS_STATUS_\w+"),
        (Header("nvrtc.h"), "NVRTC", r"NVRTC_(?:SUCCESS|ERROR_\w+)"),
        (Header("driver_types.h"), "RUNTIME", r"cuda(?:Success|Error\w+)"),
        (Header("cuda.h"), "DRIVER", r"CUDA_(?:SUCCESS|ERROR_\w+)"),
    ]
    rows = {}
    for header, table, pattern in sources:
        for value, name in header.enumerators(pattern):
            # Deprecated aliases follow the current name of a value.
            rows.setdefault((table, value), name)
    return BANNER + "".join(f"STATUS({t}, {v}, {name})\n" for (t, v), name in sorted(rows.items()))


if __name__ == "__main__":
    FUNCTIONS_FILE.write_text(functions_table())
    STATUSES_FILE.write_text(statuses_table())
