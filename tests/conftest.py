import os
import signal
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from tests.support.processes import isolated_env, running_server

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would every program that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory):
    """Fixtures of any scope see no key of the user's, and no address but loopback."""
    isolated = isolated_env(tmp_path_factory.mktemp("session-home"))
    os.environ.clear()
    os.environ.update(isolated)


@pytest.fixture(scope="module", autouse=True)
def _isolated_module(_isolated_session):
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture(autouse=True)
def home(_isolated_module, tmp_path_factory):
    """A new GOVLAB_HOME for each test, and its changes to the environment undone."""
    folder = tmp_path_factory.mktemp("home")
    with mock.patch.dict(os.environ, GOVLAB_HOME=str(folder)):
        yield folder


@pytest.fixture(scope="session")
def lab_server(_isolated_session, tmp_path_factory):
    """One real server on demo data, with no rate limit, for tests that do not disturb it."""
    with running_server(tmp_path_factory.mktemp("server-home"), GOVLAB_RATE_LIMIT="0") as server:
        yield server


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI everything must be there, so a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("REQUIRE_ALL_TESTS"):
        report.outcome = "failed"
        report.longrepr = f"skipped, with REQUIRE_ALL_TESTS set: {report.longrepr}"
    return report
