"""A trace gets the same diagnosis in a directory as alone, whatever the files' names and order."""

import json

import pytest
import reports

STARTED = 1_800_000_000 * 10**6
ERROR = "libhelper.so.1: cannot open shared object file: No such file or directory"


def failing_run(seconds, **start):
    """The trace of a program that fails to load a plugin, and exits with 1 that much later."""
    ended = STARTED + 100 + seconds * 10**6
    event = {"time": STARTED + 10, "thread": 7, "process": 1}
    process = {"host": "node", "pid": 7, "program": "/app/main", "cwd": "/app"}
    records = [
        {"format": "cudawhy-trace", "version": 1},
        {"type": "run", "argv": ["/app/main"], **process, "status": 1, "ended": ended},
        {"type": "start", **event, "version": 1, "started": STARTED, **process, **start},
        {"type": "map", **event, "object": 1, "path": ""},
        {"type": "dlopen", **event, "key": 5, "name": "/app/libplugin.so", "flags": 2, "caller": 1},
        {"type": "dlresult", **event, "key": 6, "attempt": 5, "error": ERROR},
        {"type": "exit", **event, "time": ended, "status": 1},
        {"type": "host", "system_folders": ["/lib"], "folders_searched": 1},
        {"type": "file", "path": "/app/main", "real": "/app/main", "size": 1},
        {
            "type": "file",
            "path": "/app/libplugin.so",
            "real": "/app/libplugin.so",
            "size": 1,
            "needed": ["libhelper.so.1"],
        },
    ]
    records.append({"type": "end", "records": len(records) - 1})
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def report(machine, *arguments):
    run = machine.cudawhy("report", "--format", "json", *arguments)
    assert run.stderr == ""
    return json.loads(run.stdout)


def write_traces(directory, texts):
    """Returns the paths, which sort in the order of the texts."""
    directory.mkdir()
    paths = [directory / f"{number}.jsonl" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    return paths


def without_origin(finding):
    """A joint report adds to each finding which traces have it."""
    return finding | {"ranks": None}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("copies", [1, 6])
def test_each_trace_is_grouped_by_its_own_diagnosis(machine, tmp_path, order, copies):
    """Six copies of each are enough for more than one worker process."""
    texts = [failing_run(0), failing_run(60), *(path.read_text() for path in reports.STORED[:4])]
    paths = write_traces(tmp_path / "in", (texts * copies)[::order])
    alone = {text: report(machine, paths[(texts * copies)[::order].index(text)]) for text in texts}
    assert [alone[text]["verdict"] for text in texts[:2]] == ["fault", "unknown"]

    joint = report(machine, "--group", tmp_path / "in")
    group_of = {trace: group for group in joint["groups"] for trace in group["traces"]}
    examples = [without_origin(finding) for finding in joint["findings"]]
    for path in paths:
        own, group = alone[path.read_text()], group_of[str(path)]
        assert (group["verdict"], group["code"]) == (own["verdict"], own["findings"][0]["code"])
        assert own["findings"][0] in examples

    lines = machine.cudawhy("report", "--format", "json", "--each", tmp_path / "in").stdout
    each = [json.loads(line) | {"trace": None} for line in lines.splitlines()]
    assert each == [alone[path.read_text()] for path in paths]


@pytest.mark.parametrize("slow_rank", [0, 1])
@pytest.mark.parametrize("order", [1, -1])
def test_a_job_gets_the_cause_that_one_rank_has_alone(machine, tmp_path, order, slow_rank):
    texts = [failing_run(60 * (rank == slow_rank), rank=rank, ranks=2) for rank in (0, 1)]
    paths = write_traces(tmp_path / "in", texts[::order])[::order]
    quick = report(machine, paths[1 - slow_rank])

    joint = report(machine, tmp_path / "in")
    causes = [finding for finding in joint["findings"] if finding["severity"] == "cause"]
    assert (joint["verdict"], joint["trace"]) == ("fault", str(paths[1 - slow_rank]))
    assert [without_origin(finding) for finding in causes] == quick["findings"]


@pytest.mark.parametrize("order", [1, -1])
def test_two_different_traces_of_one_process_both_count(machine, tmp_path, order):
    texts = [failing_run(seconds, rank=0, ranks=2) for seconds in (0, 60)]
    write_traces(tmp_path / "in", texts[::order])
    joint = report(machine, tmp_path / "in")
    assert joint["verdict"] == "fault"
    assert sum(len(group["members"]) for group in joint["ranks"]) == 2
