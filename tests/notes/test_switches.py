"""The ways of serving that are off by default, and usage across the machine."""

import os
import random
import shutil

import pytest

from jouet.notes import holdout, holdout_effect, serving
from jouet.notes.learning.skills import past_use
from jouet.notes.usage_report import machine_report, report
from tests.hook.test_notes import ASKED, EDITED, edit, hook
from tests.support.notes import add_note, caller_in, sample_project
from tests.support.repos import Repo
from tests.support.transcripts import Claude, Codex

RETRY = "add backoff to retryRequest"
SKILL = ".claude/skills/money/SKILL.md"


@pytest.fixture
def shop(repo):
    add_note(sample_project(repo))
    add_note(repo, "A fetch is sent twice", "No backoff.", ["web/client.ts:retryRequest"], "map")
    return repo


def sessions(repo, group, number):
    caller = caller_in(repo, JOUET_NOTES_HOLDOUT="1")
    ids = (f"session-{n}" for n in range(200))
    return [id for id in ids if holdout.group_of(caller, id) == group][:number]


def test_a_stale_note_is_served_under_its_banner_only_if_that_is_switched_on(shop):
    shop.write(EDITED)

    assert hook(shop, "prompt", prompt=ASKED) == ""
    told = hook(shop, "prompt", prompt=ASKED, env={"JOUET_NOTES_SERVE_STALE": "1"})
    assert "STALE, check it against the code" in told


def test_a_holdout_withholds_no_rule_and_nothing_that_is_asked_for(shop):
    (session,) = sessions(shop, "withheld", 1)
    os.environ["JOUET_NOTES_HOLDOUT"] = "1"

    assert hook(shop, "prompt", session=session, prompt=RETRY) == ""
    assert "rounded once" in hook(shop, "prompt", session=session, prompt=ASKED)
    assert serving.orient(caller_in(shop), RETRY, session=session, via="mcp").notes
    found = report(caller_in(shop), 1)
    assert (found.misses, found.hit_rate, found.holdout.changes) == ({"held_out": 1}, 1, [])

    del os.environ["JOUET_NOTES_HOLDOUT"]
    assert "No backoff" in hook(shop, "prompt", session=session, prompt=RETRY)


def test_usage_gives_the_effect_of_notes_with_its_interval(home, shop, jouet):
    caller = caller_in(shop, JOUET_NOTES_HOLDOUT="1")
    for group, tokens in (("served", 1000), ("withheld", 2000)):
        for number, id in enumerate(sessions(shop, group, 6)):
            serving.orient(caller, RETRY, session=id, via="prompt")
            if number:
                Claude(home, id).say("done", tokens=(tokens + number * 10, 0, 0, 0)).write()

    said = jouet("notes", "usage").out

    assert "Holdout: 5 sessions with notes, 5 without, 2 with no token counts." in said
    assert "Tokens in a session with notes: -49% (95% interval -50% to -48%).\n" in said
    assert "Tool calls in a session with notes: +0%" in said and "could be chance" in said


def test_the_interval_seldom_shows_an_effect_where_there_is_none():
    rng = random.Random(0)

    def drawn(number):
        return [int(rng.lognormvariate(12, 1.5)) for _ in range(number)]

    changes = [holdout_effect.compare("tokens", drawn(20), drawn(5)) for _ in range(400)]
    assert 0.93 < sum(each.low <= 0 <= each.high for each in changes) / 400 < 1


def test_usage_adds_up_the_repositories_of_the_machine(home, shop, jouet):
    other = sample_project(Repo.init(home / "other"))
    add_note(other)
    for repo, request in ((shop, ASKED), (shop, "bake a loaf"), (other, ASKED)):
        serving.orient(caller_in(repo), request, via="command")

    found = jouet("notes", "usage", "--machine", "--json", cwd=home).json

    assert (found["requests"], found["hits"]) == (3, 2)
    rows = [(each["path"], each["requests"]) for each in found["repositories"]]
    assert rows == [(str(shop.path), 2), (str(other.path), 1)]
    shutil.rmtree(other.path)
    assert machine_report(caller_in(shop), 1).requests == 2


def test_a_skill_is_suggested_once_for_files_like_those_it_was_used_on(home, repo, jouet):
    sample_project(repo).commit({SKILL: "---\nname: money\n---\nCount in cents.\n"})
    Claude(home, cwd=repo.path).tool("Skill", {"skill": "money"}).edit(repo / "shop/tax.py").write()
    Claude(home, cwd=repo.path).edit(repo / "web/client.ts").write()
    past_use.recount(caller_in(repo))
    on = {"JOUET_NOTES_SUGGEST_SKILLS": "1"}
    assert hook(repo, "post-tool", env=on, **edit()) == ""  # One session is no habit.
    Codex(home, cwd=repo.path).shell(f"cat {SKILL}").edit(repo / "shop/cart.py").write()

    assert jouet("notes", "skills", "suggest", "shop/new.py").out == f"money\t{SKILL}\t2 of 2\n"

    assert hook(repo, "post-tool", **edit()) == ""
    assert hook(repo, "post-tool", env=on, **edit("web/client.ts")) == ""
    assert SKILL in hook(repo, "post-tool", env=on, **edit())
    assert hook(repo, "post-tool", env=on, **edit("shop/tax.py")) == ""
    assert "outside the repository" in jouet("notes", "skills", "suggest", "/x.py", code=4).err
