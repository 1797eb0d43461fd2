"""The page in this process, asked as a browser on it would ask."""

import os
import time
from html.parser import HTMLParser
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from jouet.base.caller import Caller
from jouet.cli.failures import classify
from jouet.ui.app import Site

TOKEN = "the-token"
PORT = 8123
ORIGIN = f"http://127.0.0.1:{PORT}"


class Words(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.pieces = []
        self.feed(html)

    def handle_data(self, data):
        self.pieces.append(data)

    def handle_endtag(self, tag):
        self.pieces.append("" if tag == "code" else " ")


def words(response):
    """What a reader sees of a response, on one line."""
    return " ".join("".join(Words(response.text).pieces).split())


@pytest.fixture
def open_page(home):
    """`open_page(folder).get("notes?status=stale")`, or `.post(path, data=fields)`."""

    def open_page(cwd, *, everywhere=False, clock=time.time):
        caller = Caller(Path(cwd), dict(os.environ), os.getpid(), clock)
        app = Site(caller, TOKEN, PORT, classify, everywhere).app()
        return TestClient(app, base_url=f"{ORIGIN}/{TOKEN}/", headers={"Origin": ORIGIN})

    return open_page


@pytest.fixture
def page(open_page, repo):
    return open_page(repo)
