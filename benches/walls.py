"""The measurements behind `benches/walls`. Contenders take turns, so that noise on the host falls on all alike."""

import json
import os
import resource
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

OPENCOMB, NODE, SRT = sys.argv[1:]
SCRATCH = Path(os.environ["TMPDIR"])
WORKSPACE = SCRATCH / "ruche/workspaces/bench"
SITE, TINYPROXY = 8080, 8888
NAME = "site.test"
ROUNDS = 7
TUNNELS = 1000
GIB = 1 << 30

# Opens the tunnels, uses each, and holds them all until it is told to go on.
HOLD = f"""
import base64, os, socket, time, urllib.parse
door = urllib.parse.urlsplit(os.environ["https_proxy"])
credentials = base64.b64encode(f"bee:{{door.password}}".encode()).decode()
held = [socket.create_connection((door.hostname, door.port)) for _ in range({TUNNELS})]
for tunnel in held:
    tunnel.sendall(f"CONNECT 127.0.0.1:{SITE} HTTP/1.1\\r\\nproxy-authorization: Basic {{credentials}}\\r\\n\\r\\n".encode())
for tunnel in held:
    assert b" 200 " in tunnel.recv(4096)
    tunnel.sendall(b"GET /medium HTTP/1.1\\r\\nhost: x\\r\\n\\r\\n")
for tunnel in held:
    assert len(tunnel.recv(1 << 18, socket.MSG_WAITALL)) == 1 << 18
open("holding", "w").close()
while os.path.exists("holding"):
    time.sleep(0.05)
"""


def run(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL, text=True).stdout


