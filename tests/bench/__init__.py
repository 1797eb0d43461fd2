"""Benchmarks. Each module has `measure(folder)`, which yields figures taken side by side."""

import os

# These are read before the environment is sealed.
CORPUS = os.environ.get("CORPUS")
SCALE = int(os.environ.get("SCALE") or 1)
