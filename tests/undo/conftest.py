import pytest

from jouet.hook import handlers, turns
from tests.undo.turns import Agent


@pytest.fixture(autouse=True)
def only_turn_handlers(monkeypatch):
    """In this process, hooks only record turns: the rules would stop what these tests undo."""
    for kind, each in handlers.HANDLERS.items():
        ours = tuple(handler for handler in each if handler.__module__ == turns.__name__)
        monkeypatch.setitem(handlers.HANDLERS, kind, ours)


@pytest.fixture
def agent(repo):
    return Agent(repo)
