import gc
import logging
import os
import signal
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# As the command does, and before NumPy loads: idle BLAS threads would spin on the other workers' cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# The tests start hundreds of processes, and each would otherwise compile the product afresh.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

pytest_plugins = [f"tests.support.{path.stem}" for path in sorted(Path(__file__).parent.glob("support/[a-z]*.py"))]
pytest.register_assert_rewrite(*pytest_plugins)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, deadline=5000, max_examples=3000)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

SLOWEST = (
    "monitor/ui/test_window.py",
    "monitor/ingest/test_hub.py",
    "monitor/render/",
    "promise/",
    "test_",
    "monitor/web/",
    "monitor/ingest/",
    "deploy/",
    "monitor/ui/",
    "monitor/cli/",
    "nights/",
    "monitor/alarms/",
    "feeds/transports/",
)
"""These go first, so that no worker is left with a long file at the end."""


def place_in_the_run(item):
    path = item.nodeid.removeprefix("tests/")
    return next((place for place, start in enumerate(SLOWEST) if path.startswith(start)), len(SLOWEST))


def pytest_addoption(parser):
    parser.addoption("--shared", action="store_true", help="also run the tests on the real files in ../shared")


def pytest_collection_modifyitems(config, items):
    if hasattr(config, "workerinput"):
        items.sort(key=place_in_the_run)
    if not config.getoption("--shared"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("shared")])
        items[:] = [item for item in items if not item.get_closest_marker("shared")]


def pytest_make_parametrize_id(val, argname):
    """Workers must agree on the tests' names, and a compressed file holds the time at which it was made."""
    return argname if isinstance(val, bytes) and not val.isascii() else None


def pytest_collection_finish():
    """Spare each later garbage collection a walk through all the libraries and tests."""
    gc.freeze()


@pytest.fixture(scope="session")
def shared():
    """The folder of real files, for tests marked `shared`."""
    return Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def homes(tmp_path_factory, request):
    """The folder of the tests' homes. Compiled shaders and the list of fonts are kept outside it for the whole run."""
    own = tmp_path_factory.getbasetemp()
    whole_run = own.parent if hasattr(request.config, "workerinput") else own
    os.environ |= {"MESA_SHADER_CACHE_DIR": str(whole_run / "mesa"), "MPLCONFIGDIR": str(own / "matplotlib")}
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def private_home(homes, monkeypatch):
    """Keep the default store and caches, the user's screen and any proxy out of the tests."""
    home = Path(tempfile.mkdtemp(dir=homes))
    for kind in ("DATA", "STATE", "CONFIG", "CACHE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    for name in list(os.environ):
        if name in ("DISPLAY", "WAYLAND_DISPLAY") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def no_stale_log_stream():
    """A command that has run in this process leaves a handler on a captured stream, which is closed after its test."""
    yield
    logging.root.handlers[:] = [one for one in logging.root.handlers if type(one) is not logging.StreamHandler]
