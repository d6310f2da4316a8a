import sys

import demo_states
import pytest
from doubles import TESTS


@pytest.mark.parametrize("state", demo_states.STATES, ids=str)
def test_make_demo_shows_the_failure_the_report_and_the_cure(state):
    try:
        run = demo_states.run_demo(state)
    except demo_states.CannotStageError as reason:
        pytest.skip(str(reason))
    assert demo_states.what_is_wrong(run) is None, run.stdout
    cannot_hide = state.cuda == "installed" and state.bubblewrap != "working"
    assert ("CUDA cannot be hidden" in run.stdout) == cannot_hide, run.stdout


def test_the_demo_needs_only_the_standard_library_and_no_cudnn(bare_machine):
    run = bare_machine.run(sys.executable, "-S", TESTS / "support/demo.py")
    assert run.returncode == 0, run.stderr
    assert "uses a tiny mock" in run.stdout
    assert "cause[library-unreachable]" in run.stderr
    assert run.stdout.endswith("cuDNN works\n")
