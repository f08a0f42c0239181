import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest


@pytest.fixture
def ctrl_c():
    """Presses Ctrl-C from another thread, which can do so only if the GIL is free."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
    yield timer.start
    timer.cancel()
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def ca(tmp_path):
    """Runs the command that `cargo build` has made, in the test's folder."""

    def run(line, code=0):
        binary = Path(__file__).parents[3] / "target/debug/ca"
        ran = subprocess.run([binary, *line.split()], cwd=tmp_path, capture_output=True, text=True)
        assert ran.returncode == code, ran.stderr

    return run
