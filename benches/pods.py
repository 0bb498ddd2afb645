"""The measurements behind `benches/pods`. Peers take turns, so that noise on the host falls on both alike."""

import json
import os
import random
import ssl
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from http.client import HTTPResponse, HTTPSConnection
from pathlib import Path
from statistics import median
from typing import Any

from supervisor import PATIENCE, Ruche, Target, measure

TURNS = 15
MANY, IDLE_SECONDS = 50, 20
COPIED_MIB, COPIED_FILES = 200, 10_000
PODS = "/api/v1/namespaces/default/pods"
IMAGE = os.environ["OPENCOMB_TEST_IMAGE"]
KEYS = Path(os.environ["OPENCOMB_TEST_CLUSTER"]) / "pki"


def ask(method: str, path: str, body: object = None) -> HTTPResponse:
    context = ssl.create_default_context(cafile=KEYS / "ca.crt")
    context.load_cert_chain(KEYS / "admin.crt", KEYS / "admin.key")
    connection = HTTPSConnection("10.77.0.1", 6443, context=context, timeout=PATIENCE)
    connection.request(method, path, json.dumps(body) if body else None, {"Content-Type": "application/json"})
    answer = connection.getresponse()
    assert answer.status < 300, answer.read()
    return answer


def until(holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.5)


def settle() -> None:
    """A node ends a pod for seconds after it is deleted. It also looks at its pods once a second, so no turn keeps step."""
    until(lambda: not json.load(ask("GET", PODS))["items"])
    time.sleep(3 + random.random())


def open_ruche(binary: str) -> Ruche:
    ruche = Ruche(binary)
    for key, value in [("kubeconfig", os.environ["KUBECONFIG"]), ("image", IMAGE), ("wall", "nftables")]:
        ruche.run("config", "set", f"kubernetes.{key}", value)
    return ruche


def bare_seconds(number: int) -> float:
    name = f"bare-{number}"
    container = {"name": "bare", "image": IMAGE, "command": ["sh", "-c", "echo first line; exec sleep 600"]}
    began = time.perf_counter()
    ask("POST", PODS, {"metadata": {"name": name}, "spec": {"containers": [container]}})
    with ask("GET", f"{PODS}?watch=1&fieldSelector=metadata.name={name}") as events:
        next(event for event in events if json.loads(event)["object"]["status"]["phase"] == "Running")
    assert ask("GET", f"{PODS}/{name}/log?follow=true").readline() == b"first line\n"
    seconds = time.perf_counter() - began
    ask("DELETE", f"{PODS}/{name}?gracePeriodSeconds=0")
    return seconds


def cycle_seconds(ruche: Ruche, bee: str) -> float:
    mission = ruche.run("mission", "new", bee, "-", text="Measure.\n")
    began = time.perf_counter()
    ruche.run("mission", "approve", mission)
    follow = [ruche.binary, "--ruche", str(ruche.root), "mission", "logs", "-f", mission]
    with subprocess.Popen(follow, stdout=subprocess.PIPE, text=True) as logs:
        assert logs.stdout
        next(line for line in logs.stdout if "first line" in line)
        seconds = time.perf_counter() - began
        logs.stdout.read()
    return seconds


def start(binary: str) -> Iterator[Target]:
    ruche = open_ruche(binary)
    ruche.add_bee("scribe", "echo first line", "--enclos", "pod")
    bare, cycles = [], []
    for number in range(TURNS + 1):
        settle()
        bare.append(bare_seconds(number))
        settle()
        cycles.append(cycle_seconds(ruche, "scribe"))
    ruche.run("stop")
    ours, theirs = median(cycles[1:]), median(bare[1:])
    print(f"to the first line: a cycle {ours:.2f} s, a bare pod {theirs:.2f} s")
    yield Target("a cycle's start, over a bare pod's", ours / theirs, 1.5)


def megabytes(ruche: Ruche, field: str) -> float:
    lines = Path(f"/proc/{ruche.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def many(binary: str) -> Iterator[Target]:
    ruche = open_ruche(binary)
    ruche.run("config", "set", "supervisor.max_in_flight", str(MANY))
    bees = [f"bee-{number}" for number in range(MANY)]
    for bee in bees:
        ruche.add_bee(bee, "echo first line; sleep 3000", "--enclos", "pod")
    before, descriptors = megabytes(ruche, "VmRSS"), Path(f"/proc/{ruche.pid}/fd")
    open_before, began = len(list(descriptors.iterdir())), time.perf_counter()
    waiting = [ruche.approve(bee) for bee in bees]

    def have_all_started() -> bool:
        while waiting and "first line" in ruche.run("mission", "logs", waiting[0]):
            waiting.pop(0)
        return not waiting

    until(have_all_started)
    took, cpu = time.perf_counter() - began, ruche.cpu_seconds()
    time.sleep(IDLE_SECONDS)
    share = (ruche.cpu_seconds() - cpu) / IDLE_SECONDS
    cycles: list[dict[str, Any]] = ruche.json("cycle", "list")
    assert [cycle["state"] for cycle in cycles] == ["running"] * MANY, cycles
    peak, opened = megabytes(ruche, "VmHWM"), len(list(descriptors.iterdir())) - open_before
    print(f"{MANY} pods started in {took:.0f} s; the supervisor had {before:.0f} MB before them")
    print(f"they take {share:.1%} of a core while idle, and {opened} descriptors")
    for cycle in cycles:
        ruche.run("cycle", "stop", str(cycle["id"]))
    settle()
    ruche.run("stop")
    yield Target(f"the supervisor's peak MB with {MANY} pods", peak, 150)


def copy(binary: str) -> Iterator[Target]:
    ruche = open_ruche(binary)
    for bee in ["empty", "full"]:
        ruche.add_bee(bee, "echo first line", "--enclos", "pod")
        ruche.complete(bee)
    for number in range(COPIED_FILES):
        file = ruche.workspace("full") / str(number // 100) / str(number)
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(random.randbytes((COPIED_MIB << 20) // COPIED_FILES))
    seconds: dict[str, list[float]] = {"empty": [], "full": []}
    cpu: dict[str, list[float]] = {"empty": [], "full": []}
    for bee in ["empty", "full"] * 3:
        settle()
        before = ruche.cpu_seconds()
        seconds[bee].append(cycle_seconds(ruche, bee))
        cpu[bee].append(ruche.cpu_seconds() - before)
    ruche.run("stop")
    more, spent = (median(of["full"]) - median(of["empty"]) for of in [seconds, cpu])
    print(f"an empty cycle takes {median(cpu['empty']):.2f} s of the supervisor's CPU")
    print(f"{COPIED_MIB} MiB in {COPIED_FILES} files add {more:.1f} s, and {spent:.1f} s of that CPU")
    yield from ()


SECTIONS = {"start": start, "copy": copy, "many": many}


if __name__ == "__main__":
    sys.exit(measure("benches/pods", SECTIONS))
