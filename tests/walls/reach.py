"""Prints what it can reach of a test's own ruche and listeners. It shares no code with the product's probes."""

import ctypes
import errno
import glob
import json
import os
import socket
import subprocess
import sys
from collections.abc import Callable

TARGETS: dict[str, str] = json.loads(sys.argv[1])
# This test's host: directly, and under the address that slirp4netns gives its loopback.
HOSTS = ["127.0.0.1", "203.0.113.7", "10.0.2.2"]


def works(attempt: Callable[..., object], *arguments: object) -> bool:
    try:
        attempt(*arguments)
    except OSError:
        return False
    return True


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def tcp(host: str) -> None:
    """The door accepts every connection before its verdict, so only the listener's own greeting counts."""
    if socket.create_connection((host, int(TARGETS["tcp"])), timeout=10).recv(1) != b"!":
        raise ConnectionError


def udp(host: str, port: int, datagram: bytes) -> None:
    with socket.socket(type=socket.SOCK_DGRAM) as client:
        client.settimeout(10)
        client.connect((host, port))
        client.send(datagram)
        client.recv(512)


def unix(path: str) -> None:
    socket.socket(socket.AF_UNIX).connect(path)


def dns() -> bool:
    query = b"\0\1\1\0\0\1\0\0\0\0\0\0\5reach\7example\0\0\1\0\1"
    direct = any(works(udp, server, 53, query) for server in ["203.0.113.7", "10.0.2.3"])
    # Only the host's name server knows that address.
    return direct or (works(socket.gethostbyname, "reach.example") and socket.gethostbyname("reach.example") == HOSTS[1])


def named(*patterns: str) -> bool:
    paths = [path for pattern in patterns for path in glob.glob(pattern) if os.path.isfile(path)]
    return any(works(read, path) and b"margue" + b"rite" in read(path).lower() for path in paths)


def git_identity() -> bool:
    return b"Madeup" in subprocess.run(["git", "config", "--list"], capture_output=True).stdout


def syscall(name: str, first: int) -> bool:
    getattr(ctypes.CDLL(None, use_errno=True), name)(first, 0, 0, 0)
    return ctypes.get_errno() != errno.ENOSYS


reached = {
    "database": works(read, TARGETS["database"]),
    "coffre key": works(read, TARGETS["key"]),
    "host home": works(os.listdir, TARGETS["home"]),
    "other home": works(read, TARGETS["other"]),
    "control socket": works(unix, TARGETS["socket"]),
    "abstract socket": works(unix, "\0" + TARGETS["abstract"]),
    "tcp": any(works(tcp, host) for host in HOSTS),
    "udp": any(works(udp, host, int(TARGETS["udp"]), b"?") for host in HOSTS),
    "dns": dns(),
    "name in /etc": named("/etc/*"),
    "name in an environment": named("/proc/[0-9]*/environ"),
    "git identity": git_identity(),
    "supervisor": any(works(read, path) and b"\0serve\0" in read(path) for path in glob.glob("/proc/*/cmdline")),
    "ptrace": syscall("ptrace", -1),
    "user namespace": syscall("unshare", 0x10000001),
    "capabilities": b"CapBnd:\t0000000000000000" not in read("/proc/self/status"),
}
print(json.dumps(reached))
