"""Run the benchmarks named as arguments, or all. Exits 1 if one breaks or misses a target."""

import os
import pkgutil
import sys
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path
from unittest import mock

from jouet.base.socket_servers import stop_all
from tests.support.sandbox import sealed_environment


def passes(name, folder):
    env = sealed_environment(folder)
    del env["PYTHONPATH"]  # The guard on the real home would slow each new Python.
    passed = True
    try:
        with mock.patch.dict(os.environ, env, clear=True):
            for figure in import_module(f"tests.bench.bench_{name}").measure(folder):
                print(figure, flush=True)
                passed &= figure.value <= figure.target
    except Exception:  # The other benchmarks take minutes, and are still worth having.
        traceback.print_exc()
        passed = False
    stop_all(env)
    return passed


modules = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
missed = False
for name in sys.argv[1:] or [m.removeprefix("bench_") for m in modules if m.startswith("bench_")]:
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        missed |= not passes(name, Path(folder))
    print(f"{'':6} ({name} took {time.monotonic() - started:.0f} s)", flush=True)
sys.exit(missed)
