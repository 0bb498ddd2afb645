"""The measurements behind `benches/supervisor`. Peers take turns, so that noise on the host falls on both alike."""

import argparse
import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import Any

TURNS = 7
CALLS = 300
IDLE_CYCLES, IDLE_SECONDS = 30, 20
WAITING = 5000
ROUNDS = 100_000
PATIENCE = 600

MODEL_CALLS = Path(__file__).with_name("model_calls.py")
INPUT_TOKENS, OUTPUT_TOKENS = 10, 2
EVENTS: list[dict[str, object]] = [
    {"type": "message_start", "message": {"usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 1}}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Done."}},
    {"type": "content_block_stop", "index": 0},
    {
        "type": "message_delta",
        "delta": {"stop_reason": "end_turn"},
        "usage": {"output_tokens": OUTPUT_TOKENS},
    },
    {"type": "message_stop"},
]
REPLY = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in EVENTS).encode()


@dataclass
class Target:
    name: str
    value: float
    most: float

    def is_met(self) -> bool:
        return self.value <= self.most


class Ruche:
    """A ruche of its own, with its supervisor running."""

    def __init__(self, binary: str) -> None:
        self.binary = binary
        self.root = Path(tempfile.mkdtemp())
        self.run("init")
        self.run("config", "set", "proxy.port", "0")
        self.run("config", "set", "fatigue.cycles_per_hour", "1000000")
        self.run("config", "set", "vertige.idle_cycles", "1000000")
        self.run("config", "set", "supervisor.max_in_flight", str(IDLE_CYCLES + 1))
        self.pid = self.serve()

    def serve(self) -> int:
        self.run("serve", "--detach")
        return int(self.json("status")["pid"])

    def run(self, *arguments: str, text: str = "", code: int = 0) -> str:
        command = [self.binary, "--ruche", str(self.root), *arguments]
        done = subprocess.run(
            command, input=text, capture_output=True, text=True, timeout=PATIENCE, check=False
        )
        assert done.returncode == code, f"{command}: {done.stderr}"
        return done.stdout.strip()

    def json(self, *arguments: str) -> Any:
        return json.loads(self.run(*arguments, "--json"))

    def add_bee(self, name: str, script: str, *options: str) -> None:
        self.run("bee", "add", name, "--brain", "command", *options, "--", "sh", "-c", script)

    def workspace(self, bee: str) -> Path:
        return self.root / "workspaces" / bee

    def approve(self, bee: str) -> str:
        mission = self.run("mission", "new", bee, "-", text="Measure.\n")
        self.run("mission", "approve", mission)
        return mission

    def complete(self, bee: str) -> str:
        mission = self.approve(bee)
        self.run("mission", "wait", mission)
        return mission

    def cpu_seconds(self) -> float:
        """Of all the supervisor's threads, past and present. The clock's number is clock_getcpuclockid's on Linux."""
        return time.clock_gettime((~self.pid << 3) | 2)

    def settled_cpu_seconds(self) -> float:
        """Once the supervisor has also done what it does after answering."""
        deadline = time.monotonic() + PATIENCE
        while True:
            before = self.cpu_seconds()
            time.sleep(0.3)
            if self.cpu_seconds() - before < 0.001:
                return before
            assert time.monotonic() < deadline, "the supervisor never came to rest"

    @contextmanager
    def database(self) -> Iterator[sqlite3.Connection]:
        """To give the ruche a past that would take hours to fly. The supervisor is stopped meanwhile."""
        self.run("stop")
        with closing(sqlite3.connect(self.root / "ruche.db")) as database, database:
            yield database
        self.pid = self.serve()


def numbers(last: int) -> str:
    return f"WITH RECURSIVE numbers(n) AS (VALUES (2) UNION ALL SELECT n + 1 FROM numbers WHERE n < {last})"


def copy_row(database: sqlite3.Connection, table: str, total: int, changed: dict[str, str]) -> None:
    """Copies a table's one real row until there are `total`. `changed` gives columns in terms of the copy's `n`."""
    columns = [changed.get(name, name) for _, name, *_ in database.execute(f"PRAGMA table_info({table})")]
    database.execute(
        f"{numbers(total)} INSERT INTO {table} SELECT {', '.join(columns)} FROM numbers, {table}"
    )
    assert database.execute(f"SELECT COUNT(*) FROM {table}").fetchone() == (total,), table


