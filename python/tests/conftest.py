"""`./dev test python` runs these tests where the wheel is installed."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

COMMAND = Path(sys.executable).with_name("loopscope")

Run = Callable[..., dict[str, Any]]


@pytest.fixture
def run(tmp_path: Path) -> Run:
    """Gives the outputs of a script in the interpreter."""

    def outputs(script: str, /, **inputs: Any) -> dict[str, Any]:
        np.savez(tmp_path / "in.npz", **inputs)
        command = [str(COMMAND), "run", "-", "--backend=interp", "--inputs=in.npz", "--outputs=out.npz"]
        done = subprocess.run(command, input=script, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{done.stderr}\n{script}"
        return dict(np.load(tmp_path / "out.npz"))

    return outputs
