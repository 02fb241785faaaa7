"""The `kmodel` command of a pip installation, which becomes the real one."""

import os
import signal
import sys

from ._process import PROGRAM


def main() -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(PROGRAM, ["kmodel", *sys.argv[1:]])


if __name__ == "__main__":
    main()
