"""Fixtures for every end-to-end test. DWELL_BUILD names the build directory to test."""

import os
import signal

import pytest

pytest.register_assert_rewrite("harness", "machine", "patched", "scenarios")

import browser as browsers  # noqa: E402
import harness  # noqa: E402
from page import Page  # noqa: E402

# Plans that the tests keep stay out of the user's folder.
os.environ["XDG_CACHE_HOME"] = str(harness.BUILD / "cache")


def pytest_addoption(parser):
    parser.addoption("--full-matrix", action="store_true",
                     help="run each scenario with every compiler, set of flags and launcher, "
                          "and the cases that are marked full_matrix")


def pytest_configure():
    """A background job ignores these signals, and so would the programs that tests send them to."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_generate_tests(metafunc):
    marker = metafunc.definition.get_closest_marker("scenarios")
    if marker:
        full = metafunc.config.getoption("full_matrix")
        pairs = [(scenario, variant)
                 for scenario in marker.args for variant in scenario.variants(full)]
        metafunc.parametrize(("scenario", "variant"), pairs, ids=str)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("full_matrix"):
        items[:] = [item for item in items if not item.get_closest_marker("full_matrix")]


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    window = browsers.start(tmp_path_factory.mktemp("browser"))
    yield window
    window.close()


@pytest.fixture
def page(browser):
    """The page of `dwell view`, which must log no error."""
    yield Page(browser)
    assert browser.errors() == []


@pytest.fixture(params=[False, True], ids=["record", "preload"])
def preload(request):
    """Runs a test once with each way to start a recording."""
    return request.param


@pytest.fixture(scope="session")
def build():
    """build("a.c", compiler="clang", flags=["-O0"]) gives a program. See harness.build."""
    return harness.build


@pytest.fixture
def dwell(tmp_path):
    """Runs and records in tmp_path. See harness.Dwell."""
    return harness.Dwell(tmp_path)


@pytest.fixture(scope="module")
def module_dwell(tmp_path_factory):
    """The same, for a trace that the tests of one file share."""
    return harness.Dwell(tmp_path_factory.mktemp("shared"))


@pytest.fixture(scope="session")
def duktape():
    """duktape() gives the JavaScript interpreter, which takes a scale as its argument.

    Each new set of flags costs a long compilation, so prefer the default.
    """
    def build_duktape(compiler="gcc", flags=("-O0",)):
        return harness.build(harness.WORKLOADS / "duktape_main.c", harness.DUKTAPE / "duktape.c",
                             compiler=compiler, flags=[*flags, f"-I{harness.DUKTAPE}"],
                             link=["-lm"], name="duktape")
    return build_duktape


@pytest.fixture(scope="session")
def json_program():
    """json_program() gives a C++ program that uses nlohmann/json. It is used like duktape()."""
    def build_json(compiler="gcc", flags=("-O0",)):
        return harness.build(harness.WORKLOADS / "json_main.cc", compiler=compiler, flags=flags,
                             name="json")
    return build_json
