import pytest

from jouet.setup.proxy import process
from tests.support.proxy import Upstream, caller, install_hooks, turn_on


@pytest.fixture(autouse=True)
def upstream(home):
    """It stands in for every vendor, so no test can reach a real one."""
    with Upstream().serve() as server:
        yield server
        process.stop(caller())


@pytest.fixture
def urls(upstream):
    install_hooks("claude", "codex")
    return turn_on()
