"""A failure counts by what followed it, in its own process and in the rest of the job."""

import pytest

CHILD = "subprocess.run([*{command!r}], env=os.environ | {variables!r})"


def in_child(jobs, code, **variables):
    command = [str(word) for word in jobs.script(code, "child.py")]
    return CHILD.format(command=command, variables=variables)


def notes_of(run):
    return [finding["code"] for finding in run.findings("note")]


@pytest.mark.parametrize(("parent", "verdict"), [("compute()", "clean"), ("has_gpu()", "fault")])
def test_a_cpu_worker_is_no_cause_if_the_job_used_the_gpu(with_gpu, parent, verdict):
    run = with_gpu.trace(f"{parent}\n{in_child(with_gpu, 'has_gpu()', CUDA_VISIBLE_DEVICES='')}")
    assert (run.verdict, run.causes + notes_of(run)) == (verdict, ["device-hidden"])


def test_a_worker_that_dies_without_a_gpu_is_a_cause(with_gpu):
    child = in_child(with_gpu, "compute()", CUDA_VISIBLE_DEVICES="")
    assert with_gpu.trace(f"compute()\n{child}.check_returncode()").causes == ["device-hidden"]


@pytest.mark.parametrize(("order", "verdict"), [(1, "clean"), (-1, "fault")])
def test_a_child_that_looks_before_the_gpu_work_is_a_probe(with_gpu, order, verdict):
    probe = in_child(with_gpu, "sys.exit(not has_gpu())", CUDA_VISIBLE_DEVICES="")
    run = with_gpu.trace("\n".join([probe, "compute()"][::order]))
    assert (run.verdict, run.causes + notes_of(run)) == (verdict, ["device-hidden"])


OPTIONAL = "try: ctypes.CDLL('libcublas.so.12')\nexcept OSError: pass"


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        ([OPTIONAL, "compute()"], "clean"),
        (["compute()", OPTIONAL, "compute()"], "clean"),
        (["compute()", OPTIONAL], "fault"),
    ],
)
def test_a_load_was_optional_if_gpu_work_followed(with_gpu, steps, verdict):
    run = with_gpu.trace("\n".join(steps))
    assert (run.verdict, run.causes + notes_of(run)) == (verdict, ["library-missing"])


@pytest.mark.parametrize(
    ("statuses", "status", "warnings"),
    [
        ([3007, 0], 0, []),
        ([3000, 0, 3000], 0, []),
        ([3000, 0, 3000], 1, ["unexplained-status"]),
        ([3000, 0], 1, []),
        ([4000, 0], 0, []),
        ([4000, 0, 4000], 0, ["unexplained-status"]),
    ],
)
def test_a_status_counts_by_what_followed(with_gpu, statuses, status, warnings):
    calls = f"for s in {statuses}: call('libcudnn.so.9', 'cudnnBackendFinalize', s)"
    assert with_gpu.trace(f"has_gpu()\n{calls}\nsys.exit({status})").warnings == warnings


def test_a_status_in_the_final_error_was_never_overcome(with_gpu):
    calls = "for s in 3000, 0: call('libcudnn.so.9', 'cudnnBackendFinalize', s)"
    error = "raise RuntimeError('cuDNN error: CUDNN_STATUS_NOT_SUPPORTED')"
    assert with_gpu.trace(f"has_gpu()\n{calls}\n{error}").warnings == ["unexplained-status"]


def test_a_skipped_kernel_is_not_overcome_by_another_launch(with_gpu):
    launches = "for s in 98, 0: call('libcudnn.so.9', 'cudaLaunchKernel', *[0] * 7, s)"
    run = with_gpu.trace(f"has_gpu()\n{launches}")
    assert run.verdict == "unknown"


def test_a_gpu_that_is_hidden_by_mistake_is_a_cause_in_any_worker(with_gpu):
    child = in_child(with_gpu, "has_gpu()", CUDA_VISIBLE_DEVICES="1")
    assert with_gpu.trace(f"{child}\ncompute()").causes == ["device-hidden"]


def test_an_optional_load_does_not_hide_a_later_cause(with_gpu):
    failure = "sys.exit(call('libcudnn.so.9', 'cudaMalloc', 2))"
    run = with_gpu.trace(f"{OPTIONAL}\ncompute()\n{failure}")
    assert (run.causes, notes_of(run)) == (["out-of-memory"], ["library-missing"])


def test_a_miss_in_a_launcher_is_no_cause_if_its_worker_used_the_gpu(with_gpu):
    run = with_gpu.trace(f"{OPTIONAL}\n{in_child(with_gpu, 'compute()')}")
    assert (run.verdict, notes_of(run)) == ("clean", ["library-missing"])
