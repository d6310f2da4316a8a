"""Which non-zero results are blamed. The library is a test double that returns what it is given."""

import doubles
import pytest


@pytest.fixture
def outcome(machine, exerciser, watched):
    def outcome(function, status, then_fail=None):
        calls = f"{function} {status} " * 3
        run = machine.trace(exerciser, "listed_calls", watched, CALLS=calls, THEN_FAIL=then_fail)
        assert run.failures == {(function, status): 3}
        return run

    return outcome


@pytest.mark.parametrize(
    ("function", "status"),
    [
        ("cudaEventQuery", 600),
        ("cuStreamQuery_ptsz", 600),
        ("cudaDeviceEnablePeerAccess", 704),
        ("cudaDeviceSynchronize", 4),
        ("cuCtxGetDevice", 201),
        ("cuModuleGetFunction", 500),
        ("ncclCommInitAll", 7),
        ("cublasLtMatmulAlgoGetHeuristic", 15),
        *(("cudnnBackendFinalize", status) for status in (3000, 3004, 3010)),
    ],
)
def test_routine_results_are_counted_and_not_blamed(outcome, function, status):
    run = outcome(function, status)
    assert (run.verdict, run.report["findings"], run.report["stacks"]) == ("clean", [], [])


@pytest.mark.parametrize(("kinds", "is_whole"), [(512, True), (513, False)])
def test_a_report_says_when_it_could_not_judge_every_kind_of_failure(
    machine, exerciser, watched, kinds, is_whole
):
    calls = "".join(f"cudnnDestroy {10000 + n} " for n in range(kinds))
    run = machine.trace(exerciser, "listed_calls", watched, CALLS=calls)
    assert (len(run.failures), run.warnings) == (kinds, ["unexplained-status"])
    assert ("only the first and last" not in run.text) == is_whole


@pytest.mark.parametrize("status", range(3005, 3010))
def test_cudnns_installation_faults_are_not_routine(outcome, status):
    assert outcome("cudnnBackendFinalize", status).warnings == ["unexplained-status"]


@pytest.mark.parametrize(
    ("function", "status", "name"),
    [
        ("cudaDeviceSynchronize", 999, "cudaErrorUnknown"),
        ("cudaGetDeviceCount", 801, "cudaErrorNotSupported"),
        ("cuModuleLoadData", 209, "CUDA_ERROR_NO_BINARY_FOR_GPU"),
        ("cuModuleLoadData", 201, "CUDA_ERROR_INVALID_CONTEXT"),
        ("ncclCommInitAll", 1, "ncclUnhandledCudaError"),
        ("__nvJitLinkCreate_12_4", 1, "NVJITLINK_ERROR_UNRECOGNIZED_OPTION"),
        ("cusparseCreate", 1, "CUSPARSE_STATUS_NOT_INITIALIZED"),
        ("cusolverDnCreate", 7, "CUSOLVER_STATUS_INTERNAL_ERROR"),
        ("cufftCreate", 5, "CUFFT_INTERNAL_ERROR"),
        ("curandCreateGenerator", 203, "CURAND_STATUS_INITIALIZATION_FAILED"),
    ],
)
def test_other_failures_are_named_and_leave_doubt(outcome, function, status, name):
    run = outcome(function, status)
    assert run.verdict == "unknown"
    assert f"{function} returned {name} ({status})" in run.text


@pytest.mark.parametrize(("function", "status"), [("cudaMalloc", 2), ("nvmlInit_v2", 9)])
def test_what_programs_survive_counts_only_if_they_fail(outcome, function, status):
    assert outcome(function, status).verdict == "clean"
    assert outcome(function, status, then_fail=1).warnings == ["unexplained-status"]


def test_a_worker_that_its_pool_ends_did_not_fail(machine, env, watched):
    worker = f"import ctypes, os; ctypes.CDLL('{watched}').cudaMalloc(2); os.kill(os.getpid(), 15)"
    run = machine.trace("sh", "-c", '"$@"; true', "sh", env.python, "-c", worker)
    assert (run.failures, run.verdict) == ({("cudaMalloc", 2): 1}, "clean")


def test_the_runtimes_own_driver_calls_are_not_the_programs_failures(machine, exerciser, tmp_path):
    driver = doubles.library(tmp_path / "libcuda.so.1", "doubles/statuses.c")
    for name, verdict in ("libcudart.so.12", "clean"), ("libown.so", "unknown"):
        caller = doubles.library(
            tmp_path / name, "doubles/runtime.c", needs=[driver], runpath="$ORIGIN"
        )
        run = machine.trace(exerciser, "listed_calls", caller, CALLS="cudaSetDevice 0")
        assert (run.failures, run.verdict) == ({("cuModuleLoadData", 209): 1}, verdict)
