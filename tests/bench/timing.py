"""Timing things in turns, so that a busy machine slows both sides of a ratio alike."""

import statistics
import subprocess
import sys
import time
from typing import NamedTuple

from tests.bench import SCALE

# Measured from a small process, because a child's peak counts what it inherits before exec.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Figure(NamedTuple):
    name: str
    value: float
    target: float
    unit: str = "x"
    detail: str = ""

    def __str__(self):
        verdict = "ok" if self.value <= self.target else "MISSED"
        measured = f"{self.value:6.2f}{self.unit} (at most {self.target:g}{self.unit})"
        return f"{verdict:6} {self.name:70} {measured} {self.detail}"


def command(*argv, cwd, stdin=b""):
    argv = [str(arg) for arg in argv]
    return lambda: subprocess.run(argv, cwd=cwd, input=stdin, capture_output=True, check=True)


def fewer(rounds):
    """The rounds for something that takes longer at a larger scale, where it also varies less."""
    return max(rounds // SCALE, 1)


def growing(target):
    """The target for work that grows with the scale, against a baseline that doesn't."""
    return target * SCALE


def ratio(name, subject, baseline, *, target, rounds=21):
    """The ratio of the median times, after one round to warm up unless only one is asked for."""
    times = ([], [])
    for _ in range(rounds + (rounds > 1)):
        for action, taken in zip((subject, baseline), times, strict=True):
            started = time.perf_counter()
            action()
            taken.append(time.perf_counter() - started)
    ours, theirs = (statistics.median(taken[-rounds:]) * 1000 for taken in times)
    return Figure(name, ours / theirs, target, detail=f"{ours:.1f} ms against {theirs:.1f} ms")


def peak_memory(name, *argv, cwd, target):
    peak = int(command(sys.executable, "-c", PEAK, *argv, cwd=cwd)().stdout)
    return Figure(name, peak / (2**20 if sys.platform == "darwin" else 2**10), target, " MB")
