"""Makes small model calls over one kept connection, and prints the seconds that each took.

It runs as it is on the host and inside a cycle, and finds the model as Anthropic's libraries do.
"""

import http.client
import json
import os
import sys
import time
from urllib.parse import urlsplit


def main() -> None:
    url = urlsplit(os.environ["ANTHROPIC_BASE_URL"])
    connection = http.client.HTTPConnection(url.netloc)
    headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"], "content-type": "application/json"}
    times = []
    for number in range(int(sys.argv[1])):
        messages = [{"role": "user", "content": f"Say {number}."}]
        body = json.dumps({"model": "bench", "max_tokens": 16, "stream": True, "messages": messages}).encode()
        started = time.perf_counter()
        connection.request("POST", f"{url.path}/v1/messages", body, headers)
        response = connection.getresponse()
        reply = response.read()
        times.append(time.perf_counter() - started)
        assert response.status == 200 and b"message_stop" in reply, reply
    print(json.dumps(times))


if __name__ == "__main__":
    main()
