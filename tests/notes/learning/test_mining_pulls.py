"""Mining pull requests, on a local GitHub that has the real one's schema."""

import os

import pytest

from jouet.base.errors import Remote
from jouet.notes import store
from jouet.notes.learning.mining import find_changes
from tests.notes.learning.test_mining import FIXED_TAX, NOTHING, RULE, mine, plan, titles
from tests.support.github import github
from tests.support.learning import answer_next, claim
from tests.support.notes import checkout_of, sample_project

__all__ = ["github"]

TITLE = "Fix untaxed orders"
BOT = {"__typename": "Bot", "login": "coverage"}


def land(repo, github, how, **fields):
    """Merge a pull request of two commits in one of GitHub's three ways."""
    base = sample_project(repo).git("rev-parse", "HEAD")
    repo.git("switch", "-c", "topic")
    repo.commit({"shop/tax.py": FIXED_TAX}, "Fix the fallback")
    repo.commit({"shop/rates.py": "STANDARD = 0.2\n"}, "Fix the rate's name")
    repo.git("switch", "main")
    if how == "merge":
        repo.git("merge", "--no-ff", "topic", "-m", f"Merge pull request #1 from a/b\n\n{TITLE}")
    elif how == "squash":
        repo.git("merge", "--squash", "topic")
        repo.commit({}, f"{TITLE} (#1)")
    else:
        repo.git("merge", "--ff-only", "topic")
    usual = {"state": "MERGED", "title": TITLE, "body": "<!-- Say why -->Customs complained."}
    pull = github.pull_request("topic", **usual | fields)
    pull["mergeCommit"] = {"oid": repo.git("rev-parse", "HEAD")}
    release = github.pull_request("main", state="MERGED", title="Ship it", body="")
    for commit in repo.git("rev-list", f"{base}..main").split():
        github.commit(commit)["associatedPullRequests"] = [release, pull]
    github.root["nodes"] = lambda ids: [github.nodes[id] for id in ids]


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_a_pull_request_is_one_change_that_git_alone_does_not_mine_again(repo, github, how):
    thread = github.thread("Never fall back to zero.")
    land(repo, github, how, reviewThreads=[thread], comments=[{"author": BOT, "body": "Up 1%"}])
    repo.commit({"Makefile": "test:\n"}, "Pushed straight to main")

    assert titles(repo)[:3] == [TITLE, "Pushed straight to main", "add the shop"]
    assert len(github.requests) == 2

    mine(repo)
    prompt, _ = answer_next(repo, {"notes": [RULE]})

    assert f"{TITLE}\n\nCustoms complained." in prompt
    assert "<discussion>\nreviewer on src/app.py: Never fall back to zero.\n</discussion>" in prompt
    assert "shop/tax.py:tax_rate" in prompt
    assert "+STANDARD = 0.2" in prompt
    [note] = store.read(checkout_of(repo)).values()
    assert (note.source.type, note.source.ref) == ("pr", "acme/widgets#1")
    assert titles(repo, only_git=True, only_fixes=True) == []


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_what_git_alone_mined_is_not_mined_again_as_a_pull_request(repo, github, how):
    land(repo, github, how)
    mine(repo, only_git=True)
    answer_next(repo, NOTHING)

    assert github.requests == []
    assert titles(repo, only_fixes=True) == []


def test_a_rebase_across_two_pages_and_two_folders_is_still_one_change(repo, github, monkeypatch):
    monkeypatch.setattr(find_changes, "PAGE", 1)
    land(repo, github, "rebase")
    for commit in github.commits.values():
        commit["associatedPullRequests"] = github.pulls[:1]

    [found] = plan(repo, 20, ["shop"], only_fixes=True).changes

    assert len(found.change.commits) == 2
    assert titles(repo, 20, ["web"]) == ["add the shop"]


def test_a_long_discussion_says_that_it_was_cut(repo, github):
    land(repo, github, "squash", reviewThreads=[github.thread(*"abcdefghijklm")])
    mine(repo)

    assert "src/app.py: j\n[more comments left out]" in claim(repo).prompt


def test_a_bots_pull_request_is_passed_over_whoever_merged_it(repo, github):
    land(repo, github, "merge", author=BOT)

    assert titles(repo, only_fixes=True) == []


def test_without_a_token_git_is_read_alone(repo, github):
    land(repo, github, "merge")
    del os.environ["JOUET_GITHUB_TOKEN"]

    [found], notices = plan(repo, 1)

    assert (found.change.source.type, found.change.title) == ("commit", TITLE)
    assert notices == ["no GitHub token for github.com, so only git's history is read"]


def test_a_project_that_the_token_cannot_see_is_an_error(repo, github):
    sample_project(repo)
    github.projects.clear()

    with pytest.raises(Remote, match="acme/widgets"):
        plan(repo)
