import os

import pytest

from jouet.base.caller import Caller
from jouet.llm.queue import Queue


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def caller(home, clock):
    def caller(**env):
        return Caller(home, os.environ | env, os.getpid(), clock)

    return caller


@pytest.fixture
def queue(caller):
    return Queue(caller())
