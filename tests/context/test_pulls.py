"""A cut goes to GitHub as a pull request, and nothing in the checkout changes."""

import os
import time

import pytest

from jouet.base.caller import Caller
from jouet.base.errors import Precondition, Remote
from jouet.context import actions, decisions, propose_cut, shortening
from jouet.context.rows import Row
from tests.context import test_shortening as model
from tests.support.github import PROJECT, github  # noqa: F401
from tests.support.notes import caller_in
from tests.support.repos import Repo

KEPT = "# Guide\n\nBe kind.\n\n"
GUIDE = KEPT + model.LONG


def host(repo, project):
    """A bare repository that git takes for `project` on GitHub."""
    bare = Repo.init(repo.path.parent / project, "--bare")
    repo.git("config", f"url.{bare.path}.insteadOf", f"https://github.com/{project}.git")
    repo.git("push", bare.path, "main")
    return bare


@pytest.fixture
def hub(github):  # noqa: F811
    def create(input):
        pull = github.pull_request(input["headRefName"].split(":")[-1], title=input["title"])
        pull["input"] = input
        return {"pullRequest": pull}

    def close(input):
        github.nodes[input["pullRequestId"]]["state"] = "CLOSED"
        return {"pullRequest": github.nodes[input["pullRequestId"]]}

    github.root.update(createPullRequest=create, closePullRequest=close)
    return github


@pytest.fixture
def origin(repo, hub):
    repo.commit({"AGENTS.md": GUIDE})
    return host(repo, PROJECT)


def section(repo, title="Tests"):
    return Row(title, "section", title, project=str(repo.path), path=str(repo / "AGENTS.md"))


def preview(repo, row=None, action="remove"):
    caller = caller_in(repo)
    return propose_cut.preview_on_base(
        caller, actions.preview(caller, [row or section(repo)], action)
    )


def propose(repo, **options):
    return propose_cut.open(caller_in(repo), preview(repo, **options), via="command")


def later(repo, seconds):
    return Caller(repo.path, os.environ, os.getpid(), lambda: time.time() + seconds)


def push_from_elsewhere(origin, files):
    other = origin.clone("other")
    commit = other.commit(files)
    other.git("push")
    return commit


def branches(bare):
    return bare.git("branch", "--format=%(refname:short)").split()


def test_the_cut_is_made_on_the_remote_s_text_and_the_checkout_is_left_alone(repo, origin, hub):
    tip = push_from_elsewhere(origin, {"AGENTS.md": "Theirs.\n\n" + GUIDE})
    repo.git("switch", "--create", "feature")
    repo.commit({"unpushed.txt": "mine"})
    repo.write({"AGENTS.md": GUIDE + "## Draft\n\nMine.\n"})
    repo.git("add", "AGENTS.md")

    def state():
        kept = (repo / "AGENTS.md", repo / ".git/index", repo / ".git/HEAD")
        return [path.read_bytes() for path in kept], repo.git("for-each-ref")

    before = state()
    shown = preview(repo)
    assert branches(origin) == ["main"] and "Draft" not in shown.diff

    decision = propose_cut.open(caller_in(repo), shown, via="command")

    assert state() == before
    assert origin.git("rev-parse", f"{decision.branch}^") == tip
    assert origin.git("diff", "--name-only", "main", decision.branch) == "AGENTS.md"
    assert origin.git("show", f"{decision.branch}:AGENTS.md") + "\n" == "Theirs.\n\n" + KEPT
    sent = hub.pulls[0]["input"]
    assert (sent["baseRefName"], sent["headRefName"]) == ("main", decision.branch)
    assert "`Tests`" in sent["title"] and str(repo.path) not in sent["body"]
    assert (decision.state, decision.pull_request) == ("pending", hub.pulls[0]["url"])
    with pytest.raises(Precondition, match="proposes this already"):
        preview(repo)


def test_a_fork_gets_the_branch_and_upstream_the_pull_request(repo, origin, hub):
    fork = host(repo, "me/widgets")
    repo.git("remote", "rename", "origin", "upstream")
    repo.git("remote", "set-url", "--push", "upstream", "no_push")
    repo.git("remote", "add", "origin", "https://github.com/me/widgets.git")

    decision = propose(repo)

    assert (branches(origin), branches(fork)) == (["main"], [decision.branch, "main"])
    assert hub.pulls[0]["input"]["headRefName"] == f"me:{decision.branch}"


