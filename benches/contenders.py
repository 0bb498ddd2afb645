"""Starts OpenComb, mprocs and lnav alike: each on a terminal, showing what a shell script prints."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from array import array
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from mmap import PAGESIZE
from pathlib import Path

from terminal import Terminal

OPENCOMB, MPROCS, LNAV = sys.argv[1:4]
# What every script may read. A bee gets it as a mount.
LENT = Path(os.environ["TMPDIR"]) / "lent"
READY = "the script has begun"
# Bits of an entry in /proc/PID/pagemap.
RESIDENT, OF_A_FILE = 1 << 63, 1 << 61

# What the console shows. A first frame counts from its top row to its bottom one.
FIRST_FRAME = ["OpenComb", "? help"]
OVERVIEW, CYCLES, HELP = "╭ Bees", "╭ Cycles", "╭ Keys"
MPROCS_HELP, LNAV_HELP = "Toggle help", " HELP "

Key = tuple[str, Callable[[str], bool]]
"""A key, and how its effect is recognised. Each list of them ends on the screen where it began."""

KEYS: list[Key] = [
    ("5", lambda screen: CYCLES in screen),
    ("1", lambda screen: OVERVIEW in screen),
    ("?", lambda screen: HELP in screen),
    ("\x1b", lambda screen: HELP not in screen),
]


class Ruche:
    def __init__(self) -> None:
        self.root = Path(tempfile.mkdtemp())
        self.run("init")
        self.run("config", "set", "proxy.port", "0")

    def run(self, *arguments: str, text: str = "") -> str:
        command = [OPENCOMB, "--ruche", str(self.root), *arguments]
        done = subprocess.run(command, input=text, capture_output=True, text=True)
        assert done.returncode == 0, f"{command}: {done.stderr}"
        return done.stdout.strip()

    def console(self) -> Terminal:
        return Terminal([OPENCOMB, "--ruche", str(self.root)])

    def take_off(self, bee: str, script: str) -> str:
        self.run("bee", "add", bee, "--brain", "command", "--mount", str(LENT), "--", "sh", "-c", script)
        mission = self.run("mission", "new", bee, "-", text="# Print what the script prints\n")
        self.run("mission", "approve", mission)
        return mission


@dataclass
class Viewer:
    terminal: Terminal
    keys: list[Key]
    pids: set[int]
    ruche: Ruche | None = None

    def megabytes(self, field: str) -> float:
        """A sum of resident sizes, so pages that two processes share count twice."""
        lines = [line for pid in self.pids for line in Path(f"/proc/{pid}/status").read_text().splitlines()]
        return sum(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) * 1024 / 1e6

    def distinct_megabytes(self) -> float:
        """Their resident pages, with a page of a file counted once, however many of them map it."""
        pages = set()
        for pid in self.pids:
            with open(f"/proc/{pid}/pagemap", "rb") as table:
                for span, _, offset, device, inode, *_ in map(str.split, Path(f"/proc/{pid}/maps").read_text().splitlines()):
                    first, end, place = (int(number, 16) // PAGESIZE for number in [*span.split("-"), offset])
                    entries = array("Q", os.pread(table.fileno(), (end - first) * 8, first * 8))
                    for index, entry in enumerate(entries):
                        if entry & RESIDENT:
                            pages.add((f"{device} {inode}", place + index) if entry & OF_A_FILE else (str(pid), first + index))
        return len(pages) * PAGESIZE / 1e6


@contextmanager
def opencomb(script: str, attached: bool) -> Iterator[Viewer]:
    ruche = Ruche()
    if attached:
        ruche.run("serve", "--detach")
    with ruche.console() as terminal:
        terminal.shows(*FIRST_FRAME)
        ruche.take_off("bench", f"echo {READY}; {script}")
        terminal.shows(READY)
        yield Viewer(terminal, KEYS, {terminal.pid, json.loads(ruche.run("status", "--json"))["pid"]}, ruche)
        ruche.run("stop")
    shutil.rmtree(ruche.root)


@contextmanager
def mprocs(script: str) -> Iterator[Viewer]:
    """The script waits a moment, or mprocs' first resize can move the cursor back over its first line."""
    with Terminal([MPROCS, "--names", "bench", f"sleep 0.2; echo {READY}; {script}"]) as terminal:
        terminal.shows(READY, MPROCS_HELP)
        keys: list[Key] = [("?", lambda screen: MPROCS_HELP not in screen), ("?", lambda screen: MPROCS_HELP in screen)]
        yield Viewer(terminal, keys, {terminal.pid})


@contextmanager
def lnav(script: str) -> Iterator[Viewer]:
    """It follows a file that the script writes, which is its fastest way: from a pipe, it first makes a copy."""
    with tempfile.NamedTemporaryFile() as file:
        with Terminal(["sh", "-c", f"exec > {file.name}; echo {READY}; {script}"]), Terminal([LNAV, file.name]) as terminal:
            terminal.shows(READY)
            # Until its start-up is over, it does not follow.
            terminal.linger(1)
            keys: list[Key] = [("?", lambda screen: LNAV_HELP in screen), ("?", lambda screen: LNAV_HELP not in screen)]
            yield Viewer(terminal, keys, {terminal.pid})


OURS = ["hosted", "attached"]
CONTENDERS: dict[str, Callable[[str], AbstractContextManager[Viewer]]] = {
    "hosted": lambda script: opencomb(script, attached=False),
    "attached": lambda script: opencomb(script, attached=True),
    "mprocs": mprocs,
    "lnav": lnav,
}
