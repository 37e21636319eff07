"""The `loopscope` command."""

import os
import signal
import subprocess
import sys

from ._program import PROGRAM


def main() -> None:
    command = [str(PROGRAM), *sys.argv[1:]]
    if sys.platform == "win32":
        sys.exit(subprocess.call(command))
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(PROGRAM, command)


if __name__ == "__main__":
    main()
