"""A relay to a local port that is as slow as a poor link, with buffers as deep as a real one's.

Usage: ssh -t -o ProxyCommand='python scripts/slow_link.py %p' localhost emscope
"""

import os
import queue
import socket
import sys
import threading
import time

BYTES_PER_SECOND = 128_000 / 8
ROUND_TRIP = 0.2


def carry(receive, send):
    """Takes in bytes at once, and hands them on when they would have crossed."""
    crossing = queue.Queue()

    def take_in():
        free_at = 0
        while data := receive():
            free_at = max(free_at, time.monotonic()) + len(data) / BYTES_PER_SECOND
            crossing.put((free_at + ROUND_TRIP / 2, data))
        crossing.put(None)

    threading.Thread(target=take_in, daemon=True).start()
    for arrival, data in iter(crossing.get, None):
        time.sleep(max(arrival - time.monotonic(), 0))
        send(data)
    os._exit(0)


server = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
threading.Thread(target=carry, args=(lambda: os.read(0, 512), server.sendall), daemon=True).start()
carry(lambda: server.recv(512), lambda data: os.write(1, data))
