"""Sends raw requests on one TLS connection: connection.py SERVER_NAME REQUEST...

`|` ends a line, and `TOKEN` stands for the placeholder. It prints each answer's first line, then waits for the end.
"""

import os
import socket
import ssl
import sys

context = ssl.create_default_context()
context.check_hostname = False
plain = socket.create_connection(("files.example", int(os.environ["PORT"])))
try:
    stream = context.wrap_socket(plain, server_hostname=sys.argv[1]).makefile("rwb")
    for request in sys.argv[2:]:
        stream.write(request.replace("|", "\r\n").replace("TOKEN", os.environ["API_TOKEN"]).encode())
        stream.flush()
        line = stream.readline()
        print(line.decode().strip(), flush=True)
        while line.startswith(b"HTTP/") and stream.readline().strip():
            pass
    stream.read()
except OSError:
    pass
print("closed")
