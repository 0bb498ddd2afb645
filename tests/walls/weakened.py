#!/usr/bin/python3
"""Stands in for bwrap: runs the real one, less one of its walls. The file `weakness` beside it says which."""

import os
import sys
from pathlib import Path


def without(words: list[str], option: str, values: int = 0) -> list[str]:
    at = words.index(option)
    return words[:at] + words[at + 1 + values :]


weakness = Path(__file__).with_name("weakness").read_text()
command = sys.argv[1:]
with os.fdopen(int(command[1])) as passed:
    options = passed.read().split("\0")[:-1]
command = command[2:]
scratch = str(Path(options[options.index("/workspace") - 1]).parents[1])
environment: dict[str, str] = {}

if weakness == "files":
    at = options.index("--remount-ro")
    options[at:at] = ["--ro-bind", scratch, scratch]
elif weakness == "environment":
    environment["HOST_KEY"] = "made-up"
elif weakness == "seccomp":
    command = without(command, "--seccomp", 1)
elif weakness == "root":
    options[options.index("--uid") + 1] = "0"
elif weakness == "hostname":
    options = without(options, "--hostname", 1)
elif weakness == "network":
    options.insert(options.index("--unshare-all") + 1, "--share-net")
elif weakness == "init":
    # PID 1 waits for its own child, and reaps nothing else.
    at = command.index("/opt/opencomb/tini")
    command[at : at + 2] = ["/usr/bin/python3", "-c", "import subprocess, sys; subprocess.run(sys.argv[1:], close_fds=False, env={})"]
elif weakness == "pids":
    options = ["--unshare-net", "--unshare-uts", *without(without(options, "--unshare-all"), "--as-pid-1")]
    command.insert(command.index("/opt/opencomb/tini") + 1, "-s")

os.execve("/usr/bin/bwrap", ["bwrap", *options, *command], environment)
