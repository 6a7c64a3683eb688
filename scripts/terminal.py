"""A program in a pseudo-terminal whose screen can be read. The other scripts are built on this."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time

import pyte

KEYS = {"space": " ", "enter": "\r", "esc": "\x1b", "up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D"}


class Terminal:
    """It answers when asked for its cursor, as a real terminal does."""

    def __init__(self, command, size=(80, 24), **variables):
        self.screen = pyte.Screen(*size)
        self.screen.write_process_input = self.send
        self.stream = pyte.ByteStream(self.screen)
        self.bytes_read = 0
        self.master, slave = os.openpty()
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        environment = {"PATH": os.environ["PATH"], "TERM": "xterm-256color", "LANG": "C.UTF-8", **variables}
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [str(word) for word in command], stdin=slave, stdout=slave, stderr=slave, env=environment,
            start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.master)
        self.process.wait(10)

    def send(self, text):
        os.write(self.master, text.encode())

    def press(self, key):
        self.send(KEYS.get(key, key))

    def read_once(self, patience):
        if select.select([self.master], [], [], max(patience, 0))[0]:
            data = os.read(self.master, 1 << 16)
            self.bytes_read += len(data)
            self.feed(data)

    def feed(self, data):
        self.stream.feed(data)

    def watch(self, seconds):
        """Reads for so long, and gives the bytes per second."""
        before, end = self.bytes_read, time.perf_counter() + seconds
        while time.perf_counter() < end:
            self.read_once(end - time.perf_counter())
        return (self.bytes_read - before) / seconds

    def line(self, row):
        cells = self.screen.buffer[row % self.screen.lines]
        return "".join(cells[column].data for column in range(self.screen.columns))

    def until(self, pattern, row=None, patience=120):
        """Reads until a row, or else any row, matches. Gives the seconds that it took."""
        began = time.perf_counter()
        rows = range(self.screen.lines) if row is None else [row]
        while not any(re.search(pattern, self.line(row)) for row in rows):
            if time.perf_counter() > began + patience:
                raise TimeoutError(f"{pattern!r} never appeared in\n" + "\n".join(self.screen.display))
            self.read_once(0.1)
        return time.perf_counter() - began
