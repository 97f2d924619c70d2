"""Go, Rust, JavaScript and Java run unharmed. Run by `./dev release-check languages`."""

import pytest

import harness
from patched import each_budget, record

SOURCES = harness.PROGRAMS / "patching"
SCRIPT = """
    const descend = depth => depth ? [descend(depth - 1)] : JSON.parse("{");
    let caught = 0;
    for (let i = 0; i < 20000; i++)
        try { descend(10) } catch (error) { caught += /descend/.test(error.stack) }
    gc();
    console.log(caught, require("zlib").gzipSync("a".repeat(1e6)).length);"""


@pytest.fixture
def dwell(tmp_path):
    return harness.Dwell(tmp_path)


@pytest.fixture(scope="module")
def go_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    harness.run("go", "build", "-o", folder / "collecting", SOURCES / "collecting.go",
                env={"GOCACHE": harness.CACHE / "go"}, timeout=harness.COMPILE_TIMEOUT_S)
    return folder / "collecting"


@pytest.fixture(scope="module")
def rust_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rust")
    harness.run("rustc", "-O", "--out-dir", folder, SOURCES / "panicking.rs",
                timeout=harness.COMPILE_TIMEOUT_S)
    return folder / "panicking"


@each_budget
def test_go_is_left_alone(dwell, go_program, options):
    trace = record(dwell, go_program, options=options)
    assert trace.report().calls() == {} and "moves or scans stacks" in trace.result.stderr


@each_budget
def test_rust_is_patched(dwell, rust_program, options):
    assert record(dwell, rust_program, options=options).report().calls()["descend"] == 5000


@pytest.mark.parametrize("options", [["--patch=*"], ["--patch=*", "--time=*"]], ids=str)
@pytest.mark.parametrize("command", [["node", "--expose-gc", "-e", SCRIPT],
                                     ["java", SOURCES / "Collecting.java"]], ids=["node", "java"])
def test_virtual_machines_run_on_patched_libraries(dwell, command, options):
    assert record(dwell, *command, options=options).report().calls()
