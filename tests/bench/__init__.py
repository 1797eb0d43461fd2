"""Benchmarks. Each module has `measure(folder)`, which yields figures taken side by side."""

import os

CORPUS = os.environ.get("CORPUS")  # Read before the environment is sealed.