def test_a_section_that_the_base_lacks_or_words_differently_is_refused(repo, origin):
    repo.write({"AGENTS.md": GUIDE + "Please do.\n\n## Draft\n\nMine.\n"})
    caller = caller_in(repo)
    model.reply(caller, model.ask(caller, section(repo)), model.SHORT)
    assert shortening.ready(caller, section(repo))

    with pytest.raises(Precondition, match="no section Draft on main of acme/widgets"):
        preview(repo, section(repo, "Draft"))
    with pytest.raises(Precondition, match="reads differently"):
        preview(repo, action="shorten")


def test_nothing_is_pushed_if_the_base_changed_since_the_preview(repo, origin):
    shown = preview(repo)
    push_from_elsewhere(origin, {"AGENTS.md": GUIDE + "Never skip one.\n"})

    with pytest.raises(Precondition, match="nothing was pushed"):
        propose_cut.open(caller_in(repo), shown, via="command")
    assert branches(origin) == ["main"]


def test_shared_settings_can_be_proposed_and_private_ones_cannot(repo, origin):
    claude, gemini = (Row(n, "skill", "knit", n, str(repo.path)) for n in ("claude", "gemini"))

    with pytest.raises(Precondition, match="private or ignored by git"):
        preview(repo, claude, "off")
    decision = propose(repo, row=gemini, action="off")

    assert "knit" in origin.git("show", f"{decision.branch}:.gemini/settings.json")
    assert not (repo / ".gemini").exists()


def test_without_a_token_or_a_remote_it_says_so_first(repo, origin, hub):
    del os.environ["JOUET_GITHUB_TOKEN"]
    with pytest.raises(Precondition, match="no GitHub token"):
        preview(repo)
    repo.git("remote", "remove", "origin")
    with pytest.raises(Precondition, match="no GitHub remote"):
        preview(repo)

    assert (hub.requests, branches(origin), decisions.load(caller_in(repo))) == ([], ["main"], [])


def test_a_failure_after_the_push_names_the_branch_whose_pull_request_is_found_later(
    repo, origin, hub
):
    hub.forbidden.add("createPullRequest")
    with pytest.raises(Remote, match="not accessible") as failure:
        propose(repo)
    branch = branches(origin)[0]
    assert f"{branch} of {PROJECT}" in failure.value.message and branch in failure.value.hint

    by_hand = hub.pull_request(branch)
    propose_cut.refresh(caller_in(repo))

    assert decisions.get(caller_in(repo), 1).pull_request == by_hand["url"]


def test_a_merge_is_learned_of_at_most_once_a_minute_and_can_be_reverted_here(repo, origin, hub):
    caller, decision = caller_in(repo), propose(repo)
    propose_cut.refresh(caller)
    hub.pulls[0].update(state="MERGED", mergedAt="2030-01-02T00:00:00Z")
    asked = len(hub.requests)

    propose_cut.refresh(later(repo, 30))
    assert len(hub.requests) == asked
    propose_cut.refresh(later(repo, 61))
    merged = decisions.get(caller, 1)
    assert (merged.state, merged.at.year) == ("applied", 2030)

    repo.git("pull", "origin", decision.branch)
    actions.apply(caller, actions.revert_preview(caller, 1), via="command")
    assert (repo / "AGENTS.md").read_text() == GUIDE


def test_a_closed_one_can_be_proposed_again_on_another_branch(repo, origin, hub):
    first = propose(repo)
    hub.token = "another"
    assert "may be out of date" in propose_cut.refresh(caller_in(repo))[0]
    hub.token = os.environ["JOUET_GITHUB_TOKEN"]

    assert propose_cut.close(caller_in(repo), first.number).state == "closed"

    assert hub.pulls[0]["state"] == "CLOSED"
    assert propose(repo).branch == f"{first.branch}-2"


def test_the_commands_show_its_state_and_close_it_after_a_yes(repo, origin, hub, jouet):
    propose(repo)
    jouet("context", "revert", "1", code=4)
    assert hub.pulls[0]["state"] == "OPEN"
    jouet("context", "revert", "1", "--yes")
    assert hub.pulls[0]["state"] == "CLOSED"

    propose(repo)
    hub.pulls[1]["state"] = "MERGED"
    (decisions.folder(caller_in(repo)) / "pulls.turn").unlink(missing_ok=True)
    listed = jouet("context", "--history", "--json").json["decisions"]
    assert [one["state"] for one in listed] == ["applied", "closed"]
