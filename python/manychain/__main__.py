"""The `manychain` command: the same code as the binary that Cargo builds."""

import signal
import sys

from . import _core


def main() -> int:
    # Python's own handler would put off Ctrl-C until the command returns.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.main(["manychain", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
