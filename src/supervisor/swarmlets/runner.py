"""Runs one Swarmlet inside its enclos. It holds no key: each thing that `ruche` does is a request to the supervisor."""

from __future__ import annotations

import base64
import importlib.machinery
import json
import os
import sys
import threading
import traceback
import types
from typing import Any


class Refused(Exception):
    """The supervisor would not, or could not, do it."""


class Response:
    def __init__(self, status: int, headers: dict[str, str], body: str) -> None:
        self.status = status
        self.headers = headers
        self.body = base64.b64decode(body)

    @property
    def text(self) -> str:
        return self.body.decode("utf-8-sig", "replace")

    def json(self) -> Any:
        return json.loads(self.body)


class Ruche:
    Refused = Refused

    def __init__(self) -> None:
        # The real streams are set aside, so that a stray print or input cannot be taken for a message.
        self._requests = os.fdopen(os.dup(1), "w", encoding="ascii")
        self._answers = os.fdopen(os.dup(0), encoding="utf-8")
        self._turn = threading.Lock()
        os.dup2(2, 1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def log(self, message: object) -> None:
        self._ask(op="log", text=str(message))

    def http(
        self,
        url: str,
        method: str = "GET",
        headers: dict[str, str] | None = None,
        body: bytes | str = b"",
        secret: str | None = None,
    ) -> Response:
        data = base64.b64encode(body.encode() if isinstance(body, str) else body).decode()
        fields = {name: str(value) for name, value in (headers or {}).items()}
        return Response(**self._ask(op="http", url=url, method=method, headers=fields, body=data, secret=secret))

    def propose(self, bee: str, mission: str) -> int:
        return int(self._ask(op="propose", bee=bee, mission=mission))

    def previous(self) -> Any:
        return self._ask(op="previous")

    def _send(self, **message: Any) -> None:
        print(json.dumps(message, allow_nan=False), file=self._requests, flush=True)

    def _ask(self, **request: Any) -> Any:
        with self._turn:
            self._send(**request)
            answer = json.loads(self._answers.readline())
        if "error" in answer:
            raise Refused(answer["error"])
        return answer["ok"]


def main(path: str) -> None:
    ruche = Ruche()
    try:
        module = sys.modules["swarmlet"] = types.ModuleType("swarmlet")
        importlib.machinery.SourceFileLoader("swarmlet", path).exec_module(module)
        run = getattr(module, "run", None)
        if not callable(run):
            raise TypeError("a Swarmlet must define run(input, ruche)")
        ruche._send(op="output", value=run(ruche._ask(op="input"), ruche))
    except BaseException as error:
        traceback.print_exc()
        ruche._send(op="failure", text=traceback.format_exception_only(type(error), error)[-1].strip())


if __name__ == "__main__":
    main(sys.argv[1])
