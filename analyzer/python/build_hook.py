"""Hatchling's hook: builds the C programs with make, and puts them in the wheel."""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PROGRAMS = ["cudawhy", "libcudawhy.so", "cudawhy-probe"]
CPUS = ["x86_64", "aarch64"]


class ProgramsHook(BuildHookInterface):  # type: ignore[type-arg]  # Generic in some releases.
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        cpu = platform.machine()
        if sys.platform != "linux" or cpu not in CPUS:
            sys.exit(f"cudawhy is for Linux on {' and '.join(CPUS)}, not {sys.platform} on {cpu}")
        self.run("make", "-s", f"-j{len(os.sched_getaffinity(0))}", "all", "BUILD=build")
        self.staging = tempfile.TemporaryDirectory(prefix="cudawhy-wheel-")
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-manylinux2014_{cpu}"
        for name in PROGRAMS:
            staged = os.path.join(self.staging.name, name)
            self.run("strip", "--strip-debug", "-o", staged, f"build/{name}")
            # All three are scripts, since `pip install --target` drops a wheel's lib/.
            build_data["shared_scripts"][staged] = name
            # The package gets its own copies, since it cannot know where scripts are installed.
            if version != "editable":
                build_data["force_include"][staged] = f"cudawhy/bin/{name}"
        self.add_notices(build_data["force_include"])

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.staging.cleanup()

    def run(self, *command: str) -> None:
        """Does not capture the output, which the installer shows after a failure."""
        if not shutil.which(command[0]):
            sys.exit(f"cudawhy cannot be built without {command[0]}, which is not installed")
        if subprocess.run(command, cwd=self.root, stdin=subprocess.DEVNULL).returncode:
            sys.exit(f"cudawhy cannot be built: {command[0]} failed, for the reason above")

    def add_notices(self, files: dict[str, str]) -> None:
        notices = Path(self.staging.name, "THIRD-PARTY-NOTICES")
        with notices.open("wb") as output:
            script = Path(self.root, "analyzer/release/notices")
            is_complete = subprocess.run(["sh", script], stdout=output).returncode == 0
        # A local install from source distributes nothing, and the system may have no dpkg.
        if not is_complete and os.environ.get("CUDAWHY_REQUIRE_NOTICES"):
            sys.exit("cudawhy: a wheel without those notices must not be distributed")
        files[str(notices)] = f"cudawhy-{self.metadata.version}.dist-info/licenses/{notices.name}"
