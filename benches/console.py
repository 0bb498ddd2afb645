"""The measurements behind `benches/console`. Contenders take turns, so that noise on the host falls on all alike."""

import itertools
import math
import os
import random
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from statistics import median

from contenders import CONTENDERS, FIRST_FRAME, KEYS, LENT, LNAV, MPROCS, MPROCS_HELP, OURS, READY, Ruche, Viewer
from history import age
from large_diff import hand_in
from terminal import Terminal

LINES = 1_000_000
LAST = f"line {LINES}"
NUMBERED = re.compile(r"line (\d{7}) x")
CLOCK = re.compile(r"\d\d:\d\d(:\d\d)?")
# It prints once the gate is opened, and then stays, so that only its output can put the last line on screen.
FLOOD = f"cat {LENT}/gate; cat {LENT}/lines; exec sleep 600"

FLOOD_ROUNDS, START_ROUNDS = 3, 21
ENOUGH_KEYS, KEY_SECONDS = 500, 8
# Longer than the supervisor's slowest timer.
IDLE_SECONDS = 17
# By line, page, hunk and file; to both ends; the two layouts; a fold; a search that goes through all of it.
REVIEW_KEYS = ["j", "k", "\x1b[6~", "h", "J", "J", "w", "w", "f", "f", "G", "/", "nowhere", "\r", "g", "J", "J"]
BEES, CONSOLES, PAST_CYCLES = 100, 20, 100_000

Target = tuple[str, float, str, float]
Samples = defaultdict[str, list[float]]
PAUSES = random.Random(0)


def line(number: int) -> str:
    return f"line {number:07} {'x' * 86}\n"


def report(what: str, figures: Mapping[str, float], unit: str, scale: float = 1) -> None:
    print(f"{what:34}", *(f"{name} {round(figure * scale, 2):g} {unit}" for name, figure in figures.items()), sep="   ", flush=True)


def summary(samples: Samples, of: Callable[[list[float]], float] = median) -> dict[str, float]:
    return {name: of(seen) for name, seen in samples.items()}


def p99(seen: list[float]) -> float:
    return sorted(seen)[math.ceil(len(seen) * 0.99) - 1]


def open_gate() -> float:
    with open(LENT / "gate", "w"):
        return time.perf_counter()


def stored(ruche: Ruche) -> int:
    """How many of the lines are in the log on disk, whole and in order."""
    found = 0
    with open(ruche.root / "logs/cycle-1.log") as log:
        for record in log:
            found += record.endswith(f" output {line(found + 1)}")
    return found


def flood() -> Iterator[Target]:
    times: Samples = defaultdict(list)
    peaks: Samples = defaultdict(list)
    counts = []
    for _, (name, start) in itertools.product(range(FLOOD_ROUNDS), CONTENDERS.items()):
        with start(FLOOD) as viewer:
            opened = open_gate()
            times[name].append(viewer.terminal.shows(LAST) - opened)
            peaks[name].append(viewer.megabytes("VmHWM"))
            counts += [stored(viewer.ruche)] if viewer.ruche else []
    took, peak = summary(times), summary(peaks, max)
    report("a million lines", took, "s")
    report("peak memory in the flood", peak, "MB")
    yield "lines missing on disk", LINES - min(counts), "at most", 0
    for name in OURS:
        yield f"{name}: last line, times sooner than mprocs", took["mprocs"] / took[name], "at least", 10
        yield f"{name}: last line, times sooner than lnav", took["lnav"] / took[name], "at least", 1
        yield f"{name}: MB in the flood", peak[name], "at most", 60


