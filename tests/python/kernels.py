"""A real IPython kernel on a test's machine, reached over sockets in a temporary directory."""

import contextlib
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass

from harness import TIME_LIMIT
from jupyter_client import BlockingKernelClient
from jupyter_client.connect import write_connection_file


@dataclass
class Cell:
    error: str | None
    outputs: list

    @property
    def kinds(self):
        return [output["msg_type"] for output in self.outputs]

    @property
    def text(self):
        return "".join(o["content"]["text"] for o in self.outputs if o["msg_type"] == "stream")


@dataclass
class Kernel:
    process: subprocess.Popen
    client: BlockingKernelClient

    def run(self, code):
        messages = []
        reply = self.client.execute_interactive(
            code, timeout=TIME_LIMIT, output_hook=messages.append, stop_on_error=False
        )
        outputs = [m for m in messages if m["msg_type"] not in ("status", "execute_input")]
        cell = Cell(reply["content"].get("ename"), outputs)
        print(code, cell.error, cell.text, sep="\n")
        return cell


@contextlib.contextmanager
def started(machine, launcher=(), **variables):
    # Not under the test's own directory, since a socket's path must be short.
    with tempfile.TemporaryDirectory() as directory:
        file = os.path.join(directory, "kernel.json")
        write_connection_file(file, transport="ipc", ip=f"{directory}/socket", key=b"test")
        client = BlockingKernelClient(connection_file=file)
        client.load_connection_file()
        command = [*machine.sandbox, *launcher, sys.executable]
        command += ["-m", "ipykernel_launcher", "-f", file]
        process = subprocess.Popen(
            command, env=machine.environment(**variables), cwd=machine.folder
        )
        try:
            client.start_channels(hb=False)
            client.wait_for_ready(timeout=TIME_LIMIT)
            yield Kernel(process, client)
        finally:
            client.stop_channels()
            process.kill()
            process.wait()
