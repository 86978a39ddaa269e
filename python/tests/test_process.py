"""The GIL, Ctrl-C and the progress bar."""

import os
import pty
import signal
import subprocess
import sys
import termios
import time

import pytest

import manychain
from support import DATA, assert_same_draws

QUARTIC = str(DATA / "quartic.stan")
SLOW = {"proposal": "walk", "scale": 1, "thin": 2000, "seed": 1, "no_summary": True}


def wait_for_draws(run, process):
    while not any(run.glob("draws/*.parquet")):
        assert process.poll() is None
        time.sleep(0.02)


@pytest.mark.parametrize("model", [f"{QUARTIC!r}", "log_density=lambda x: -x[:, 0]**4, init=0"])
def test_ctrl_c_stops_a_run_that_can_then_be_resumed(model, tmp_path):
    # A Python thread sends the signal, which it can do only if the run has released the GIL.
    script = f"""
import os, pathlib, signal, threading, time, manychain
def interrupt():
    while not any(pathlib.Path("run/draws").glob("*.parquet")):
        time.sleep(0.02)
    os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt).start()
manychain.sample({model}, draws=10**5, chains=8, out="run", **{SLOW})
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert done.stderr.endswith("KeyboardInterrupt\nTo carry on: manychain.resume('run')\n")
    stopped = manychain.Fit(manychain._core.Fit.draws_in(tmp_path / "run", False))
    assert 0 < stopped.draws < 10**5
    if "stan" in model:
        resumed = manychain.resume(tmp_path / "run", draws=stopped.draws + 3)
        assert_same_draws(resumed, manychain.sample(QUARTIC, draws=resumed.draws, chains=8, **SLOW))


def test_ctrl_c_stops_the_packages_command_cleanly(tmp_path):
    words = ["sample", QUARTIC, "--draws=10000", "--thin=20000", "--out", tmp_path]
    process = subprocess.Popen([sys.executable, "-m", "manychain", *words], stderr=subprocess.PIPE)
    wait_for_draws(tmp_path, process)
    process.send_signal(signal.SIGINT)
    assert b"To carry on: manychain resume" in process.communicate(timeout=60)[1]
    assert process.returncode == 130


@pytest.mark.parametrize(
    ("place", "quiet", "is_shown"),
    [
        ("terminal", False, True),
        ("terminal", True, False),
        ("notebook", False, True),
        ("pipe", False, False),
    ],
)
def test_progress_shows_in_a_terminal_and_a_notebook(place, quiet, is_shown):
    script = f"""
import sys, time, manychain
if {place == "notebook"}:
    sys.modules["ipykernel"] = sys
def slow(x):
    time.sleep(0.01)
    return -x[:, 0]**4
run = dict(init=0, scale=1, warmup=0, draws=50, no_summary=True)
manychain.sample(log_density=slow, quiet={quiet}, **run)
print("end", file=sys.stderr)
"""
    reader, writer = pty.openpty() if place == "terminal" else os.pipe()
    if place == "terminal":
        termios.tcsetwinsize(writer, (24, 100))
    subprocess.run([sys.executable, "-c", script], stderr=writer, check=True, timeout=60)
    shown = b""
    while b"end" not in shown:
        shown += os.read(reader, 1 << 16)
    assert (b"sampling" in shown and b"/50" in shown) == is_shown
    os.close(reader)
    os.close(writer)
