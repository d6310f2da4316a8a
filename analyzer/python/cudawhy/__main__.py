"""`python -m cudawhy`: execs the program, after undoing Python's changes at start-up."""

import contextlib
import os
import signal
import sys

from ._programs import Error, path_of

STATUS_OF_OWN_FAILURE = 125


def restore_locale() -> None:
    """Python sets LC_CTYPE when it starts in the C locale. /proc has the original value."""
    with contextlib.suppress(OSError), open("/proc/self/environ", "rb") as file:
        original = dict(entry.partition(b"=")[::2] for entry in file.read().split(b"\0"))
        if b"LC_CTYPE" in original:
            os.environb[b"LC_CTYPE"] = original[b"LC_CTYPE"]
        else:
            os.environb.pop(b"LC_CTYPE", None)


def main() -> int:
    restore_locale()
    # Python ignores these, and does not record their earlier action. The default is likeliest.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    try:
        program = path_of("cudawhy")
        os.execv(program, [program, *sys.argv[1:]])
    except (Error, OSError) as error:
        print(f"cudawhy: cannot start: {error}", file=sys.stderr)
        return STATUS_OF_OWN_FAILURE


if __name__ == "__main__":
    sys.exit(main())
