"""The measurements behind `benches/horizon`: a young and an old bee, in two ruches, take turns."""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median

OPENCOMB = sys.argv[1]
SCRATCH = Path(os.environ["TMPDIR"])
AGE, TURNS = 1000, 7
BUDGETS = 4000 + 8000 + 24000 + 8000

# Notes when it starts and ends, and how many characters it was given. Its report and its Récit are 3 000 characters.
BRAIN = """#!/bin/sh
start=$(date +%s%N)
given=$(cat - "$OPENCOMB_INSTRUCTIONS" | wc -m)
tr -dc 'a-z ' < /dev/urandom | head -c 3000
[ -n "$OPENCOMB_TASK" ] || echo "$start $(date +%s%N) $given" >> times
"""


def opencomb(ruche: str, *arguments: str) -> str:
    command = [OPENCOMB, "--ruche", str(SCRATCH / ruche), *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL, text=True).stdout.strip()


def start(ruche: str) -> None:
    opencomb(ruche, "init")
    opencomb(ruche, "config", "set", "proxy.port", "0")
    opencomb(ruche, "config", "set", "fatigue.cycles_per_hour", "1000000")
    opencomb(ruche, "serve", "--detach")
    opencomb(ruche, "bee", "add", "bench", "--brain", "command", "--", str(SCRATCH / "brain"))


def fly(ruche: str, cycles: int) -> list[list[int]]:
    """For each cycle: its start and end in nanoseconds, and the size of its prompt."""
    mission = opencomb(ruche, "mission", "new", "bench", str(SCRATCH / "mission.md"), "--cycles", str(cycles))
    opencomb(ruche, "mission", "approve", mission)
    opencomb(ruche, "mission", "wait", mission)
    lines = (SCRATCH / ruche / "workspaces/bench/times").read_text().splitlines()
    return [[int(number) for number in line.split()] for line in lines[-cycles:]]


def gaps(cycles: list[list[int]]) -> list[float]:
    """Milliseconds from one brain's exit to the next one's start: landing, seals, any summary, and the launch."""
    return [(after[0] - before[1]) / 1e6 for before, after in zip(cycles, cycles[1:])]


def main() -> int:
    (SCRATCH / "brain").write_text(BRAIN)
    (SCRATCH / "brain").chmod(0o755)
    (SCRATCH / "mission.md").write_text("Report.")
    start("old")
    life = fly("old", AGE)
    young: list[float] = []
    old: list[float] = []
    for turn in range(TURNS):
        start(f"young-{turn}")
        young += gaps(fly(f"young-{turn}", 15)[4:])
        opencomb(f"young-{turn}", "stop")
        old += gaps(fly("old", 15)[4:])
    ratio, prompt = median(old) / median(young), max(cycle[2] for cycle in life)
    print(f"near cycle 10: {median(young):.1f} ms; past cycle {AGE}: {median(old):.1f} ms; ratio {ratio:.2f} (at most 1.5)")
    print(f"largest prompt in {AGE} cycles: {prompt} characters (the budgets add up to {BUDGETS})")
    return int(ratio > 1.5 or prompt > BUDGETS)


if __name__ == "__main__":
    sys.exit(main())
