"""glibc's errno lies beyond the program's thread-local storage, however large that is."""


def test_drain_starts_helpers_in_a_program_with_megabytes_of_it(build, dwell):
    trace = dwell.record(build("demanding/large_tls.c"))
    assert trace.report()["leaf"]["calls"] == 12_000_000
