"""`cudawhy explain` prints from docs/causes.md, and that page keeps up with the rules."""

import re
import shutil
from pathlib import Path

import pytest
from harness import CUDAWHY

ROOT = Path(__file__).resolve().parents[3]
PAGE = (ROOT / "docs/causes.md").read_text()
SECTIONS = dict(re.findall(r"^### `(.+?)`\n(.*?)(?=^#)", PAGE, re.MULTILINE | re.DOTALL))
STATUS_TABLE = PAGE.split("\n## Statuses\n")[1].split("\n## ")[0]
STATUS_ROWS = [row.split(" | ") for row in re.findall(r"^\| (.*) \|$", STATUS_TABLE, re.MULTILINE)]


def words(text):
    return " ".join(text.replace("`", "").replace("**", "").split())


@pytest.fixture
def explain(machine):
    def explain(*arguments):
        run = machine.cudawhy("explain", *arguments)
        assert (run.returncode, run.stderr) == (0, "")
        return run.stdout

    return explain


def test_the_sections_are_the_registry_of_codes():
    registry = (ROOT / "analyzer/findings/codes.def").read_text()
    assert re.findall(r'^CODE\(\w+, +"(.*?)"', registry, re.M) == list(SECTIONS)


@pytest.mark.parametrize("code", SECTIONS)
def test_a_section_is_printed_whole_and_wrapped(explain, code):
    text = explain(code)
    assert " ".join(text.split()) == words(f"{code} {SECTIONS[code]}")
    assert max(map(len, text.splitlines())) <= 80


def test_the_list_has_each_codes_first_sentence_on_one_line(explain):
    listed = dict(re.findall(r"^  (\S+) +(.*)$", explain(), re.MULTILINE))
    assert listed == {
        code: re.match(r".*?\.(?= )", words(text))[0] for code, text in SECTIONS.items()
    }


def test_it_needs_no_file_beside_the_program(machine, explain):
    alone = machine.run(shutil.copy(CUDAWHY, machine.folder), "explain", "driver-stub")
    assert alone.stdout == explain("driver-stub")


@pytest.mark.parametrize(
    "typed",
    ["LIBRARY-Missing", "cause[library-missing]", "warning[library-missing]: python needs libx.so"],
)
def test_a_code_may_be_pasted(explain, typed):
    assert explain(typed) == explain("library-missing")


@pytest.mark.parametrize("row", STATUS_ROWS[1:], ids=lambda row: row[0])
def test_each_row_of_the_status_table_agrees_with_the_headers(explain, row):
    statuses, names, meaning, codes = row
    for status in statuses.split(", "):
        text = explain(*status.split())
        assert any(f"{name} is {status.split()[1]} in " in text for name in names.split(", "))
        assert words(meaning) in words(text)
        assert re.findall(r"^  ([a-z-]+)  ", text, re.MULTILINE) == words(codes).split(", ")


def statuses_in(text):
    return re.findall(r"^(\w+) is (\d+) in (.*)$", text, re.MULTILINE)


def test_a_cudnn_name_has_a_number_in_each_major(explain):
    text = explain("cudnn_status_not_initialized")
    assert [status[1:] for status in statuses_in(text)] == [
        ("1", "cuDNN 7 and 8"),
        ("1001", "cuDNN 9"),
    ]
    assert text.count("driver-stub") == 1


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("CUDNN_STATUS_NOT_INITIALIZED (1001)", ["CUDNN_STATUS_NOT_INITIALIZED"]),
        ("cuDNN 9 1001", ["CUDNN_STATUS_NOT_INITIALIZED"]),
        ("cublas not_initialized", ["CUBLAS_STATUS_NOT_INITIALIZED"]),
        ("CUDA error: 35", ["cudaErrorInsufficientDriver"]),
        ("cuda driver 100", ["CUDA_ERROR_NO_DEVICE"]),
        ("100", ["CUDA_ERROR_NO_DEVICE", "cudaErrorNoDevice", "CURAND_STATUS_VERSION_MISMATCH"]),
    ],
)
def test_ways_to_name_a_status(explain, typed, names):
    assert [status[0] for status in statuses_in(explain(*typed.split()))] == names


def test_a_status_that_the_page_does_not_describe(explain):
    assert statuses_in(explain("nccl", "2")) == [("ncclSystemError", "2", "NCCL")]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("libary-mising", "the closest are: library-missing"),
        ("stub", "the closest are: driver-stub"),
        ("CUDNN_STATUS_NOT_INITIALISED", "the closest are: CUDNN_STATUS_NOT_INITIALIZED"),
        ("cudnn 8 1001", "is not a status"),
        ("cudnn 77777", "is not a status"),
        ("99999999999999999999", "is not a code or a status"),
        ("cudnn", "is a library"),
        ("", "is not a code or a status"),
        ("\x1b[2Jx", "'\\x1b[2Jx'"),
    ],
)
def test_an_unknown_word(machine, typed, said):
    run = machine.cudawhy("explain", typed)
    assert (run.returncode, run.stdout) == (2, "")
    assert said in run.stderr
