"""`cudawhy share`. Every other scenario also checks that sharing keeps the diagnosis."""

import json
import os
import re
import socket
import stat

import doubles
import pytest
import reports
from harness import Environment, calling

TRACE = reports.stored("library-unreachable")
# Assembled from pieces, so that no secret scanner flags this file.
TOKENS = [
    "hf" + "_QwErTyUiOpAsDfGhJkLzXcVbNmQwErTyUi",
    "ghp" + "_aaaabbbbccccddddeeeeffffgggghhhhiiii",
    "sk" + "-proj-aaaa_bbbb-ccccddddeeeeffff",
    "AKIA" + "ABCDEFGHIJKLMNOP",
    "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiJ4In0.c2lnbmF0dXJl",
    "0123456789abcdef0123456789abcdef01234567",
    "x9Kq2LmZ7pRt4VwY8nBc",
    "8932f937-d72c-4106-c12f-20bd9faed9f6",
    "first.last@example.org",
]


def share(machine, text, *options, **variables):
    (machine.folder / "in.jsonl").write_text(text)
    run = machine.cudawhy("share", "in.jsonl", "-o", "out.jsonl", *options, **variables)
    assert (run.returncode, run.stderr) == (0, "")
    print(run.stdout)
    return run.stdout, (machine.folder / "out.jsonl").read_text()


def diagnosis_of(machine, text):
    run = machine.cudawhy("report", "--format", "json", "-", stdin=text)
    return reports.diagnosis(json.loads(run.stdout))


def test_nothing_planted_in_a_real_run_is_left(bare_machine, tmp_path):
    home = tmp_path / "secretlab/jdoe"
    env = Environment(home / f"{TOKENS[0]}/venv")
    doubles.cudnn(env.site / "nvidia/cudnn/lib")
    front = doubles.cudnn_front(env.site / "speech.libs/libcudnn-74a4c495.so.9.1.0")
    source = tmp_path / "caller.c"
    source.write_text(
        f"void {TOKENS[1]}(void (*f)(void *)) {{ volatile char on_the_stack[] = "
        '"stackword"; void *handle; f(&handle); (void)on_the_stack[0]; }\n'
    )
    assert bare_machine.run("cc", "-shared", "-fPIC", source, "-o", "caller.so").returncode == 0
    script = home / "JDoe-correcthorse/job.py"
    script.parent.mkdir()
    script.write_text(
        "import ctypes, subprocess\nsubprocess.run(['true', 'childword'])\n"
        f"create = ctypes.CDLL({str(front)!r}).cudnnCreateTensorDescriptor\n"
        f"ctypes.CDLL('./caller.so').{TOKENS[1]}(create)\n"
    )
    run = bare_machine.trace(
        *(env.python, script, "--password", "correcthorse", "plainword"),
        HOME=home,
        USER="jdoe",
        HF_TOKEN="environmentword",
        PYTHONPATH=f"/scratch/jdoe/{TOKENS[3]}:https://bob:urlword@example.org/x",
    )
    planted = [*TOKENS[:2], TOKENS[3], "jdoe", "secretlab", "correcthorse", "plainword"]
    planted += ["childword", "urlword", f'"{socket.gethostname()}"']
    assert run.causes == ["library-unreachable"]
    assert [word for word in planted if word not in run.trace.read_text()] == []

    said, copy = share(bare_machine, run.trace.read_text())
    planted += ["stackword", "environmentword"]
    assert [word for word in planted if word.lower() in (said + copy).lower()] == []
    assert re.search(r"replaced     \d user names?, with user1", said)
    assert "1 home directory" in said
    assert "1 host name, with host1" in said
    assert re.search(r"removed      \d+ program arguments, [5-9] strings resembling a token", said)
    assert "diagnosis    the same: library-unreachable" in said
    assert stat.S_IMODE((tmp_path / "out.jsonl").stat().st_mode) == 0o600
    text = bare_machine.cudawhy("report", "out.jsonl").stdout
    assert re.search(r"export LD_LIBRARY_PATH=/home1/user1/token\d/venv/lib/", text)
    assert "  redacted     names such as user1 are placeholders" in text


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_in_a_path_is_replaced_consistently(machine, token):
    text = TRACE.read_text().replace("/venv/", f"/{token}/")
    _, copy = share(machine, text)
    assert token[4:] not in copy
    assert copy.count("/token1/") == text.count(token)
    assert diagnosis_of(machine, copy) == diagnosis_of(machine, text)


