"""A bare `jouet`."""

import itertools
import os
import time

from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.cli.status import report
from jouet.cli.status.parts import Here
from jouet.llm.queue import Queue
from jouet.sync import opt_in, personal_repository
from jouet.wind.notebook import Notebook
from tests.support.hooks import Session
from tests.support.notes import add_note, caller_in, sample_project
from tests.support.sandbox import run
from tests.support.transcripts import Claude, Codex
from tests.wind.test_notebook import rule


def status(caller):
    found = report(Here(caller))
    return {line.part: line.text for line in found.parts}, [step.command for step in found.next]


def stamps(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def test_a_new_user_outside_a_repository_is_sent_to_setup(jouet, home, tmp_path):
    before = stamps(tmp_path)
    said = jouet(cwd=home).out

    assert stamps(tmp_path) == before
    assert "not installed" in said and "not in a git repository" in said
    assert "`jouet setup`" in said
    document = jouet("--json", cwd=home).json
    assert document["next"][0]["command"] == "jouet setup"
    assert document["commands"]["pickup"]


def test_it_tells_of_the_work_in_hand_and_writes_nothing(jouet, repo, tmp_path):
    sample_project(repo)
    add_note(repo)
    add_note(repo, "Rates are fractions", "Never a percentage.", ["shop/tax.py:tax_rate"])
    jouet("setup", "claude", "--yes")
    jouet("handoff", "--no-pr", "--note", "Rates are\nhalf done.")
    tax = repo / "shop/tax.py"
    tax.write_text(tax.read_text().replace("country, 0", "country, 1"))
    Queue(caller_in(repo)).add("verify", "one", {}, estimated_tokens=1200)
    before = stamps(tmp_path)

    parts, steps = status(caller_in(repo))

    assert stamps(tmp_path) == before
    assert parts["hooks"] == "in claude; not fired yet"
    assert parts["handoff"] == "just now, on main: Rates are half done."
    assert parts["notes"] == "1 fresh, 1 stale"
    assert parts["work"] == "1 item waiting for a model, about 1,200 tokens"
    assert steps == ["jouet pickup", "jouet notes check"]

    (repo / ".git/jouet/handoff.md").unlink()
    assert "in another worktree" in status(caller_in(repo))[0]["handoff"]
    run("git", "switch", "-qc", "other", cwd=repo)
    assert status(caller_in(repo))[0]["handoff"] == "none for this branch; 1 for others"


def test_only_running_jobs_are_named(jouet, repo):
    jouet("job", "start", "--name", "server", "--", "sleep", "60")
    try:
        assert status(caller_in(repo))[0]["jobs"] == "1 running: server"
    finally:
        jouet("job", "stop", "server")
    assert "jobs" not in status(caller_in(repo))[0]


def test_only_undecided_suggestions_are_pending(repo, tmp_path):
    notebook = Notebook(caller_in(repo))
    notebook.add([rule("a"), rule("b")])
    notebook.decide("n1", "dismissed")
    before = stamps(tmp_path)

    parts, steps = status(caller_in(repo))

    assert stamps(tmp_path) == before
    assert parts["wind"] == "1 suggestion pending: n2"
    assert "jouet wind" in steps


def test_it_says_when_this_repository_is_left_out_of_sync(repo, tmp_path):
    run("git", "init", "-q", "--bare", "personal.git", cwd=tmp_path)
    personal_repository.join(caller_in(repo), str(tmp_path / "personal.git"), prompts=False)

    assert status(caller_in(repo))[0]["sync"] == "on for your rules, but not this repository"


def test_a_part_that_fails_does_not_stop_the_rest(repo):
    (repo / ".git/jouet").mkdir()
    (repo / ".git/jouet/handoff.md").write_text("scribbles")
    hook_log.fault(caller_in(repo), "claude", "stop", "too slow")

    parts, steps = status(caller_in(repo))

    assert parts["handoff"].startswith("can't tell: ") and "not a handoff" in parts["handoff"]
    assert parts["faults"].startswith("1 in the last day")
    assert (parts["sync"], parts["notes"]) == ("off", "none yet")
    assert "jouet doctor" in steps


def test_notes_that_there_is_no_time_for_are_counted_as_such(repo):
    add_note(sample_project(repo))
    slow = Caller(repo.path, os.environ, os.getpid(), itertools.count(0, 10).__next__)

    assert status(slow)[0]["notes"] == "1 not checked"


def test_it_exits_0_in_a_folder_that_has_been_removed(tmp_path):
    said = run("sh", "-c", "mkdir gone; cd gone; rmdir ../gone; jouet", cwd=tmp_path)

    assert "has been removed" in said.out


def test_another_projects_session_is_not_taken_for_this_ones(home, repo):
    Claude(home, cwd=repo.path).prompt("Hello").write(modified=time.time() - 30 * 86_400)
    Codex(home, cwd="/src/other").prompt("Hello").write(modified=time.time())
    assert status(caller_in(repo))[0]["sessions"].startswith("none here in the last week")

    Claude(home, cwd=repo.path).prompt("Hello").write(modified=time.time() - 7200)
    assert status(caller_in(repo))[0]["sessions"].endswith("in claude")


def test_it_tells_of_open_questions_an_outdated_test_and_a_sync_of_recall_alone(repo, jouet):
    session = Session(repo, env={"JOUET_HOOKS_WORKER": "0"})
    session.ran("pytest")
    session.before("npm publish")
    opt_in.write(repo.path / ".git", opt_in.OptIn(recall=True))
    assert "last test passed\n" in jouet().out

    repo.write({"README.md": "changed\n"})
    said = jouet().out

    assert "last test passed, but the tree has changed" in said
    assert "1 stopped call waiting for your yes" in said
    assert "remembers here, but not this repository's handoffs and notes" in said
