"""NVIDIA's own stubs, met without a call of cuInit."""

from harness import calling

FAIL = "sys.exit(1)"


def test_the_runtime_asks_the_stub_for_its_version(bare_machine, install, driver):
    env = install("cudart-12")
    (runtime,) = env.site.glob("nvidia/cuda_runtime/lib/libcudart.so.12")
    code = calling(runtime, "cudaDriverGetVersion", then=FAIL)
    run = bare_machine.trace(env.python, "-c", code, LD_LIBRARY_PATH=driver("stub"))
    assert run.causes == ["driver-stub"]


def test_nvmls_stub_is_named(bare_machine, env, fetched):
    (stub,) = fetched("nvml-stub").glob("targets/*/lib/stubs/libnvidia-ml.so")
    run = bare_machine.trace(env.python, "-c", calling(stub, "nvmlInit_v2", then=FAIL))
    assert run.causes == ["driver-stub"]


def test_a_function_from_after_the_drivers_release(bare_machine, env, driver):
    code = calling("libcuda.so.1", then="library.cuCtxSynchronize_v2")
    older = bare_machine.trace(env.python, "-c", code, LD_LIBRARY_PATH=driver(575))
    newer = bare_machine.trace(env.python, "-c", code, LD_LIBRARY_PATH=driver(595))
    assert (older.causes, newer.verdict) == (["driver-too-old"], "clean")
    assert "580 or newer" in older.cause["fix"]["summary"]