@pytest.mark.parametrize(
    "home",
    [
        "/home/{}",
        "/mnt/c/Users/{}",
        "/gpfs/home/{}",
        "/home/users/{}",
        "/home/{}@corp.example.com",
    ],
)
@pytest.mark.parametrize("user", ["zq", "Ann Marie", "j.doe2"])
def test_a_user_is_known_by_a_home_in_a_path(machine, home, user):
    text = TRACE.read_text().replace("/home/me", home.format(user))
    _, copy = share(machine, text)
    assert [part for part in [*user.split(), "corp"] if part in copy] == []
    assert diagnosis_of(machine, copy) == diagnosis_of(machine, text)


def test_whoever_shares_an_older_trace_is_hidden_too(machine):
    _, copy = share(machine, TRACE.read_text().replace("/home/me", "/lab/alice_x"), USER="alice")
    assert "alice" not in copy
    assert "/lab/user1_x/venv" in copy


def test_two_people_and_two_hosts_stay_two(machine):
    text = TRACE.read_text().replace("/usr/lib/python3.11", "/home/user1/python")
    text = text.replace('"host":"example"', '"host":"node1.cluster.example.org"')
    text = text.replace("/venv/", "/node1-node12/")
    _, copy = share(machine, text)
    assert {*re.findall(r"/home/(\w+)", copy)} == {"user1", "user2"}
    assert "/host1-node12/" in copy
    assert "cluster" not in copy


@pytest.mark.parametrize("user", ["nvidia", "so", "cudnn", "libcudnn"])
def test_a_name_that_the_diagnosis_needs_stays_only_where_it_is_needed(machine, user):
    text = TRACE.read_text().replace("/home/me/", f"/home/{user}/")
    said, copy = share(machine, text)
    assert f"/home/{user}" not in copy
    assert (f"kept         the word '{user}'" in said) == (user != "so")
    assert diagnosis_of(machine, copy) == diagnosis_of(machine, text)


def test_a_word_can_be_hidden_and_the_cost_is_told(machine):
    said, copy = share(machine, TRACE.read_text(), "--hide", "CTranslate")
    assert ("ctranslate" in copy.lower(), "diagnosis    the same" in said) == (False, True)
    said, copy = share(machine, TRACE.read_text(), "--hide", "cudnn")
    assert "cudnn" not in copy
    assert "depends on something that was removed. It was library-unreachable" in said


def test_what_this_release_cannot_vet_is_dropped(machine):
    text = TRACE.read_text().replace(
        '{"type":"host"', '{"type":"later","x":"first"}\n{"y":"second","type":"host"'
    )
    text = text.replace('"type":"start"', '"type":"start","env":["KEY=third"]')
    _, copy = share(machine, text)
    assert [word for word in ("first", "second", "third") if word in copy] == []


def test_a_title_that_holds_the_command_line_is_cut(machine):
    run = machine.trace("bash", "-c", 'exec -a "worker --key titleword" true')
    assert "titleword" not in share(machine, run.trace.read_text())[1]


@pytest.mark.parametrize("trace", reports.STORED, ids=lambda path: path.name)
def test_real_names_are_not_taken_for_tokens_and_sharing_twice_changes_nothing(machine, trace):
    said, copy = share(machine, trace.read_text())
    assert "0 strings resembling a token" in said
    assert share(machine, copy)[1] == copy


def test_the_names_are_shown_only_on_request(machine):
    assert "for me" not in share(machine, TRACE.read_text())[0]
    assert "user1 for me" in share(machine, TRACE.read_text(), "-v")[0]


