"""Python virtual environments. The demo uses this too, so it needs only the standard library."""

import sys
import venv


class Environment:
    """An empty Python virtual environment."""

    def __init__(self, prefix):
        venv.create(prefix, symlinks=True)
        self.prefix = prefix
        self.python = prefix / "bin/python"
        self.site = prefix / f"lib/python3.{sys.version_info.minor}/site-packages"
