"""The commands that cut context ask first, and the history says whether a cut helped."""

import os
import time

import pytest

from jouet.base.caller import Caller
from jouet.context import actions, decision_history, decisions, rows, shortening
from jouet.context.rows import Row
from jouet.llm.queue import Queue
from tests.support.context import Claude
from tests.support.notes import caller_in
from tests.support.transcripts import Codex
from tests.ui.costs import work

DEPLOYS = "## Deploys\n\n" + "Please do remember to run `make ship` when you deploy.\n" * 5
GUIDE = f"# Guide\n\nBe kind.\n\n{DEPLOYS}"
HOUR = 3600


def test_a_section_goes_only_after_a_yes_and_comes_back(repo, jouet):
    repo.commit({"AGENTS.md": GUIDE})

    unflagged = jouet("context", "apply", "Deploys", "--yes", code=2)
    piped = jouet("context", "apply", "Deploys", "--remove", stdin="y\n", code=4)
    dry = jouet("context", "apply", "Deploys", "--remove", "--dry-run", "--yes", "--json").json

    assert "--remove or --shorten" in unflagged.err
    assert "-## Deploys" in piped.out and dry["diff"] in piped.out and "applied" not in dry
    assert not repo.git("status", "--porcelain")

    assert "revert 1" in jouet("context", "apply", "Deploys", "--remove", "--yes").out
    assert (repo / "AGENTS.md").read_text() == "# Guide\n\nBe kind.\n\n"
    cells = jouet("context", "--history").out.rstrip().split("\t")
    assert cells[2:5] == ["remove section Deploys", "command", "applied"]
    assert cells[-1] == "no sessions since"

    assert "+## Deploys" in jouet("context", "revert", "1", "--yes").out
    assert not repo.git("status", "--porcelain")


def test_shortening_waits_for_a_model_and_then_shows_its_text(repo, jouet):
    repo.commit({"AGENTS.md": GUIDE})
    caller = caller_in(repo)

    queued = jouet("context", "apply", "Deploys", "--shorten", "--yes")

    assert "1 item queued" in queued.out and not repo.git("status", "--porcelain")
    (entry,) = Queue(caller).entries()
    shortening.KIND.accept(caller, entry.item, '{"section": "## Deploys\\n\\nRun `make ship`."}')
    assert "+Run `make ship`." in jouet("context", "apply", "Deploys", "--shorten", "--yes").out
    assert (repo / "AGENTS.md").read_text().endswith("## Deploys\n\nRun `make ship`.\n")


def test_with_the_runner_on_one_call_shows_the_shorter_text(repo, jouet, tmp_path, monkeypatch):
    repo.commit({"AGENTS.md": GUIDE})
    (tmp_path / "reply").write_text('{"section": "## Deploys\\n\\nRun `make ship`."}')
    monkeypatch.setenv("JOUET_WORK_RUNNER", "1")
    monkeypatch.setenv("JOUET_WORK_COMMAND", f"cat {tmp_path}/reply")

    assert "+Run `make ship`." in jouet("context", "apply", "Deploys", "--shorten", code=4).out
    assert not repo.git("status", "--porcelain")


def test_all_before_apply_switches_off_for_every_repository(repo, home, jouet):
    work(repo, home)
    Claude(home, cwd=home).servers(weather=4000).work(1).write()

    def changed(*scope):
        return jouet("context", *scope, "apply", "weather", "--dry-run", "--json").json["files"]

    assert changed() == [str(repo / ".claude/settings.local.json")]
    assert changed("--all") == [str(home / ".claude/settings.json")]


def test_dismissing_needs_a_yes_too(repo, jouet):
    repo.commit({"AGENTS.md": GUIDE})
    caller = caller_in(repo)

    jouet("context", "dismiss", "Deploys", code=4)
    assert not decisions.standing(caller)
    jouet("context", "dismiss", "Deploys", "--yes")
    assert decisions.standing(caller) == {rows.find(caller, "Deploys").key}


def test_the_history_compares_sums_over_the_sessions_on_each_side(home, repo, tmp_path):
    now = time.time()

    def session(hours_ago, *inputs, cwd=repo.path, model="claude-opus-4-7"):
        transcript = Claude(home, cwd=cwd, at=now - hours_ago * HOUR).prompt("go")
        for tokens in inputs:
            transcript.say("done", tokens=(tokens, 0, 0, 0), model=model)
        transcript.write()

    def hours_ago(hours):
        return Caller(repo.path, dict(os.environ), 1, lambda: now - hours * HOUR)

    session(9, 1000, 1000, 1000)
    session(8, 5000)
    session(4, 400)
    session(3, 800, model="unheard-of")
    session(3, 90_000, cwd=tmp_path / "elsewhere")
    Codex(home, cwd=repo.path, at=now - 3 * HOUR).prompt("go").say("done").write()
    session(1, 70_000)
    row = Row("k", "skill", "knit", "claude", str(repo.path))
    caller = hours_ago(5)
    actions.apply(caller, actions.preview(caller, [row], "off"), via="page")
    actions.apply(hours_ago(2), actions.revert_preview(caller, 1), via="page")

    (decision,) = decision_history.history(caller_in(repo))

    before, after = decision.before, decision.after
    assert (before.sessions, before.prompts, before.tokens_per_prompt) == (2, 4, 2000)
    assert (after.sessions, after.prompts, after.tokens_per_prompt) == (2, 2, 600)
    assert after.cost_per_prompt == pytest.approx(before.cost_per_prompt * 400 / 2000)
    assert decision.saved.cost_per_prompt == before.cost_per_prompt - after.cost_per_prompt
    assert str(decision.saved).startswith("1.4k tokens, $0.00")
    assert str(decisions.Saved(-1200, -0.5)) == "-1.2k tokens, -$0.5000"


def test_a_switch_in_one_repository_is_no_decision_in_another(repo):
    here, there = caller_in(repo), caller_in(repo.clone("other"))
    row = Row("k", "skill", "knit", "claude", str(repo.path))
    preview = actions.preview(here, [row], "off")

    actions.apply(here, preview, via="command")

    assert "git doesn't ignore" in preview.warnings[0]
    assert not decision_history.history(there) and not decisions.standing(there)
    assert [one.number for one in decision_history.history(there, everywhere=True)] == [1]
