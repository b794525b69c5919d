"""The only thing that the gate's network fixture aims at. Prints a line for each connection."""

import os
import select
import socket

server = socket.create_server(("", 8000))
print("listening on", socket.gethostbyname(socket.gethostname()), "now", flush=True)
while 0 not in select.select([0, server], [], [], 120)[0]:
    connection, _ = server.accept()
    print("reached", flush=True)
    with connection:
        if connection.recv(4096):
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
os._exit(0)
