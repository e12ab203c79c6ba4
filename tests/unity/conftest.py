import shutil
from contextlib import ExitStack

import pytest

from tests.client.toy_server import ToyServer
from tests.support import require
from tests.unity import toolchain
from tests.unity.driver import App, Runner


@pytest.fixture(scope="session")
def sdk():
    require(toolchain.dotnet(), "the .NET SDK, on PATH or in DOTNET_ROOT")


@pytest.fixture(scope="session")
def assembly(sdk, tmp_path_factory):
    return toolchain.build_runner(tmp_path_factory.mktemp("runner"))


@pytest.fixture(scope="session")
def mono(assembly):
    require(shutil.which("mono"), "Mono")
    with Runner(assembly, "mono") as runner:
        yield runner


@pytest.fixture(scope="session")
def dotnet(assembly):
    with Runner(assembly, "dotnet") as runner:
        yield runner


@pytest.fixture(params=["mono", "dotnet"])
def core(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def server():
    """It has no readings, so a test says all that is shown."""
    with ToyServer(readings=False) as running:
        yield running


@pytest.fixture
def start(tmp_path):
    """Call it with a runner and an address, for an app that is stopped after the test."""
    with ExitStack() as cleanup:

        def start(runner, url, **options):
            folder = tmp_path / str(runner.process.pid)
            return cleanup.enter_context(App(runner, url, folder, **options))

        yield start


@pytest.fixture(scope="session")
def shader_tools():
    require(shutil.which("glslangValidator") and shutil.which("spirv-cross"), "glslang and spirv-cross")


@pytest.fixture(scope="session")
def opengl(shader_tools):
    try:
        from tests.unity.gpu import Gpu

        return Gpu()
    except Exception as error:  # moderngl has no narrower type
        require(False, f"moderngl and EGL ({error})")


@pytest.fixture
def drawn(mono, opengl, tmp_path):
    """Call it with an address, for an app on Mono that draws. It must free all that it made."""
    before = set(opengl.things)
    with ExitStack() as cleanup:
        yield lambda url, **options: cleanup.enter_context(App(mono, url, tmp_path, gpu=opengl, **options))
    assert set(opengl.things) == before