def test_with_no_trace_it_takes_the_latest(machine, env):
    machine.cudawhy(env.python, "-c", calling("libnvrtc.so.7"))
    assert machine.cudawhy("share", "-o", "out").returncode == 0
    assert "libnvrtc.so.7" in machine.cudawhy("log", "out").stdout


def test_a_cut_trace_stays_cut(machine):
    _, copy = share(machine, TRACE.read_text()[:-300])
    assert diagnosis_of(machine, copy) == diagnosis_of(machine, TRACE.read_text()[:-300])
    assert "the trace is truncated" in machine.cudawhy("report", "-", stdin=copy).stdout


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("in", "takes one trace and -o OUT"),
        ("in -o ./in", "is the input trace"),
        ("in -o none/out", "cannot write none/out: No such file"),
        ("none -o out", "cannot read none"),
        ("in -o out --hide=", "--hide needs a word"),
    ],
)
def test_bad_usage_loses_nothing(machine, arguments, reason):
    (machine.folder / "in").write_text(TRACE.read_text())
    run = machine.cudawhy("share", *arguments.split())
    assert (run.returncode, run.stdout) == (2, "")
    assert reason in run.stderr
    assert (machine.folder / "in").read_text() == TRACE.read_text()
    assert not (machine.folder / "out").exists()


@pytest.mark.parametrize(
    "said",
    [
        "password='hunter 77'",
        'secret="hunter77"',
        "{'password': 'hunter77', \"api_key\":\"hunter77\"}",
        "password = hunter77",
        "--password hunter77",
        "postgres://bob:hunter/77@db",
        "password=hunter:77",
        "Authorization: Bearer hunter77",
    ],
)
def test_a_password_in_an_error(machine, said):
    text = TRACE.read_text().replace("No such file", json.dumps(f"{said} No such file")[1:-1])
    _, copy = share(machine, text)
    assert ("hunter" in copy, "77 No" in copy, "No such file" in copy) == (False, False, True)


def test_a_known_secret_goes_whole(machine):
    secret = f"{TOKENS[6]}-plain_words_after_it"
    _, copy = share(machine, TRACE.read_text().replace("venv", secret), MY_API_KEY=secret)
    assert "/home/user1/secret1/lib" in copy


@pytest.mark.parametrize(
    ("variables", "name"),
    [
        ({"USER": "john.smith@corp.example.com"}, "john.smith"),
        ({"USER": "CORP\\jsmith"}, "jsmith"),
        ({"USER": "12345678"}, "12345678"),
        *[({"USER": "root", "SUDO_USER": "jsmith"}, "jsmith")] * (os.geteuid() == 0),
    ],
)
def test_other_forms_of_an_account(machine, variables, name):
    run = machine.trace("true", CUDA_HOME=f"/scratch/{name}/cuda", **variables)
    assert "CUDA_HOME=/scratch/user1/cuda" in share(machine, run.trace.read_text())[1]


def test_a_packages_name_is_not_taken_for_a_password_or_a_user(machine):
    said, copy = share(machine, TRACE.read_text(), USER="ctranslate2", JUPYTER_PASSWORD="nvidia")
    assert ('"nvidia-cudnn-cu12"' in copy, '"ctranslate2"' in copy) == (True, True)
    assert "0 strings resembling a token" in said


@pytest.mark.parametrize(
    "name",
    ["cuMemsetD2D32Async", "__nvJitLinkAddData_12_8", "sk-learn-experiments", "hf_transfer-0.1.9"],
)
def test_an_irregular_name_is_not_taken_for_a_token(machine, name):
    assert f"/{name}/" in share(machine, TRACE.read_text().replace("venv", name))[1]


def test_a_word_that_is_not_there_is_named(machine):
    said, _ = share(machine, TRACE.read_text(), "--hide", "venv,ctranslate")
    assert "not found    'venv,ctranslate'" in said
    assert "asked to hide" not in said
