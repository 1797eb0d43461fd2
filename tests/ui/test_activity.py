"""The Activity tab: decisions and their way back, the work queue, and the notes served."""

import time

import pytest

from jouet.base import text
from jouet.context.decisions import Saved
from jouet.llm.spending import Spending
from jouet.notes import usage
from tests.context.test_pulls import branches, host, hub  # noqa: F401
from tests.support.github import PROJECT, github  # noqa: F401
from tests.support.notes import add_note, caller_in, sample_project
from tests.support.repos import Repo
from tests.support.transcripts import Claude
from tests.ui.conftest import words
from tests.ui.costs import KEPT, PRICED, follow, guide, press, table, work


@pytest.fixture
def removal(page, repo, home):
    """The preview of removing a section."""
    work(repo, home)
    return follow(page, page.get("savings?fresh=1"), "Remove Deploys")


def test_the_costs_before_and_after_are_the_commands(page, repo, home, jouet, removal):
    press(page, removal, "Apply")
    assert table(page.get("activity?fresh=1"), "Decisions")[1][2] == "no sessions since"
    Claude(home, cwd=repo.path, at=time.time() + 1).say("done", model=PRICED).write()

    what, *sides, _ = table(page.get("activity?fresh=1"), "Decisions")[1]
    [decision] = jouet("context", "--history", "--json").json["decisions"]

    assert what.startswith("Remove section Deploys applied")
    assert f"saved {Saved(**decision['saved'])} a call" in what
    for cell, side in zip(sides, (decision["before"], decision["after"]), strict=True):
        tokens, dollars = side["tokens_per_prompt"], side["cost_per_prompt"]
        expected = f"{text.tokens(tokens)} tokens {text.dollars(dollars, 4)}"
        assert cell.startswith(f"{expected} · {side['sessions']} session")


def test_a_revert_shows_its_diff_and_refuses_a_stale_one(page, repo, removal):
    press(page, removal, "Apply")
    preview = page.get("activity/1")
    assert (
        "+## Deploys" in words(preview) and (repo / "AGENTS.md").read_text().strip() == KEPT.strip()
    )

    cut = (repo / "AGENTS.md").read_text()
    repo.write({"AGENTS.md": "First.\n\n" + cut})
    assert press(page, preview, "Revert").status_code == 409
    repo.write({"AGENTS.md": cut})

    assert "Reverted decision 1" in words(press(page, preview, "Revert"))
    assert (repo / "AGENTS.md").read_text() == guide()
    assert page.get("activity/1").status_code == 409
    assert page.get("activity/2").status_code == 404


def test_a_pull_request_is_previewed_and_then_opened(hub, page, repo, removal):  # noqa: F811
    origin = host(repo, PROJECT)
    assert "pull request" not in words(follow(page, page.get("savings"), "Switch off weather"))

    preview = press(page, removal, "Preview as a pull request")
    assert "-## Deploys" in words(preview) and branches(origin) == ["main"]
    press(page, preview, "Push and open the pull request")

    pending = page.get("activity?fresh=1")
    assert f'href="{hub.pulls[0]["url"]}"' in pending.text and "Deploys pending" in words(pending)
    assert (repo / "AGENTS.md").read_text() == guide()


def test_it_shows_what_waits_and_what_was_spent(page, repo, removal):
    press(page, page.get("savings"), "Shorten Deploys")
    Spending(caller_in(repo)).reserve(1234)

    said = words(page.get("activity"))

    assert "1,234 of" in said and "Shorten waiting about" in said


def test_it_names_the_notes_that_were_served(page, repo):
    note = add_note(sample_project(repo), "Totals are rounded once")
    for served in ({note.id: {}, "0123abcd": {}}, {}):
        serving = usage.Serving(at=time.time(), via="prompt", served=served, tokens=80)
        usage.record(caller_in(repo), serving)

    said = words(page.get("activity"))

    assert "Totals are rounded once 0123abcd, which is gone" in said
    assert said.count("by prompt · 80 tokens") == 1


def test_a_cut_in_another_repository_is_listed(page, home, jouet, tmp_path):
    work(Repo.init(tmp_path / "other"), home)
    press(page, follow(page, page.get("savings?fresh=1&scope=all"), "Remove Deploys"), "Apply")

    assert "Remove section Deploys applied" in words(page.get("activity?fresh=1"))
    assert "No decisions yet" in words(page.get("activity?fresh=1&scope=here"))
    assert "1 decision in other repositories" in jouet("context", "--history").err