def type_through_flood(viewer: Viewer) -> tuple[list[float], float]:
    """Each key's delay, and the longest wait for a newer line. A slow viewer is left before its flood ends."""
    terminal, delays, newest = viewer.terminal, [], 0
    moves = [open_gate()]

    def note(screen: str) -> None:
        nonlocal newest
        # The highest may be a row caught half drawn.
        for number in sorted(map(int, NUMBERED.findall(screen)))[-2:-1]:
            if number > newest:
                newest = number
                moves.append(time.perf_counter())

    terminal.watcher = note
    for key, answered in itertools.cycle(viewer.keys):
        terminal.linger(PAUSES.uniform(0, 0.01))
        if newest >= LINES - 1 or time.perf_counter() > moves[0] + KEY_SECONDS:
            break
        delays.append(terminal.press(key, answered))
    return delays, max(after - before for before, after in itertools.pairwise([*moves, time.perf_counter()]))


def keys() -> Iterator[Target]:
    """One flood can be over in a few dozen keys, so it is repeated."""
    delays: Samples = defaultdict(list)
    stalls: Samples = defaultdict(list)
    for name, start in CONTENDERS.items():
        began = time.perf_counter()
        while len(delays[name]) < ENOUGH_KEYS and (name in OURS or time.perf_counter() < began + KEY_SECONDS):
            with start(FLOOD) as viewer:
                seen, stall = type_through_flood(viewer)
            delays[name] += seen
            stalls[name].append(stall)
    worst, still = summary(delays, p99), summary(stalls, max)
    report("pressed during floods", summary(delays, len), "keys")
    report("key to screen, median", summary(delays), "ms", 1e3)
    report("key to screen, 99th percentile", worst, "ms", 1e3)
    report("longest wait for a newer line", still, "ms", 1e3)
    for name in OURS:
        yield f"{name}: key to screen in the flood, p99, ms", worst[name] * 1e3, "at most", 50
        yield f"{name}: longest wait for a newer line, ms", still[name] * 1e3, "at most", 250


def first_frame(terminal: Terminal, texts: list[str] = FIRST_FRAME) -> float:
    with terminal:
        return terminal.shows(*texts) - terminal.started


def hosted_frame(ruche: Ruche) -> float:
    with ruche.console() as terminal:
        shown = terminal.shows(*FIRST_FRAME)
        ruche.run("stop")
    return shown - terminal.started


