import os

import pytest

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Remote
from jouet.jobs import wait_for_ci
from jouet.jobs.waits import Patience
from jouet.store.checkout import Checkout
from tests.support.github import Reply, ruleset


@pytest.fixture
def head(repo):
    return repo.git("rev-parse", "HEAD")


class Waiter:
    """Waits on a clock that only its sleeps move. During each, the next of `events` happens."""

    def __init__(self, repo):
        self.repo = repo
        self.sleeps = []

    def wait(self, *events):
        upcoming = iter(events)

        def sleep(seconds):
            self.sleeps.append(seconds)
            next(upcoming, lambda: None)()

        checkout = Checkout.of(Caller(self.repo.path, os.environ, os.getpid()))
        return wait_for_ci.settled(checkout, None, Patience(600, lambda: sum(self.sleeps), sleep))


@pytest.fixture
def waiter(repo):
    return Waiter(repo)


def test_the_exit_code_follows_the_checks(jouet, github, head):
    github.pull_request("main", head=head, checks={"lint": "SUCCESS", "test": "QUEUED"})
    assert "waiting for test" in jouet("wait", "ci", "--timeout", "0", code=124).err

    github.commit(head, {"lint": "FAILURE", "test": "QUEUED"})
    assert "1 failing: lint; 1 still pending: test" in jouet("wait", "ci", "1", code=1).out

    github.commit(head, {"lint": "SUCCESS", "test": "SUCCESS"})
    assert jouet("wait", "ci").out == f"{head[:12]}: 2 checks passed\n"


def test_checks_appear_late_and_are_asked_about_less_and_less(github, head, waiter):
    github.commit(head)

    checks = waiter.wait(
        lambda: github.commit(head, {"test": "QUEUED"}),
        *[lambda: None] * 5,
        lambda: github.commit(head, {"test": "SUCCESS"}),
    )

    assert checks.passed == ("test",)
    assert waiter.sleeps == sorted(waiter.sleeps)
    assert (waiter.sleeps[0], waiter.sleeps[-1]) == wait_for_ci.PAUSES


def test_a_commit_without_checks_is_not_a_pass(github, head, waiter):
    github.commit(head)

    with pytest.raises(NotFound, match="has no checks after 60 s"):
        waiter.wait()


def test_a_required_check_that_never_starts_ends_the_wait(github, head, waiter):
    base = {"rules": [ruleset("e2e")]}
    github.pull_request("main", head=head, checks={"lint": "SUCCESS"}, base=base)

    assert waiter.wait().missing == ("e2e",)
    assert sum(waiter.sleeps) >= wait_for_ci.APPEAR_SECONDS


def test_a_passing_fault_is_ridden_out_and_a_rate_limit_is_obeyed(github, head, waiter):
    github.commit(head, {"test": "SUCCESS"})
    github.script = [Reply(body=b"<html>"), Reply(429, headers={"retry-after": 120})]

    assert waiter.wait().passed == ("test",)
    assert waiter.sleeps == [10, 120]


@pytest.mark.parametrize(
    ("reply", "requests"),
    [
        (Reply(body=b"<html>"), wait_for_ci.FAULTS_IN_A_ROW),
        (Reply(429, headers={"retry-after": 3600}), 1),
        (Reply(403), 1),
    ],
)
def test_a_lasting_fault_ends_the_wait(github, waiter, reply, requests):
    github.script = [reply] * 10

    with pytest.raises(Remote):
        waiter.wait()
    assert len(github.requests) == requests


def test_the_previous_commits_checks_do_not_pass_for_a_fresh_push(repo, jouet, github):
    repo.git("switch", "-c", "fresh")
    github.pull_request("fresh", head=repo.commit(), checks={"unit": "SUCCESS"})
    pushed = repo.commit()
    repo.git("update-ref", "refs/remotes/origin/fresh", pushed)
    repo.git("branch", "--set-upstream-to=origin/fresh")

    assert pushed[:12] in jouet("wait", "ci", "--timeout", "1", code=124).err