def until(holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def start_servers() -> int:
    """Gives the supervisor's pid. Everything ends with the pid namespace of `scripts/isolate`."""
    for name, size in [("large", GIB), ("medium", 1 << 18), ("small", 100)]:
        with open(SCRATCH / name, "wb") as file:
            file.truncate(size)
    temporary = "".join(f"{kind}_temp_path {SCRATCH}; " for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
    Path("nginx.conf").write_text(
        f"daemon off; master_process off; pid {SCRATCH}/nginx.pid; events {{ worker_connections 4096; }} "
        f"http {{ {temporary} access_log off; sendfile on; server {{ listen 127.0.0.1:{SITE} backlog=4096; root {SCRATCH}; }} }}"
    )
    Path("tinyproxy.conf").write_text(f"Port {TINYPROXY}\nListen 127.0.0.1\nMaxClients 2000\nLogLevel Critical\n")
    subprocess.Popen(["nginx", "-e", "stderr", "-c", str(SCRATCH / "nginx.conf")])
    subprocess.Popen(["tinyproxy", "-d", "-c", "tinyproxy.conf"])
    until(lambda: listens(SITE) and listens(TINYPROXY))

    # Only in the mount namespace of `scripts/isolate`.
    Path("hosts").write_text(f"127.0.0.1 localhost {NAME}\n")
    run("mount", "--bind", "hosts", "/etc/hosts")
    os.environ["OPENCOMB_RUCHE"] = str(SCRATCH / "ruche")
    run(OPENCOMB, "serve", "--detach")
    rules = ["--allow", f"127.0.0.1:{SITE}", "--allow", f"{NAME}:{SITE}"]
    run(OPENCOMB, "bee", "add", "bench", "--brain", "command", *rules, "--", "sh", "./script")
    Path("mission.md").write_text("Measure.")
    return int(json.loads(run(OPENCOMB, "status", "--json"))["pid"])


def take_off(script: str) -> str:
    """A real cycle, so that the proxy also writes each verdict to a log."""
    (WORKSPACE / "script").write_text(script)
    mission = run(OPENCOMB, "mission", "new", "bench", "mission.md").strip()
    run(OPENCOMB, "mission", "approve", mission)
    return mission


def in_cycle(script: str) -> str:
    run(OPENCOMB, "mission", "wait", take_off(f"{script} > result"))
    return (WORKSPACE / "result").read_text()


def launches() -> dict[str, float]:
    settings = {
        "network": {"allowedDomains": [], "deniedDomains": []},
        "filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": []},
    }
    Path("srt.json").write_text(json.dumps(settings))
    Path("empty").mkdir()
    contenders = {
        "bare bwrap": (30, "bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev true"),
        "OpenComb": (30, f"{shlex.quote(OPENCOMB)} enclos run bench -- true"),
        "srt": (3, shlex.join([NODE, SRT, "--settings", str(SCRATCH / "srt.json"), "true"])),
    }
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, (runs, command) in contenders.items():
            options = ["-N", "--warmup=1", f"--runs={runs}", "--export-json=times.json"]
            subprocess.run(["hyperfine", *options, command], cwd="empty", check=True, capture_output=True)
            times[name] += json.loads(Path("empty/times.json").read_text())["results"][0]["times"]
    return {name: median(seen) for name, seen in times.items()}


def fetches(path: str, size: int) -> dict[str, float]:
    """The median time of a fetch, as curl measures it, each on a connection of its own."""
    curl = f"curl -sSf -p -H 'Connection: close' -o /dev/null -w '%{{size_download}} %{{num_connects}} %{{time_total}}\\n' 'http://127.0.0.1:{SITE}/{path}'"
    contenders: dict[str, Callable[[], str]] = {
        "direct": lambda: run("sh", "-c", curl),
        "OpenComb": lambda: in_cycle(curl),
        "transparent": lambda: in_cycle(f"env -i {curl.replace('127.0.0.1', NAME)}"),
        "tinyproxy": lambda: run("sh", "-c", f"{curl} -x 127.0.0.1:{TINYPROXY}"),
    }
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, fetch in contenders.items():
            for downloaded, connections, seconds in map(str.split, fetch().splitlines()):
                assert (int(downloaded), int(connections)) == (size, 1)
                times[name].append(float(seconds))
    return {name: median(seen) for name, seen in times.items()}


def peak_with_tunnels(supervisor: int) -> float:
    """The supervisor's peak resident memory since it started, in MB. No other process carries a tunnel."""
    (WORKSPACE / "hold.py").write_text(HOLD)
    mission = take_off("python3 hold.py")
    until((WORKSPACE / "holding").exists)
    assert len(os.listdir(f"/proc/{supervisor}/fd")) > 2 * TUNNELS
    status = dict(line.split(":", 1) for line in Path(f"/proc/{supervisor}/status").read_text().splitlines())
    (WORKSPACE / "holding").unlink()
    run(OPENCOMB, "mission", "wait", mission)
    return int(status["VmHWM"].split()[0]) * 1024 / 1e6


def main() -> None:
    os.chdir(SCRATCH)
    most = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 65536)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    supervisor = start_servers()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    launch, bulk, setup = launches(), fetches("large", GIB), fetches("small?[1-1000]", 100)
    peak = peak_with_tunnels(supervisor)
    for work, times, scale, unit in [("run true", launch, 1e3, "ms"), ("1 GiB", bulk, 1, "s"), ("set-up", setup, 1e6, "µs")]:
        print(f"{work:9}", *(f"{name} {seconds * scale:.3g} {unit}" for name, seconds in times.items()), sep="   ")
    targets = [
        ("launch, times bare bwrap", launch["OpenComb"] / launch["bare bwrap"], "at most", 4),
        ("launch, times faster than srt", launch["srt"] / launch["OpenComb"], "at least", 15),
        ("1 GiB, times faster than tinyproxy", bulk["tinyproxy"] / bulk["OpenComb"], "at least", 2),
        ("1 GiB, transparent, times the tunnel", bulk["transparent"] / bulk["OpenComb"], "at most", 1.1),
        ("set-up, times faster than tinyproxy", setup["tinyproxy"] / setup["OpenComb"], "at least", 1),
        (f"{TUNNELS} tunnels, MB", peak, "at most", 100),
    ]
    missed = False
    for name, value, side, bound in targets:
        met = value <= bound if side == "at most" else value >= bound
        missed |= not met
        print(f"{name:37}{value:6.2f}   {side} {bound}: {'met' if met else 'MISSED'}")
    sys.exit(missed)


main()
