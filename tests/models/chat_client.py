"""Asks the door for a chat completion in each way, as a plain client would, and prints what it learns."""

import json
import os
import urllib.request


def call(path, **body):
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"}
    data = json.dumps(body).encode() if body else None
    return urllib.request.urlopen(urllib.request.Request(os.environ["OPENAI_BASE_URL"] + path, data, headers))


def complete(**options):
    messages = [{"role": "user", "content": "What is the capital of France?"}]
    return call("/chat/completions", model=model, messages=messages, max_tokens=8, temperature=0, **options)


def stream(**options):
    events = complete(stream=True, **options).read().decode().split("\n\n")
    assert events[-2:] == ["data: [DONE]", ""], events
    return [json.loads(event.removeprefix("data:")) for event in events[:-2]]


model = json.load(call("/models"))["data"][0]["id"]
whole = json.load(complete())
print("whole:", whole["choices"][0]["message"]["content"])
# It did not ask for the counts, so it takes every chunk to have a choice.
print("streamed:", "".join(chunk["choices"][0]["delta"].get("content") or "" for chunk in stream()))
counts = stream(stream_options={"include_usage": True})[-1]["usage"]
with open("counts", "w") as out:
    json.dump([counts["prompt_tokens"], counts["completion_tokens"]], out)
