import re
import subprocess

import driver_functions


def test_the_committed_table_matches_nvidias_header(fetched):
    fetched(driver_functions.NEEDED_SET)
    assert driver_functions.TABLE_FILE.read_text() == driver_functions.table()


def test_a_driver_for_cuda_12_9_exports_the_functions_up_to_that_release_and_no_later_ones(fetched):
    nm = ["nm", "-D", "--defined-only", fetched("driver-575") / "cuda-compat/libcuda.so.1"]
    listing = subprocess.run(nm, capture_output=True, text=True, check=True, timeout=60).stdout
    rows = re.findall(r"\((\w+), (\d+)\)", driver_functions.TABLE_FILE.read_text())
    exported = {name for name, _ in rows} & set(listing.split())
    listed = {name for name, release in rows if int(release) <= 12090}
    # The header dates this one earlier than the drivers do.
    assert exported == listed - {"cuGreenCtxGetId"}