def until(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline, f"never happened: {what}"
        time.sleep(0.05)


def in_turns(first: Callable[[], float], second: Callable[[], float]) -> tuple[float, float]:
    """The median of each, after one turn that warms both up."""
    turns = [(first(), second()) for _ in range(TURNS + 1)][1:]
    return median(turn[0] for turn in turns), median(turn[1] for turn in turns)


class Provider(BaseHTTPRequestHandler):
    """Streams one small reply to every call, and keeps the connection."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    connections = 0

    def setup(self) -> None:
        Provider.connections += 1
        super().setup()

    def do_POST(self) -> None:
        json.loads(self.rfile.read(int(self.headers["content-length"])))
        head = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
        self.wfile.write(head + b"%x\r\n%s\r\n0\r\n\r\n" % (len(REPLY), REPLY))


def door(binary: str) -> list[Target]:
    provider = ThreadingHTTPServer(("127.0.0.1", 0), Provider)
    threading.Thread(target=provider.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{provider.server_port}"
    ruche = Ruche(binary)
    ruche.run("coffre", "set", "bench", text="made-up-key")
    ruche.add_bee(
        "caller", f"python3 calls.py {CALLS} > times", "--base-url", url, "--key", "bench", "--price", "3/15"
    )
    ruche.workspace("caller").mkdir(exist_ok=True)
    shutil.copy(MODEL_CALLS, ruche.workspace("caller") / "calls.py")
    connections = []

    def direct() -> float:
        variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "made-up-key"}
        times = subprocess.check_output([sys.executable, MODEL_CALLS, str(CALLS)], env=variables)
        return float(median(json.loads(times)))

    def through_the_door() -> float:
        before = Provider.connections
        ruche.complete("caller")
        connections.append(Provider.connections - before)
        cycle = ruche.json("bee", "show", "caller")["last_cycle"]
        assert (cycle["input_tokens"], cycle["output_tokens"]) == (
            CALLS * INPUT_TOKENS,
            CALLS * OUTPUT_TOKENS,
        ), cycle
        return float(median(json.loads((ruche.workspace("caller") / "times").read_text())))

    peer, ours = in_turns(direct, through_the_door)
    ruche.run("stop")
    provider.shutdown()
    print(f"a model call: direct {peer * 1e3:.3f} ms, through the door {ours * 1e3:.3f} ms")
    return [
        Target("a model call, times a direct one", ours / peer, 5),
        Target(f"connections for {CALLS} calls", max(connections), 5),
    ]


def idle(binary: str) -> list[Target]:
    ruche = Ruche(binary)
    bees = [f"idle-{number}" for number in range(IDLE_CYCLES)]
    # Once told to, a bee goes over its memory.
    script = "mkfifo go; read -r _ < go; head -c 100M /dev/zero > /tmp/held; sleep 600"
    for bee in bees:
        ruche.add_bee(bee, script, "--memory", "64")
    missions = [ruche.approve(bee) for bee in bees]
    until("every cycle's start", lambda: all((ruche.workspace(bee) / "go").exists() for bee in bees))
    time.sleep(2)

    started, before = time.monotonic(), ruche.cpu_seconds()
    time.sleep(IDLE_SECONDS)
    share = (ruche.cpu_seconds() - before) / (time.monotonic() - started)
    assert [bee["state"] for bee in ruche.json("bee", "list")] == ["flying"] * IDLE_CYCLES

    told = time.monotonic()
    (ruche.workspace(bees[0]) / "go").write_text("\n")
    ruche.run("mission", "wait", missions[0], code=1)
    ended = time.monotonic() - told
    assert "over its 64 MiB of memory" in ruche.run("mission", "show", missions[0])
    ruche.run("stop")
    print(f"{IDLE_CYCLES} idle cycles: one that then went over its memory had failed {ended:.2f} s later")
    return [Target(f"{IDLE_CYCLES} idle cycles, % of a core", 100 * share, 3)]


def queue(binary: str) -> list[Target]:
    empty, crowded = Ruche(binary), Ruche(binary)
    for ruche in (empty, crowded):
        ruche.add_bee("worker", "true")
        ruche.add_bee("paused", "true")
        ruche.run("bee", "pause", "paused")
    crowded.approve("paused")
    with crowded.database() as database:
        copy_row(database, "missions", WAITING, {"id": "n"})
        copy_row(database, "approvals", WAITING, {"mission": "n"})
    assert crowded.json("mission", "show", str(WAITING))["state"] == "approved"

    def mission_cpu(ruche: Ruche) -> float:
        before = ruche.settled_cpu_seconds()
        ruche.complete("worker")
        return ruche.settled_cpu_seconds() - before

    def compare(case: str) -> Target:
        peer, ours = in_turns(partial(mission_cpu, empty), partial(mission_cpu, crowded))
        print(f"a mission's CPU, {case}: {peer * 1e3:.1f} ms alone, {ours * 1e3:.1f} ms beside {WAITING}")
        return Target(f"{WAITING} waiting, {case}, times none", ours / peer, 2)

    targets = [compare("unwatched")]
    # It watches the live state as a console does, and needs no terminal.
    watchers = [
        subprocess.Popen([binary, "--ruche", str(ruche.root), "egress", "follow"], stderr=subprocess.DEVNULL)
        for ruche in (empty, crowded)
    ]
    targets.append(compare("watched"))
    assert all(watcher.poll() is None for watcher in watchers), "a watcher left"
    empty.run("stop")
    crowded.run("stop")
    for watcher in watchers:
        watcher.wait(PATIENCE)
    return targets


def rounds(binary: str) -> list[Target]:
    young, old = Ruche(binary), Ruche(binary)
    for ruche in (young, old):
        ruche.add_bee("worker", "echo Nothing to report.")
        assert ruche.complete("worker") == "1"
    with old.database() as database:
        copy_row(database, "cycles", ROUNDS, {"id": "n", "round": "n"})
        # A round every five minutes, each with its line of the ledger.
        day = f"date('now', '-' || (({ROUNDS} - n) / 288) || ' days')"
        ledger = "spending (day, bee, mission, round, input, output, cost, unpriced, estimate)"
        database.execute(
            f"{numbers(ROUNDS)} INSERT INTO {ledger} SELECT {day}, 'worker', 1, n, 9, 1, 0.001, 0, 0 FROM numbers"
        )
        database.execute("UPDATE missions SET round = ?", [ROUNDS])
        database.execute("UPDATE approvals SET rounds = ?", [ROUNDS])

    def children_cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def command_cpu(ruche: Ruche, verb: str) -> float:
        """The command's own and the supervisor's."""
        before = ruche.settled_cpu_seconds() + children_cpu()
        ruche.run("mission", verb, "1")
        return ruche.settled_cpu_seconds() + children_cpu() - before

    targets = []
    for verb in ("show", "wait"):
        peer, ours = in_turns(partial(command_cpu, young, verb), partial(command_cpu, old, verb))
        print(
            f"mission {verb}'s CPU: {peer * 1e3:.1f} ms after one round, {ours * 1e3:.1f} ms after {ROUNDS}"
        )
        targets.append(Target(f"mission {verb} after {ROUNDS} rounds, times one", ours / peer, 1.5))
    young.run("stop")
    old.run("stop")
    return targets


SECTIONS = {"door": door, "idle": idle, "queue": queue, "rounds": rounds}


def parse(program: str, sections: Collection[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=program)
    parser.add_argument("binary")
    parser.add_argument("sections", nargs="*", metavar="SECTION")
    arguments = parser.parse_args()
    for name in arguments.sections:
        if name not in sections:
            parser.error(f"there is no section {name}; choose from {', '.join(sections)}")
    return arguments


def judge(targets: list[Target]) -> int:
    for target in targets:
        verdict = "met" if target.is_met() else "MISSED"
        print(f"{target.name:46}{target.value:8.2f}   at most {target.most}: {verdict}")
    return 0 if all(target.is_met() for target in targets) else 1


def measure(program: str, known: Mapping[str, Callable[[str], Iterable[Target]]]) -> int:
    arguments = parse(program, known)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    sections = [known[name] for name in arguments.sections or known]
    return judge([target for section in sections for target in section(arguments.binary)])


if __name__ == "__main__":
    sys.exit(measure("benches/supervisor", SECTIONS))
