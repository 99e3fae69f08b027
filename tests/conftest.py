import gc
import os
import shutil

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from reassess_flows.orchestration.environment import QUIET
from reassess_flows.runs import pools

# Before anything can import Prefect.
os.environ.update(QUIET)
for name in ("REASSESS_SERVER", "REASSESS_DASK", "REASSESS_PREFECT_DATABASE_URL"):
    os.environ.pop(name, None)

# As in the command: the libraries' many lasting objects need no searching for cycles.
gc.set_threshold(20_000)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test touches the user's record of runs."""
    monkeypatch.setenv("REASSESS_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(autouse=True, scope="session")
def no_processes():
    """Runs here use threads, which see what a test has patched. One in its own process may not."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pools, "_FEW_ASSESSMENTS", 0)
        yield


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet, timeout=120_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"browser", "postgresql"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(_group(item)))


def _group(item):
    """A topic's quick tests share cached runs, so one worker takes them all and makes each once."""
    path = item.path.relative_to(item.config.rootpath / "tests")
    if item.get_closest_marker("slow") or path.parts[0] not in ("pipeline", "reports"):
        return "-".join(path.with_suffix("").parts)
    return "-".join(path.parent.parts[:2])
