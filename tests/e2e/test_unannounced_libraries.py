"""Libraries that do not announce themselves, and libraries whose files do not stay."""

import shutil

import pytest

import harness


@pytest.fixture
def library(build, dwell):
    def make(name="libone.so", work="work", flags=()):
        built = build("unseen/library.c", flags=["-O2", f"-DWORK={work}", *flags], shared=True)
        return shutil.copy(built, dwell.directory / name)
    return make


def build_host(flags=("-O2",), link=()):
    """It is stripped, so that it is not patched and only its libraries are traced."""
    return harness.build("unseen/loader.c", flags=flags, link=[*link, "-s"], instrument=False)


@pytest.fixture
def host():
    return build_host()


def whole_calls(trace):
    report = trace.report()
    assert report["complete"], trace.info()
    return report.calls()


@pytest.mark.parametrize("load", ["dlmopen", "dlmopen_lazily"])
@pytest.mark.parametrize("ending", [[], ["_exit"], ["dlclose"]], ids=str)
def test_another_namespace_is_traced(load, ending, host, library, dwell):
    assert whole_calls(dwell.record(host, load, library(), "run", *ending)) == {
        "run": 1, "work": 10}


def test_namespaces_come_and_go_beside_the_programs_own(host, library, dwell):
    one, two = library(), library("libtwo.so", "other")
    steps = ["dlmopen", one, "run", "dlopen", two, "run"]
    steps += ["dlmopen", two, "run", "dlclose", "dlmopen", one, "run", "dlclose"] * 3
    assert whole_calls(dwell.record(host, *steps)) == {"run": 8, "work": 40, "other": 40}


def test_what_another_namespace_loads_is_traced(host, library, dwell):
    trace = dwell.record(host, "dlmopen", library(), "another", library("libtwo.so", "other"))
    assert whole_calls(trace) == {"run": 1, "other": 10}


def test_dlmopen_searches_the_callers_runpath(library, dwell):
    library()
    host = build_host(link=[f"-Wl,-rpath,{dwell.directory}"])
    assert whole_calls(dwell.record(host, "dlmopen", "libone.so", "run"))["work"] == 10


@pytest.mark.parametrize("load", ["dlmopen", "dlmopen_lazily"])
def test_constructors_in_another_namespace_are_said_to_be_missing(load, host, library, dwell):
    trace = dwell.record(host, load, library(flags=["-DCONSTRUCTOR"]), "run")
    assert trace.report().calls() == {"run": 1, "work": 10}
    assert not trace.report()["complete"]
    assert "libone.so" in trace.result.stderr and "constructors" in trace.result.stderr


def test_another_namespace_has_its_own_keys_jumps_and_exit(host, build, dwell):
    trace = dwell.record(host, "dlmopen", build("unseen/namespaced.c", shared=True), "run")
    assert whole_calls(trace) == {"run": 1, "jump": 1}
    assert trace.report()["run"]["wall_self_ns"] >= 20e6


def test_filters_apply_in_another_namespace(host, library, dwell):
    trace = dwell.record(host, "dlmopen", library(), "run", options=["--exclude", "work"])
    assert whole_calls(trace) == {"run": 1}


@pytest.mark.parametrize("load", ["dlopen", "deepbind"])
@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_plugins_of_a_program_built_for_gprof(load, linker, library, dwell):
    host = build_host(flags=["-pg", "-rdynamic", f"-fuse-ld={linker}"])
    one = library(flags=["-DCONSTRUCTOR"])
    two = library("libtwo.so", "other", ["-DCONSTRUCTOR"])
    trace = dwell.record(host, load, one, "run", "dlclose", load, two, "run")
    assert whole_calls(trace) == {"construct": 2, "run": 2, "work": 11, "other": 11}
    assert (dwell.directory / "gmon.out").stat().st_size > 0


@pytest.mark.parametrize("load", ["dlopen", "deepbind"])
def test_a_library_without_start_up_files(load, host, library, dwell):
    trace = dwell.record(host, load, library(flags=["-nostartfiles"]), "run", "_exit")
    assert whole_calls(trace) == {"run": 1, "work": 10}


@pytest.mark.parametrize("before", [[], ["fork"]], ids=str)
@pytest.mark.parametrize("change", ["delete", "replace"])
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_names_outlast_the_file(before, change, build_id, host, library, dwell, preload):
    flags = [f"-Wl,--build-id={build_id}"]
    path = library(flags=flags)
    library("replacement", "other", flags)
    trace = dwell.record(host, *before, "dlopen", path, change, path, "run", preload=preload)
    assert whole_calls(trace) == {"run": 1, "work": 10}
    assert trace.report()["work"]["file"].endswith("library.c")


def test_names_outlast_the_file_of_a_linked_library(library, dwell):
    path = library()
    host = build_host(link=["-Wl,--no-as-needed", path])
    assert whole_calls(dwell.record(host, "delete", path, "run")) == {"run": 1, "work": 10}


def test_filters_apply_to_a_deleted_library(host, library, dwell):
    path = library()
    trace = dwell.record(host, "dlopen", path, "delete", path, "run", options=["--exclude", "work"])
    assert whole_calls(trace) == {"run": 1}


def test_keeping_names_leaves_no_thread_behind(host, library, dwell):
    path = library()
    harness.run(host, "dlopen", path, "alone")
    dwell.record(host, "dlopen", path, "alone")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_libraries_in_memory_have_their_own_names(build_id, host, library, dwell):
    flags = [f"-Wl,--build-id={build_id}"]
    trace = dwell.record(host, "memfd", library(flags=flags), "run", "dlclose",
                         "memfd", library("libtwo.so", "other", flags), "run")
    assert whole_calls(trace) == {"run": 2, "work": 10, "other": 10}
    assert trace.report()["other"]["module"] == "memfd:libtwo.so"
