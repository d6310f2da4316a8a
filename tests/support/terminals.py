"""Drives an interactive shell through a pseudo-terminal."""

import os
import pty
import select
import signal

from waiting import TIME_LIMIT


def read_until(descriptor, text):
    """Returns the bytes read. A terminal passes output on in pieces, some time after the write."""
    seen = b""
    while text not in seen:
        assert select.select([descriptor], [], [], TIME_LIMIT)[0], seen
        seen += os.read(descriptor, 4096)
    return seen


class Terminal:
    """An interactive bash on a terminal of its own."""

    def __init__(self, environment):
        self.pid, self.descriptor = pty.fork()
        if self.pid == 0:
            os.execvpe("bash", ["bash", "--norc", "--noediting", "-i"], environment)
        self.unread = ""
        self.expect("prompt>")

    def type(self, keys):
        os.write(self.descriptor, keys.encode())

    def expect(self, text):
        while text not in self.unread:
            assert select.select([self.descriptor], [], [], TIME_LIMIT)[0], self.unread
            self.unread += os.read(self.descriptor, 4096).decode()
        before, _, self.unread = self.unread.partition(text)
        return before

    def close(self):
        os.close(self.descriptor)
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
