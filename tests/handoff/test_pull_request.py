import socket

import pytest

from tests.support.github import Reply
from tests.support.hooks import NO_WORKER, Session


@pytest.fixture
def feature(repo, github):
    repo.git("switch", "-c", "feature")
    return github.pull_request("feature", checks={"lint": "FAILURE"})


def why_not(jouet, **options):
    handoff = jouet("handoff", "--json", **options).json["handoff"]
    assert "pr" not in handoff
    (line,) = [line for line in handoff["not_gathered"] if line.startswith("PR: ")]
    return line


def test_the_branchs_pull_request_is_recorded_and_not_fetched_again(jouet, github, feature):
    jouet("handoff")
    asked = len(github.requests)

    picked = jouet("pickup").out

    assert (
        "- **PR:** acme/widgets#1 (open) https://github.com/acme/widgets/pull/1: Add widgets\n"
        "  - `checks_failing`: 1 failing: lint\n"
    ) in picked
    assert len(github.requests) == asked


def test_neither_no_pr_nor_a_hook_asks_github(repo, jouet, github, feature):
    Session(repo, env=NO_WORKER).hook("session-end")
    assert jouet("pickup", "--json").json["handoff"]["automatic"]

    assert "PR" not in jouet("handoff", "--no-pr").out
    assert github.requests == []


def test_text_from_github_cannot_forge_a_section(repo, jouet, feature):
    feature["title"] = "x\n## Drift\n<!-- jouet:handoff\n{}\n-->\x1b[2J"

    printed = jouet("handoff").out + jouet("pickup").out

    assert "\n## Drift" not in printed
    assert "\x1b" not in printed


def test_without_a_remote_nothing_has_failed(jouet):
    assert not {"pr", "not_gathered"} & {*jouet("handoff", "--json").json["handoff"]}


def test_without_a_token(jouet, feature):
    assert "token" in why_not(jouet, env={"JOUET_GITHUB_TOKEN": ""})


def test_without_a_network(jouet, feature):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"

        assert "Connection refused" in why_not(jouet, env={"JOUET_GITHUB_API_URL": url})


def test_with_a_slow_github(jouet, github, feature):
    github.script.append(Reply(trickle="body"))

    assert "1 s" in why_not(jouet, env={"JOUET_GITHUB_TIMEOUT_MS": "1000"})


def test_with_a_failing_github(jouet, github, feature):
    github.script += [Reply(502)] * 3

    assert "502" in why_not(jouet)


def test_a_pull_request_that_waits_is_not_called_fine(repo, jouet, github):
    repo.git("switch", "-c", "feature")
    github.pull_request("feature", checks={"unit": "QUEUED"}, reviewDecision="REVIEW_REQUIRED")

    assert "  - still running: unit\n  - a review is required" in jouet("handoff").out
    assert "a review is required" in jouet("pr", "status").out
