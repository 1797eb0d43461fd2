"""What holds for every tab, and the command that serves them."""

import json
import os
import signal
import socket
import subprocess
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

from jouet.rules import authoring
from jouet.ui.drawing import prose
from jouet.ui.tabs import TABS
from tests.support.hooks import eventually
from tests.support.notes import caller_in
from tests.support.sandbox import BIN
from tests.ui.conftest import words
from tests.ui.scenes import RULE, fresh_and_stale_notes, handoff, wind_note


@pytest.mark.parametrize("tab", TABS)
def test_outside_a_repository_each_tab_says_how_to_get_something_to_show(open_page, home, tab):
    empty = open_page(home).get(tab)

    assert empty.status_code == 200
    assert 'class="empty"' in empty.text


def test_looking_changes_nothing(page, repo, home):
    _, stale = fresh_and_stale_notes(repo)
    handoff(repo)
    wind_note(repo)
    written = authoring.create(caller_in(repo), "no-pip", RULE, beside=home)
    with open(written.path, "a") as rule:
        rule.write("# Edited by hand.\n")

    def stored():
        files = (path for top in (repo.path, home) for path in top.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files if ".cache" not in path.parts}

    before = stored()
    for path in ("overview", "overview/n1", "rules", "notes?q=totals", f"notes/{stale.id}"):
        assert page.get(path).status_code == 200
    for path in ("overview/n1/adopt", "overview/n1/dismiss", f"notes/{stale.id}/archive"):
        assert page.get(path).status_code == 404

    assert stored() == before


def test_a_link_cannot_put_words_on_the_page(page):
    assert "Run this" not in words(page.get("overview?said=Run this"))


def test_only_code_spans_are_markup():
    assert prose("`<b>` and ``a`b`` <i>") == "<code>&lt;b&gt;</code> and <code>a`b</code> &lt;i&gt;"


def test_the_command_listens_on_loopback_and_prints_nothing_but_its_address(repo):
    command = [BIN / "jouet", "ui", "--json", "--tab", "notes"]
    server = subprocess.Popen(command, cwd=repo, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    try:
        started = json.loads(server.stdout.readline())
        with build_opener(ProxyHandler({})).open(started["url"]) as answer:
            assert b"No notes yet" in answer.read()
        sockets = psutil.Process(server.pid).net_connections()
        assert [s.laddr for s in sockets if s.status == "LISTEN"] == [
            ("127.0.0.1", started["port"])
        ]
    finally:
        server.send_signal(signal.SIGINT)
        rest = server.communicate(timeout=30)

    assert (server.returncode, *rest) == (0, b"", b"")


def test_a_busy_port_and_an_unknown_tab_are_named(jouet):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is in use" in jouet("ui", "--port", port, code=4).err
    assert "choose from overview, rules" in jouet("ui", "--tab", "nope", code=2).err


def test_at_a_terminal_it_opens_the_browser(repo, tmp_path):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.new && mv {opened}.new {opened}\n')
    browser.chmod(0o755)
    ours, theirs = os.openpty()
    env = os.environ | {"BROWSER": str(browser)}
    server = subprocess.Popen([BIN / "jouet", "ui"], cwd=repo, stdout=theirs, env=env)
    with open(ours) as terminal, open(theirs):
        try:
            eventually(opened.exists)
            assert opened.read_text() == terminal.readline()
        finally:
            server.terminate()
            server.wait(timeout=30)
