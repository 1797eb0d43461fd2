"""What a page's reader has before its first command: a small project, and some past."""

import json
import os
import time
from pathlib import Path

from tests.support.context import ROOMY, Claude
from tests.support.hooks import Session
from tests.support.mise import mise_environment
from tests.support.repos import Repo
from tests.support.sandbox import run, sealed_environment
from tests.undo.turns import Agent

CART = "def total(prices):\n    return round(sum(prices), 2)\n"
HOUR = 3600
DAY = 24 * HOUR
LESSON = {
    "kind": "rule",
    "title": "Totals are rounded once",
    "answers": ["Why is the total a cent off?"],
    "body": "cart.py:total rounds the sum. Rounding each line makes invoices a cent off.",
    "deps": ["cart.py:total"],
}


def shop(home):
    """A project with one commit, on a machine that has Claude Code."""
    (home / ".claude").mkdir()
    repo = Repo.init(home / "shop")
    repo.commit({"cart.py": CART, "README.md": "A shop.\n"}, "Add the cart")
    return repo


def habits(home, repo):
    """Sessions that keep trying a missing tool, typing one long line and waiting for CI."""
    for feature in ("discount", "invoice", "refund"):
        session = _session(home, repo).prompt(f"Add the {feature}.").read(repo / "cart.py")
        session.shell("rg total", "rg: command not found", exit_code=127).shell("grep -r total .")
        session.shell("ruff check . && pytest -q --cov", seconds=40)
        session.shell("sleep 60 && gh pr checks", seconds=61).say("Shipped.").write()


def habits_and_mise(home, repo):
    habits(home, repo)
    os.environ.update(mise_environment(os.environ))


def a_lesson(home, repo):
    """A session with a correction, and a stand-in for `claude -p` that draws the lesson from it."""
    session = _session(home, repo).prompt("Why is the total a cent off?").edit(repo / "cart.py")
    session.prompt("no, never round a line").edit(repo / "cart.py").say("Only the sum is rounded.")
    session.write(modified=session.at)
    del os.environ["JOUET_LEARN"]
    model = home / "bin/claude"
    model.parent.mkdir()
    reply = json.dumps({"notes": [LESSON], "assessments": []})
    model.write_text(f"#!/bin/sh\ngrep '^Lease:'\necho '{reply}'\n")
    model.chmod(0o755)
    os.environ["PATH"] += os.pathsep + str(model.parent)


def a_past_fix(home, repo):
    """A session wrote the second line of the cart."""
    session = Claude(home, "5e551011", cwd=repo.path)
    session.prompt("Invoices are a cent off. Find out why.", gitBranch="main")
    session.tool("Edit", {"file_path": str(repo / "cart.py"), "new_string": CART.split("\n")[1]})
    session.shell("pytest -q").say("Each line was rounded. Now only the sum is.").write()


def an_idle_server(home, repo):
    """Sessions that all carry two MCP servers, and call only one."""
    servers = {name: {"command": name} for name in ("db", "weather")}
    (home / ".claude.json").write_text(json.dumps({"mcpServers": servers}))
    yesterday_noon = (time.time() // DAY - 0.5) * DAY  # So that no session straddles two weeks.
    for _ in range(6):
        session = Claude(home, cwd=repo.path, at=yesterday_noon).servers(db=2000, weather=12000)
        session.prompt("Fix the cart.").use_server("db")
        for _ in range(3):
            session.read(repo / "cart.py", tokens=ROOMY).edit(repo / "cart.py", tokens=ROOMY)
        session.shell("pytest", seconds=20, tokens=ROOMY)
        for _ in range(2):
            session.shell("sleep 60 && gh pr checks", seconds=61, tokens=ROOMY)
        for record in session.records:
            if record["type"] == "assistant":
                record["message"]["model"] = "claude-sonnet-4-5"
        session.write()


def a_reset(home, repo):
    """An agent has thrown an edit away."""
    (repo / "cart.py").write_text(CART + "TAX = 0.2\n")
    Session(repo.path).before("git reset --hard")
    repo.git("reset", "--hard")


def a_desktop(home, repo):
    """A second machine with a clone, and a drive that both can reach."""
    env = sealed_environment(home.parent / "desktop")
    other = Path(env["HOME"])
    Repo.init(home / "drive/jouet-state.git", "--bare")
    (other / "drive").symlink_to(home / "drive")
    run("git", "clone", repo.path, cwd=other)
    return {"desktop": env | {"GUARD_LOG": os.environ["GUARD_LOG"]}}


def _session(home, repo):
    return Claude(home, cwd=repo.path, at=time.time() - HOUR)


def a_fix_and_an_accident(home, repo):
    """After a past fix, an agent deletes a file that was never committed."""
    a_past_fix(home, repo)
    repo.write({"ideas.md": "Free shipping over 50.\n"})
    with Agent(repo.path).turn("Tidy up") as agent:
        agent.run("rm ideas.md")
