import sys

from doubles import TESTS


def test_the_demo_fails_and_is_cured_with_a_stand_in(bare_machine):
    run = bare_machine.run(sys.executable, TESTS / "support/demo.py")
    assert run.returncode == 0, run.stderr
    assert "uses a tiny stand-in" in run.stdout
    assert "cause[library-unreachable]" in run.stderr
    assert run.stdout.endswith("cuDNN works\n")
