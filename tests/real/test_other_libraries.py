"""NVIDIA's own NCCL, nvJitLink, math libraries, NVML stub and runtime, and stacks through them."""

import pytest
from harness import calling
from marks import under_each_driver_fault

# For each library: its version call, what the pinned release gives, and a call that needs the GPU.
LIBRARIES = {
    "cu13/lib/libcufft.so.12": ("cufftGetVersion", 12000, "cufftPlan1d(place, 64, 0x29, 1)"),
    "cu13/lib/libcusolver.so.12": ("cusolverGetVersion", 12004, "cusolverDnCreate(place)"),
    "cu13/lib/libcusparse.so.12": (None, None, "cusparseCreate(place)"),
    "cu13/lib/libcurand.so.10": ("curandGetVersion", 10400, "curandCreateGenerator(place, 100)"),
    "cu13/lib/libcudart.so.13": ("cudaRuntimeGetVersion", 13000, "cudaMalloc(place, 1)"),
    "nccl/lib/libnccl.so.2": ("ncclGetVersion", 22809, "ncclCommInitAll(place, 1, None)"),
}
PLACE = "place = ctypes.create_string_buffer(256)\n"


@pytest.fixture
def toolkit(install):
    return install("torch", "cuda-13")


def values_in(run):
    return {call["function"]: call.get("value") for call in run.report["calls"]}


@pytest.mark.parametrize("name", [name for name, (call, _, _) in LIBRARIES.items() if call])
def test_asking_for_a_version_needs_no_gpu(bare_machine, toolkit, name):
    function, version, _ = LIBRARIES[name]
    run = bare_machine.trace(
        toolkit.python, "-c", calling(toolkit.site / "nvidia" / name, function)
    )
    assert (values_in(run)[function], run.verdict) == (version, "clean")


@pytest.mark.parametrize("name", LIBRARIES)
@under_each_driver_fault
def test_driver_faults(sandboxed_machine, toolkit, driver, name, libcuda, code):
    call = LIBRARIES[name][2]
    script = calling(toolkit.site / "nvidia" / name, then=f"{PLACE}sys.exit(library.{call})")
    run = sandboxed_machine.trace(toolkit.python, "-c", script, LD_LIBRARY_PATH=driver(libcuda))
    assert run.status
    assert (call.partition("(")[0], run.status) in run.failures
    assert (run.causes, run.warnings) == ([code], [])


def test_nvjitlink(bare_machine, toolkit):
    code = (
        f"{PLACE}library.nvJitLinkVersion(place, ctypes.byref(place, 8))\n"
        "print(library['__nvJitLinkCreate_13_0'](place, 1, (ctypes.c_char_p * 1)(b'-nonesuch')))"
    )
    script = calling(toolkit.site / "nvidia/cu13/lib/libnvJitLink.so.13", then=code)
    run = bare_machine.trace(toolkit.python, "-c", script)
    assert values_in(run)["nvJitLinkVersion"] == 13000
    assert "returned NVJITLINK_ERROR_UNRECOGNIZED_OPTION (1)" in run.text


def test_nvmls_stub(bare_machine, env, fetched):
    (stub,) = fetched("nvml-stub").glob("targets/*/lib/stubs/libnvidia-ml.so")
    run = bare_machine.trace(env.python, "-c", calling(stub, "nvmlInit_v2", then="sys.exit(1)"))
    assert "nvmlInit_v2 returned NVML_ERROR_DRIVER_NOT_LOADED (9)" in run.text


def test_the_stack_from_cudnns_abort_to_pythons_start(bare_machine, install):
    env = install("ctranslate2")
    (front,) = env.site.glob("ctranslate2.libs/libcudnn-*")
    run = bare_machine.trace(env.python, "-c", calling(front, "cudnnCreateTensorDescriptor"))
    (frames,) = [stack["frames"] for stack in run.report["stacks"] if stack["at"] == "abort"]
    assert frames[0]["path"] == str(front)
    assert {"ffi_call", "Py_RunMain", "__libc_start_main"} <= {f["function"] for f in frames}


def test_the_stack_through_pytorch(sandboxed_machine, install, driver):
    env = install("torch", "numpy", "cuda-13", "cudnn-9.19-cu13")
    command = [env.python, "-W", "ignore", "-c", "import torch; torch.cuda.is_available()"]
    run = sandboxed_machine.trace(*command, LD_LIBRARY_PATH=driver(595))
    (frames,) = [s["frames"] for s in run.report["stacks"] if "cudaGetDeviceCount" in s["at"]]
    assert {"c10::cuda::device_count()", "Py_RunMain"} <= {f["function"] for f in frames}
