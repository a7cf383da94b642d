import contextlib
import os
import shutil
import signal
import subprocess
import tempfile

import pytest

import tenfoot
from helpers import TENFOOT, Daemon
from peers.llm import scripted
from peers.processes import running


def pytest_configure(config):
    scratch = tempfile.mkdtemp(prefix="tenfoot-tests-")
    config.add_cleanup(lambda: shutil.rmtree(scratch))
    config.option.tenfoot_results = scratch
    # Or the workers of this run would take turns on the user's own devices.
    os.environ["XDG_RUNTIME_DIR"] = scratch
    os.environ.pop("TENFOOT_URL", None)
    # A shell's background jobs ignore Ctrl-C, and the processes that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _apart_from_the_users_rig(monkeypatch, tmp_path):
    """No test may find a daemon, a configuration, a model or a display that it did not make."""
    for name in list(os.environ):
        if name.startswith(("TENFOOT_", "STBT_", "ANTHROPIC_", "OPENAI_")) or name == "DISPLAY":
            monkeypatch.delenv(name)
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    # Paths of sockets must be short.
    with tempfile.TemporaryDirectory() as runtime:
        monkeypatch.setenv("XDG_RUNTIME_DIR", runtime)
        for name in ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"]:
            monkeypatch.setenv(name, f"{runtime}/{name}")
        monkeypatch.setattr(tenfoot, "TEST_PACK_ROOT", None)
        tenfoot._config.select({})
        yield
        tenfoot._current.close_all()


@pytest.fixture
def serve(tmp_path):
    """Starts `tenfoot serve` on a tenfoot.yaml with these contents."""
    with contextlib.ExitStack() as stack:

        def start(config="devices: {box: {video: 'demo:clock=20:15'}}", listen="127.0.0.1:0", **options):
            (tmp_path / "tenfoot.yaml").write_text(config)
            command = [TENFOOT, "serve", "--listen", listen]
            process = stack.enter_context(running(command, stdout=subprocess.PIPE, text=True, **options))
            return Daemon(process, process.stdout.readline().split()[-1])

        yield start


@pytest.fixture
def model(monkeypatch):
    """Starts a model's server that follows a script, and points the environment at it."""
    with contextlib.ExitStack() as stack:

        def start(script, api="anthropic"):
            server = stack.enter_context(scripted(script, api))
            for name, value in server.environment.items():
                monkeypatch.setenv(name, value)
            return server

        yield start


@pytest.fixture
def demo():
    with tenfoot.Device("demo:clock=20:15") as device, device.as_default():
        yield device


@pytest.fixture(params=["in process", "through the daemon"])
def box(request, serve):
    """The demo box by both routes, which must behave alike."""
    if request.param == "in process":
        yield request.getfixturevalue("demo")
    else:
        serve()
        with tenfoot.Device("box") as device, device.as_default():
            yield device
