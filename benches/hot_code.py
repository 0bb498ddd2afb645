"""Writes hot-code.txt: the names of the functions that run from a start to the end of a first cycle.

Callgrind says which ran, and the linker's map gives their sections. Arguments: OPENCOMB MAP OUTPUT.
"""

import itertools
import os
import re
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from contenders import FIRST_FRAME, LENT, OPENCOMB, READY, Ruche
from terminal import Terminal

# A line is saved by a shorter name, if that takes in no more than this many bytes of code that did not run.
WORTH_OF_A_LINE = 800
SECTION = re.compile(r"\s*\w+ +\w+ +(\w+) +\d+ +\S+:\(\.text\.(\S+)\)")
# What changes with each build, or each compiler.
HASH = re.compile(r"(?<=17h)[0-9a-f]{16}E.*|(?<=_R)[A-Z].*Cs.*")
HEADING = "# Made by benches/hot-code, and read by build.rs. Each line is the start of a function's name.\n"


@dataclass
class Section:
    name: str
    size: int
    ran: bool = False


def functions_that_run() -> set[str]:
    ruche, traces = Ruche(), Path(tempfile.mkdtemp())
    options = [
        "--tool=callgrind",
        "--demangle=no",
        "--compress-strings=no",
        f"--callgrind-out-file={traces}/%p",
    ]
    traced = ["valgrind", "--log-file=/dev/null", *options, OPENCOMB, "--ruche", str(ruche.root)]
    LENT.mkdir()
    with subprocess.Popen([*traced, "serve"], stderr=subprocess.PIPE) as supervisor:
        assert supervisor.stderr and b"answers on" in supervisor.stderr.readline()
        with Terminal(traced) as console:
            console.shows(*FIRST_FRAME)
            ruche.take_off("bench", f"echo {READY}; seq 30")
            console.shows(READY, "1 done")
            # For the work that follows a cycle.
            console.linger(8)
            os.kill(console.pid, signal.SIGTERM)
            while not (traces / str(console.pid)).stat().st_size:
                console.linger(1)
        ruche.run("stop")
    return {
        name for trace in traces.iterdir() for name in re.findall(r"(?m)^c?fn=([^'\n]+)", trace.read_text())
    }


def sections(link_map: Path, ran: set[str]) -> list[Section]:
    """In the map, each section is followed by its symbols."""
    found: list[Section] = []
    for line in link_map.read_text().splitlines():
        if section := SECTION.fullmatch(line):
            found.append(Section(HASH.sub("", section[2]), int(section[1], 16)))
        elif found and line.split()[-1] in ran:
            found[-1].ran = True
    return sorted(found, key=lambda section: section.name)


def cover(alike: list[Section], shared: int = 0) -> tuple[list[str], int]:
    """The starts of names that cover all that ran, and their cost. All of `alike` share `shared` characters."""
    if not any(section.ran for section in alike):
        return [], 0
    first, last = alike[0].name, alike[-1].name
    whole = [first[:shared]], WORTH_OF_A_LINE + sum(section.size for section in alike if not section.ran)
    shared = len(os.path.commonprefix([first, last]))
    # No longer start tells a name from those that begin with all of it.
    if any(section.ran and len(section.name) == shared for section in alike):
        return whole
    parts = [
        cover(list(part), shared + 1)
        for _, part in itertools.groupby(alike, lambda section: section.name[shared : shared + 1])
    ]
    split = [start for starts, _ in parts for start in starts], sum(cost for _, cost in parts)
    return min(whole, split, key=lambda choice: choice[1])


if __name__ == "__main__":
    starts, _ = cover(sections(Path(sys.argv[2]), functions_that_run()))
    Path(sys.argv[3]).write_text(HEADING + "".join(f"{start}\n" for start in starts))
