"""The ways of watching a command that the benchmarks compare, and how a run is measured."""

import os
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass, field

from harness import CUDAWHY, SHIM

TIME_LIMIT = 1200


@dataclass
class Way:
    name: str
    prefix: list = field(default_factory=list)
    variables: dict = field(default_factory=dict)


def ways_in(directory):
    log = str(directory / "log")
    return [
        Way("untraced"),
        Way("shim", [], {"LD_PRELOAD": str(SHIM), "CUDAWHY_DIR": str(directory / "events")}),
        Way("cudawhy", [str(CUDAWHY)]),
        Way("LD_DEBUG=libs", [], {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": log}),
        Way("strace -f", [shutil.which("strace"), "-f", "-o", log]),
        Way("ltrace", [shutil.which("ltrace"), "-f", "-o", log]),
    ]


class Bench:
    def __init__(self, directory):
        self.folder = directory
        self.ways = {way.name: way for way in ways_in(directory)}
        self.base = {"PATH": os.environ["PATH"], "HOME": str(directory), "LC_ALL": "C.UTF-8"}

    def run(self, way, *command, **variables):
        way = self.ways[way]
        return subprocess.run(
            [*way.prefix, *map(str, command)],
            env=self.base | way.variables | variables,
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=True,
            timeout=TIME_LIMIT,
        )

    def seconds(self, way, *command):
        """Spawned directly, since subprocess would add a cost of its own to a short command."""
        way = self.ways[way]
        words, environment = [*way.prefix, *map(str, command)], self.base | way.variables
        quiet = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)] if way.prefix else []
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(words[0], words, environment, file_actions=quiet), 0)
        elapsed = time.perf_counter() - start
        assert status == 0, words
        return elapsed

    def cpu_seconds(self, sinks_by_way, *command):
        """User and system time, with stdout and stderr going to the way's sink. The ways run at
        once on one CPU, so that a drift in its speed affects all the same."""
        words, flags = [*map(str, command)], os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        cpus = os.sched_getaffinity(0)
        os.sched_setaffinity(0, [max(cpus)])
        children = {}
        for way, sink in sinks_by_way.items():
            actions = [(os.POSIX_SPAWN_OPEN, 1, sink, flags, 0o600), (os.POSIX_SPAWN_DUP2, 1, 2)]
            environment = self.base | self.ways[way].variables
            children[way] = os.posix_spawn(words[0], words, environment, file_actions=actions)
        os.sched_setaffinity(0, cpus)
        ends = {way: os.wait4(child, 0) for way, child in children.items()}
        assert not any(status for _, status, _ in ends.values()), words
        return {way: usage.ru_utime + usage.ru_stime for way, (_, _, usage) in ends.items()}

    def medians(self, rounds_by_way, measure):
        """The ways take turns, so that a drift in the machine's speed affects all the same."""
        samples = {way: [] for way in rounds_by_way}
        for turn in range(max(rounds_by_way.values())):
            for way, rounds in rounds_by_way.items():
                if turn < rounds:
                    samples[way].append(measure(way))
        return {way: statistics.median(values) for way, values in samples.items()}


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_table(title, *headings):
    print(f"\n## {title}\n")
    print_row(*headings)
    print("|---" * len(headings) + "|")
