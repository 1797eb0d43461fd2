"""Run the benchmarks named as arguments, or all. Exits 1 if a target is missed."""

import os
import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from unittest import mock

from jouet.hook.install import stop_workers
from tests.support.sandbox import sealed_environment

modules = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
missed = False
for name in sys.argv[1:] or [m.removeprefix("bench_") for m in modules if m.startswith("bench_")]:
    with tempfile.TemporaryDirectory() as folder:
        env = sealed_environment(Path(folder))
        del env["PYTHONPATH"]  # The guard on the real home would slow each new Python.
        with mock.patch.dict(os.environ, env, clear=True):
            for figure in import_module(f"tests.bench.bench_{name}").measure(Path(folder)):
                print(figure, flush=True)
                missed |= figure.value > figure.target
        stop_workers(env)
sys.exit(missed)
