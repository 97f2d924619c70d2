"""Programs too large to keep as source."""

from pathlib import Path

from .programs import CACHE, DUKTAPE_SOURCE, INSTRUMENT, WORKLOADS, Workload, cached_build

FUNCTIONS_PER_FILE = 1000
STRIDE = 7919


def names_in_call_order(count: int) -> list[str]:
    """The order in which many_functions.c calls a library of `count` functions."""
    return [f"function_{index * STRIDE % count}" for index in range(count)]


def _compile(name: str, lines: list[str], *flags: str) -> Path:
    source = CACHE / "generated" / f"{name}.c"
    text = "\n".join(lines) + "\n"
    if not source.exists() or source.read_text() != text:
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(text)
    command = ["clang", "-c", "-g", "-fPIC", "-ffunction-sections", *flags, source]
    return cached_build(f"{name}.o", command, [Path(__file__)])


def library_objects(count: int, *flags: str) -> list[Path]:
    """Object files with `count` small functions and a table of them."""
    def declaration(index: int) -> str:
        return f'__attribute__((visibility("hidden"))) unsigned function_{index}(unsigned x)'

    table = [f"{declaration(index)};" for index in range(count)]
    table += [f"const long function_count = {count};",
              "unsigned (*const functions[])(unsigned) = {",
              *(f"function_{index}," for index in range(count)), "};"]
    objects = [_compile(f"table_{count}", table)]
    for first in range(0, count, FUNCTIONS_PER_FILE):
        lines = [f"{declaration(index)} {{ return (x * {index} + 1) ^ (x >> {index % 31}); }}"
                 for index in range(first, first + FUNCTIONS_PER_FILE)]
        objects.append(_compile(f"functions_{first}", lines, *flags))
    return objects


def link_library(objects: list[Path], order_file: Path | None = None) -> Path:
    command: list[object] = ["clang", "-shared", "-fuse-ld=lld", *objects]
    if order_file:
        command += ["-Xlinker", "--symbol-ordering-file", "-Xlinker", order_file]
    return cached_build("libmany.so", command)


def caller_of(library: Path) -> Path:
    return Workload("Many functions", "many_functions.c").build(library)


def huge_duktape(size_bytes: int) -> Path:
    """Duktape, padded with copies of its own code and debug data."""
    flags = ["-O2", "-g", INSTRUMENT, "-I/usr/share/duktape"]
    engine = cached_build("duktape.o", ["gcc", "-c", *flags, DUKTAPE_SOURCE])

    def link(copies: int) -> Path:
        return cached_build("duktape", ["gcc", *flags, WORKLOADS / "duktape_main.c",
                                        "-Wl,-z,muldefs", *[engine] * copies, "-lm"])

    return link(size_bytes // (link(2).stat().st_size - link(1).stat().st_size) + 1)
