import os

import pytest

from jouet.base.caller import Caller
from jouet.store.checkout import Checkout
from tests.support.github import github  # noqa: F401


@pytest.fixture
def here(repo):
    """The checkout as a command would see it now, on the branch `feature`."""
    repo.git("switch", "-c", "feature")
    return lambda **env: Checkout.of(Caller(repo.path, os.environ | env, os.getpid()))


@pytest.fixture
def program(tmp_path):
    """Puts a shell script on PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"

    def program(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return program
