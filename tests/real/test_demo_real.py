import sys

import pins
from doubles import TESTS


def test_the_demo_uses_a_real_cudnn_where_there_is_one(bare_machine, fetched):
    fetched("cudnn-9.10")
    run = bare_machine.run(
        sys.executable, TESTS / "support/demo.py", CUDAWHY_TEST_CACHE=pins.cache_folder()
    )
    assert run.returncode == 0, run.stderr
    assert "the real cuDNN 9" in run.stdout
    assert "Invalid handle. Cannot load symbol" in run.stderr
    assert run.stdout.endswith("cuDNN works\n")
