"""What other tools find in a program that dwell does not trace."""

import re
from collections import Counter
from pathlib import Path

from .lab import Lab
from .measure import Command, output_of
from .programs import peer_library


def main_time_s(command: Command) -> float:
    output = output_of(["env", f"LD_PRELOAD={peer_library('stopwatch')}", *command])
    return int(output.split()[-1]) / 1e9


def function_addresses(program: Path) -> list[tuple[int, str]]:
    """Each symbol of the program's code, with its address."""
    return [(int(address, 16), symbol) for address, symbol in
            re.findall(r"^(\w+) [tTwW] (\S+)$", output_of(["nm", program]), re.MULTILINE)]


def callgrind_calls(lab: Lab, program: Path, *arguments: object) -> Counter[int]:
    """Calls and tail calls into the program, by the address that they lead to."""
    profile = lab.trace(["valgrind", "--tool=callgrind", "--dump-instr=yes", "--dump-line=no",
                         "--compress-strings=no", "--compress-pos=no",
                         f"--callgrind-out-file={lab.output}", program, *arguments], "callgrind")
    calls: Counter[int] = Counter()
    module = callee_module = ""
    for line in profile.read_text().splitlines():
        key, _, value = line.partition("=")
        if key == "ob":
            module = value
        elif key == "cob":
            callee_module = value
        elif key == "calls":
            count, address = value.split()
            if (callee_module or module) == str(program):
                calls[int(address, 16)] += int(count)
            callee_module = ""
    return calls


def inclusive_shares(lab: Lab, command: Command, runs: int) -> dict[str, float]:
    """For each symbol, the share of perf's samples that have it on their stack."""
    stacks: list[set[str]] = []
    for _ in range(runs):
        data = lab.trace(["perf", "record", "-e", "cpu-clock", "-F", 2999, "--no-buildid-cache",
                          "--call-graph", "dwarf,32768", "-o", lab.output, *command], "perf")
        script = output_of(["perf", "script", "-F", "ip,sym", "--no-inline", "--no-demangle",
                            "-i", data])
        stacks += [{line.split()[-1].removesuffix(".cold") for line in sample.split("\n") if line}
                   for sample in script.split("\n\n") if sample.strip()]
    samples = Counter(symbol for stack in stacks for symbol in stack)
    return {symbol: count / len(stacks) for symbol, count in samples.items()}


def sampled_places(lab: Lab, command: Command) -> Counter[tuple[str, int]]:
    """perf's samples by symbol and offset. One in the kernel counts where it left user mode."""
    data = lab.trace(["perf", "record", "-e", "cpu-clock", "-F", 3999, "--no-buildid-cache", "-g",
                      "--user-callchains", "-o", lab.output, *command], "perf")
    script = output_of(["perf", "script", "-F", "ip,sym,symoff", "--max-stack", 1, "--no-inline",
                        "--no-demangle", "-i", data])
    return Counter((symbol, int(offset or "0", 16)) for symbol, offset in
                   re.findall(r"^\s*\w+ (\S+?)(?:\+0x(\w+))?$", script, re.MULTILINE))


def source_lines(program: Path, addresses: list[int]) -> list[tuple[str, int]]:
    """The name of the file and the line of each address, or line 0."""
    places = output_of(["llvm-addr2line", "-e", program, *map(hex, addresses)]).splitlines()
    return [(Path(file).name, int(line.split()[0].replace("?", "0")))
            for file, _, line in (place.rpartition(":") for place in places)]
