"""What holds for every tab, and the command that serves them."""

import json
import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from starlette.testclient import TestClient

from jouet.cli.failures import classify
from jouet.rules import authoring
from jouet.ui.app import Site, prose
from jouet.ui.server import MainThread
from jouet.ui.tabs import TABS
from tests.support.hooks import eventually
from tests.support.notes import caller_in
from tests.support.sandbox import BIN
from tests.ui.conftest import ORIGIN, PORT, TOKEN, words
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
    # `jouet wind` would store the note again.
    repo.git("update-ref", "-d", "refs/jouet/wind")
    repo.git("--git-dir", ".git/jouet/store.git", "update-ref", "-d", "refs/spare/jouet/wind")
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


def test_only_the_rules_tab_waits_for_the_main_thread(repo):
    main = MainThread()
    app = Site(caller_in(repo), TOKEN, PORT, classify, main_thread=main).app()
    page = TestClient(app, base_url=f"{ORIGIN}/{TOKEN}/")
    with ThreadPoolExecutor(1) as beside:
        rules = beside.submit(page.get, "rules")
        rules.add_done_callback(lambda _: main.stop())
        meanwhile = page.get("notes").status_code, rules.done()
        main.serve()
    assert meanwhile == (200, False)
    assert "In force" in words(rules.result())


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
    assert "choose from overview, turns, rules" in jouet("ui", "--tab", "nope", code=2).err


def test_at_a_terminal_it_opens_the_browser_through_a_private_file(repo, tmp_path):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.new && mv {opened}.new {opened}\n')
    browser.chmod(0o755)
    ours, theirs = os.openpty()
    env = os.environ | {"BROWSER": str(browser)}
    server = subprocess.Popen([BIN / "jouet", "ui"], cwd=repo, stdout=theirs, env=env)
    with open(ours) as terminal, open(theirs):
        try:
            eventually(opened.exists)
            redirect = Path(opened.read_text().strip().removeprefix("file://"))
            assert f'0;url={terminal.readline().strip()}"' in redirect.read_text()
            assert redirect.stat().st_mode & 0o077 == 0
        finally:
            server.send_signal(signal.SIGINT)
            server.wait(timeout=30)
    assert not redirect.exists()
