import os

import pytest

from jouet.base.caller import Caller
from jouet.cli.failures import classify
from jouet.routines import library, running
from jouet.routines.primitives import Console
from tests.support.github import github  # noqa: F401
from tests.support.pitchfork import pitchfork  # noqa: F401


@pytest.fixture
def save(home):
    """Writes one of the user's routines."""

    def save(text, file="mine.lua"):
        path = home / ".config/jouet/routines" / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return save


@pytest.fixture
def lua(save, repo):
    """Runs Lua as a routine, without the command line. `lua.said` has its lines and warnings."""

    def lua(text, *args, limits=running.LIMITS, **env):
        save(text)
        caller = Caller(repo.path, os.environ | env, os.getpid())
        console = Console(lua.said.append, lua.said.append)
        routine = library.runnable(caller, "mine")
        return running.run(caller, routine, args, console, classify, limits)

    lua.said = []
    return lua
