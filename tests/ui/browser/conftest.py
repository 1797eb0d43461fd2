"""`jouet ui` as a process, and Chromium pointed at it."""

import json
import shutil
import signal
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.sandbox import BIN, sealed_environment

CHROMIUM = shutil.which("chromium")
PATIENCE_MS = 20_000


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    assert CHROMIUM, "these tests need `chromium` on PATH"
    expect.set_options(timeout=PATIENCE_MS)
    env = sealed_environment(tmp_path_factory.mktemp("b"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, env=env)


@pytest.fixture
def browse(browser, repo):
    """`browse("--tab", "notes", color_scheme="dark")` starts the page and returns a tab on it.

    A script's error, a breach of the page's policy or a request to elsewhere fails the test.
    """
    servers, contexts, faults = [], [], []

    def browse(*args, cwd=repo, **options):
        command = [BIN / "jouet", "ui", "--json", *args]
        servers.append(subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE))
        url = json.loads(servers[-1].stdout.readline())["url"]
        root = url.rpartition("/")[0] + "/"
        contexts.append(browser.new_context(base_url=root, **options))
        tab = contexts[-1].new_page()
        tab.set_default_timeout(PATIENCE_MS)
        tab.on("pageerror", faults.append)
        tab.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        tab.on("request", lambda asked: asked.url.startswith(root) or faults.append(asked.url))
        tab.goto(url)
        return tab

    yield browse
    for context in contexts:
        context.close()
    for server in servers:
        server.send_signal(signal.SIGINT)
        server.communicate(timeout=30)
    assert faults == []
