"""The `castlist` command."""

import signal
import sys

from castlist import _core


def main() -> int:
    # Python's handlers would wait for Rust to return; a command stops like any other program.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.run(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
