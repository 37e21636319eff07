"""The program and the site that the wheel holds."""

import functools
import subprocess
import sys
from pathlib import Path

from ._errors import Error

PROGRAM = Path(__file__).with_name("bin") / ("loopscope.exe" if sys.platform == "win32" else "loopscope")
SITE = PROGRAM.with_name("site")


# A recording is checked each time that its script is asked for, and verdicts may take seconds.
@functools.lru_cache(maxsize=16)
def output(command: str, script: str, *flags: str) -> str:
    """What a command prints for a script. One that finds the script at fault still prints its answer."""
    done = subprocess.run([PROGRAM, command, "-", *flags], input=script, capture_output=True, encoding="utf-8", check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        raise Error(done.stderr.strip() or f"`loopscope {command}` ended with status {done.returncode}")
    return done.stdout
