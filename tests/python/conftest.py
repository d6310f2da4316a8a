import doubles
import installers
import pytest


@pytest.fixture(scope="session", autouse=True)
def _own_uv_cache(tmp_path_factory):
    """With a persistent cache, uv would reuse an earlier wheel that has the same name."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UV_CACHE_DIR", str(tmp_path_factory.mktemp("uv-cache")))
        yield


@pytest.fixture(scope="session")
def wheel():
    wheels = list(installers.ROOT.glob("build/dist/*.whl"))
    if len(wheels) != 1:
        pytest.fail("these tests need the one wheel that `make dist` builds")
    return wheels[0]


@pytest.fixture(scope="session")
def package(wheel, tmp_path_factory):
    """A directory for PYTHONPATH, with the wheel installed."""
    directory = tmp_path_factory.mktemp("package")
    installers.run(*installers.PIP, "install", "--no-index", "--target", directory, wheel)
    return directory


@pytest.fixture
def unreachable_cudnn(env):
    """Stages library-unreachable: gives a bundled cuDNN that cannot find the wheel's parts."""

    def stage(**options):
        parts, bundle = env.site / "nvidia/cudnn/lib", env.site / "speech.libs"
        doubles.cudnn(parts)
        doubles.record_wheel(env.site, "nvidia-cudnn-cu12", "9.10.2.21", parts)
        front = doubles.cudnn_front(bundle / "libcudnn-74a4c495.so.9.1.0", **options)
        doubles.record_wheel(env.site, "speech", "4.6.0", bundle)
        return front

    return stage
