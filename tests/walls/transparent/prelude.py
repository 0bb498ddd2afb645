"""What the tests' scripts share. It runs with an empty environment, and knows nothing of proxies."""

import os
import socket
import time


def echoes(stream: socket.socket) -> str:
    try:
        stream.sendall(b"ping")
        return stream.recv(4, socket.MSG_WAITALL).decode() or "closed"
    except (ConnectionResetError, BrokenPipeError):
        return "reset"


def attempt(host: str, port: int) -> str:
    try:
        with socket.create_connection((host, port), timeout=120) as stream:
            return echoes(stream)
    except ConnectionResetError:
        return "reset"
    except socket.gaierror:
        return "unresolved"


def pause(line: str) -> None:
    """Until the test releases it."""
    print(line, flush=True)
    while not os.path.exists("go"):
        time.sleep(0.02)
    os.remove("go")
