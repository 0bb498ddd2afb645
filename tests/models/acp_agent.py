#!/usr/bin/python3
"""A scripted ACP agent. Its first argument says how it behaves, and it writes all that it hears to `heard`."""

import json
import os
import sys

HABIT, *ARGUMENTS = sys.argv[1:]
SESSION = "session #1"
SAVED = os.path.expanduser("~/saved")


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def hear():
    line = sys.stdin.readline() or sys.exit(0)
    with open("heard", "a") as heard:
        heard.write(line)
    return json.loads(line)


def ask(method, **params):
    send(id="mine", method=method, params={"sessionId": SESSION, **params})
    return hear()


def say(text):
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
    send(method="session/update", params={"sessionId": SESSION, "update": update})


def work():
    if HABIT == "asks":
        ask("fs/read_text_file", path=f"{ARGUMENTS[0]}/private")
        ask("fs/write_text_file", path=f"{ARGUMENTS[0]}/written", content="text")
        ask("terminal/create", command="touch", args=[f"{ARGUMENTS[0]}/ran"])
    elif HABIT == "waits":
        say("Waiting.\n")
        say(f"Saved after {hear()['method']}.")
        return "cancelled"
    elif HABIT == "noisy":
        print("A banner.\n[]\n", flush=True)
        say("x" * (17 << 20))
        say("Half a pair: \ud83d\n")
    elif HABIT == "endless":
        ask("session/request_permission", options=[], toolCall={"title": "x" * (17 << 20)})
    elif HABIT == "dies":
        say("Last words")
        sys.exit(7)
    say("Done.")
    return "end_turn"


while True:
    request = hear()
    method, answer = request["method"], {"result": None}
    if method == "initialize":
        version = 2 if HABIT == "later" else 1
        answer["result"] = {"protocolVersion": version, "agentCapabilities": {"loadSession": True}}
    elif HABIT == "locked":
        answer = {"error": {"code": -32000, "message": "Authentication required"}}
    elif method == "session/new":
        open(SAVED, "w").close()
        models = {"id": "model", "type": "select", "options": [{"value": "small"}, {"value": "large"}]}
        answer["result"] = {"sessionId": SESSION, "configOptions": [models]}
    elif method == "session/load" and os.path.exists(SAVED):
        say("Replayed.\n")
    elif method == "session/load":
        answer = {"error": {"code": -32002, "message": "Resource not found"}}
    elif method == "session/prompt":
        answer["result"] = {"stopReason": work()}
    send(id=request["id"], **answer)
