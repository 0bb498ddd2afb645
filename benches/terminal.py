"""A program on a pseudo-terminal of 200x50, whose output goes to libvterm as soon as it is written."""

import ctypes
import os
import select
import signal
import termios
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

COLUMNS, ROWS = 200, 50
PATIENCE = 120.0

VTERM = ctypes.CDLL("libvterm.so.0")
VTERM.vterm_new.restype = VTERM.vterm_obtain_screen.restype = ctypes.c_void_p


class Rectangle(ctypes.Structure):
    _fields_ = [(side, ctypes.c_int) for side in ["top", "bottom", "left", "right"]]


class Terminal:
    def __init__(self, command: list[str]) -> None:
        self.emulator = ctypes.c_void_p(VTERM.vterm_new(ROWS, COLUMNS))
        VTERM.vterm_set_utf8(self.emulator, 1)
        self.cells = ctypes.c_void_p(VTERM.vterm_obtain_screen(self.emulator))
        VTERM.vterm_screen_enable_altscreen(self.cells, 1)
        VTERM.vterm_screen_reset(self.cells, 1)
        self.buffer = ctypes.create_string_buffer(1 << 18)
        self.screen = ""
        self.written = 0
        self.watcher: Callable[[str], None] = lambda _: None

        # The far end stays open here too, so that a program that ends leaves its last screen to be read.
        self.near, self.far = os.openpty()
        termios.tcsetwinsize(self.near, (ROWS, COLUMNS))
        os.set_blocking(self.near, False)
        streams = [(os.POSIX_SPAWN_OPEN, number, os.ttyname(self.far), os.O_RDWR, 0) for number in range(3)]
        environment = {**os.environ, "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        self.started = time.perf_counter()
        self.pid = os.posix_spawnp(command[0], command, environment, file_actions=streams, setsid=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pid in family(self.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.near)
        os.close(self.far)
        VTERM.vterm_free(self.emulator)

    def read(self, patience: float) -> bool:
        """Takes in what the program has written, and answers its queries. False if it wrote nothing in time."""
        if not select.select([self.near], [], [], max(patience, 0))[0]:
            return False
        with suppress(BlockingIOError):
            for _ in range(16):
                output = os.read(self.near, 1 << 16)
                self.written += len(output)
                VTERM.vterm_input_write(self.emulator, output, ctypes.c_size_t(len(output)))
        room = ctypes.c_size_t(len(self.buffer))
        if length := VTERM.vterm_output_read(self.emulator, self.buffer, room):
            os.write(self.near, ctypes.string_at(self.buffer, length))
        length = VTERM.vterm_screen_get_text(self.cells, self.buffer, room, Rectangle(0, ROWS, 0, COLUMNS))
        self.screen = ctypes.string_at(self.buffer, length).decode(errors="replace")
        self.watcher(self.screen)
        return True

    def until(self, holds: Callable[[str], bool]) -> float:
        """When the screen first satisfied `holds`."""
        deadline = time.perf_counter() + PATIENCE
        while not holds(self.screen):
            assert time.perf_counter() < deadline, f"gave up waiting, with this on screen:\n{self.screen}"
            self.read(1)
        return time.perf_counter()

    def shows(self, *texts: str) -> float:
        return self.until(lambda screen: all(text in screen for text in texts))

    def linger(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self.read(left)

    def press(self, key: str, answered: Callable[[str], bool]) -> float:
        """Seconds from the key to its effect on screen."""
        assert not answered(self.screen), f"{key!r} has nothing to change on this screen:\n{self.screen}"
        pressed = time.perf_counter()
        os.write(self.near, key.encode())
        return self.until(answered) - pressed


def family(pid: int) -> list[int]:
    """A process, and all that descend from it."""
    children: list[str] = []
    for thread in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            children += thread.read_text().split()
    return [pid] + [member for child in children for member in family(int(child))]