def take_turns(contenders: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    times: Samples = defaultdict(list)
    for _, (name, measure) in itertools.product(range(rounds), contenders.items()):
        # What the last one left to do, such as closing its files, is not the next one's.
        time.sleep(0.02)
        times[name].append(measure())
    return summary(times)


def start() -> Iterator[Target]:
    stopped, served = Ruche(), Ruche()
    served.run("serve", "--detach")
    (LENT / "short").write_text(f"{READY}\n")
    contenders = {
        "hosted": lambda: hosted_frame(stopped),
        "attached": lambda: first_frame(served.console()),
        "mprocs": lambda: first_frame(Terminal([MPROCS, "sleep 600"]), ["Processes", MPROCS_HELP]),
        "lnav": lambda: first_frame(Terminal([LNAV, str(LENT / "short")]), ["Files"]),
    }
    took = take_turns(contenders, START_ROUNDS)
    served.run("stop")
    report("first frame", took, "ms", 1e3)
    for name in OURS:
        yield f"{name}: first frame, times mprocs", took[name] / took["mprocs"], "at most", 2


def idle() -> Iterator[Target]:
    """After a script that printed a screenful and ended."""
    written, stray = dict.fromkeys(CONTENDERS, 0), dict.fromkeys(CONTENDERS, 0)
    with ExitStack() as stack:
        viewers = {name: stack.enter_context(start("seq 30")) for name, start in CONTENDERS.items()}
        for viewer in viewers.values():
            viewer.terminal.linger(2)
        end = time.perf_counter() + 1 + IDLE_SECONDS
        for name, viewer in itertools.cycle(viewers.items()):
            terminal = viewer.terminal
            screen, count = terminal.screen, terminal.written
            while terminal.read(0.02):
                pass
            if (left := end - time.perf_counter()) < 0:
                break
            if left < IDLE_SECONDS:
                ticked = terminal.screen != screen and CLOCK.sub("", terminal.screen) == CLOCK.sub("", screen)
                written[name] += terminal.written - count
                stray[name] += 0 if ticked else terminal.written - count
        memory = {name: viewer.distinct_megabytes() for name, viewer in viewers.items()}
        summed = {name: viewer.megabytes("VmRSS") for name, viewer in viewers.items()}
    report(f"written in {IDLE_SECONDS} idle seconds", written, "bytes")
    report("idle memory", memory, "MB")
    report("the same, shared code twice", summed, "MB")
    for name in OURS:
        yield f"{name}: idle bytes that moved no clock", stray[name], "at most", 0
        yield f"{name}: MB when idle", memory[name], "at most", 25


def round_of_keys(terminal: Terminal) -> float:
    delays = []
    for key, answered in KEYS:
        terminal.linger(0.02)
        delays.append(terminal.press(key, answered))
    return sum(delays) / len(delays)


def scale() -> Iterator[Target]:
    empty, large = Ruche(), Ruche()
    age(large, BEES, PAST_CYCLES)
    os.sync()
    took = {"hosted first frame": take_turns({"empty": lambda: hosted_frame(empty), "large": lambda: hosted_frame(large)}, START_ROUNDS)}
    with ExitStack() as stack:
        for ruche in [empty, large]:
            ruche.run("serve", "--detach")
            stack.callback(ruche.run, "stop")
        alone, *crowd = [stack.enter_context(ruche.console()) for ruche in [empty] + [large] * CONSOLES]
        for terminal in [alone, *crowd]:
            terminal.shows(*FIRST_FRAME)
            terminal.linger(0.05)
        frames = {"empty": lambda: first_frame(empty.console()), "large": lambda: first_frame(large.console())}
        took["attached first frame"] = take_turns(frames, START_ROUNDS)
        took["key to screen"] = take_turns({"empty": lambda: round_of_keys(alone), "large": lambda: round_of_keys(crowd[0])}, 50)
    for what, times in took.items():
        report(f"at scale, {what}", times, "ms", 1e3)
        yield f"at scale: {what}, times an empty ruche", times["large"] / times["empty"], "at most", 2


def git_seconds(command: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def review_seconds(ruche: Ruche, delays: list[float]) -> float:
    """From the key to the first lines of code, in a console that has shown no diff yet."""
    with ruche.console() as terminal:
        terminal.shows(*FIRST_FRAME)
        terminal.press("6", lambda screen: "c changes" in screen)
        terminal.linger(0.05)
        opened = terminal.press("c", lambda screen: "+    let mut" in screen)
        for key in REVIEW_KEYS:
            terminal.linger(0.02)
            delays.append(terminal.press(key, terminal.screen.__ne__))
    return opened


def review() -> Iterator[Target]:
    ruche = Ruche()
    ruche.run("serve", "--detach")
    peer = hand_in(ruche)
    delays: list[float] = []
    took = take_turns({"review": lambda: review_seconds(ruche, delays), "git diff": lambda: git_seconds(peer)}, START_ROUNDS)
    ruche.run("stop")
    report("a diff of 100 000 lines opens", took, "ms", 1e3)
    report("key to screen in it", {"median": median(delays), "p99": p99(delays)}, "ms", 1e3)
    yield "review: opens, times git diff", took["review"] / took["git diff"], "at most", 2
    yield "review: key to screen, p99, ms", p99(delays) * 1e3, "at most", 50


def main() -> int:
    parts = {part.__name__: part for part in [flood, keys, start, idle, scale, review]}
    chosen = sys.argv[4:] or list(parts)
    if not set(chosen) <= set(parts):
        sys.exit(f"choose among the parts: {', '.join(parts)}")
    LENT.mkdir()
    os.chdir(LENT)
    os.mkfifo("gate")
    with open("lines", "w") as lines:
        lines.writelines(map(line, range(1, LINES + 1)))
    os.sync()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    missed = False
    for name, value, side, bound in [target for part in chosen for target in parts[part]()]:
        met = value <= bound if side == "at most" else value >= bound
        missed |= not met
        print(f"{name:56}{value:8.2f}   {side} {bound}: {'met' if met else 'MISSED'}")
    return missed


sys.exit(main())
