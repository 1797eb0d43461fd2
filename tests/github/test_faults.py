import gzip
import time

import pytest

from jouet.base.errors import Remote
from jouet.github import hosts, status
from jouet.github.client import Client
from jouet.github.transport import MAX_RESPONSE
from tests.support.github import TOKEN, Reply

LIMITED = {"errors": [{"type": "RATE_LIMITED", "message": "slow down"}]}


def client_and_host(checkout):
    return Client(checkout.caller), hosts.known(checkout.caller)["github.com"]


@pytest.mark.parametrize(
    ("reply", "code", "message", "tries"),
    [
        (Reply(401, {"message": f"Bad {TOKEN}"}), 4, "refused the token (HTTP 401: Bad ", 1),
        (Reply(403, {"message": "SSO\n\x1b[2J"}), 5, r"HTTP 403: SSO\n\x1b[2J", 1),
        (Reply(502, b"<html>Bad gateway"), 5, "answered HTTP 502", 3),
        (Reply(200, {"errors": [{"message": f"Oops {TOKEN}"}]}), 5, "answered: Oops", 1),
    ],
)
def test_a_failure_is_one_line(github, jouet, reply, code, message, tries):
    github.script = [reply] * 5

    (line,) = jouet("pr", "status", code=code).err.splitlines()

    assert message in line
    assert TOKEN not in line
    assert len(github.requests) == tries


@pytest.mark.parametrize(
    "reply",
    [
        Reply(502),
        Reply(200, b"{", {"Content-Length": 100}),
        Reply(403, headers={"Retry-After": 0}),
        Reply(200, LIMITED, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 1}),
    ],
)
def test_a_passing_fault_is_retried(github, here, reply):
    github.pull_request("feature")
    github.script = [None, reply]

    assert status.of_branch(here()).number == 1
    assert len(github.requests) == 3


@pytest.mark.parametrize(
    ("reply", "wait"),
    [
        (Reply(429, headers={"Retry-After": 90}), "90"),
        (Reply(403, {"message": "You have exceeded a secondary rate limit"}), "60"),
        (Reply(200, LIMITED, {"Retry-After": "soon"}), "60"),
        (Reply(200, LIMITED, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 1900}), "900"),
    ],
)
def test_a_rate_limit_that_outlasts_the_deadline_says_when_to_return(github, here, reply, wait):
    github.script = [reply]
    checkout = here()
    checkout.caller.clock = lambda: 1000

    with pytest.raises(Remote, match=f"rate limit is reached: try again in {wait} s"):
        status.of_branch(checkout)
    assert len(github.requests) == 1


def test_the_last_point_of_the_rate_limit_still_buys_an_answer(github, here):
    headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 900}
    github.script = [Reply(200, {"data": {"__typename": "Query"}}, headers)]
    client, host = client_and_host(here())

    assert client.ask(host, "{ __typename }", dict).data == {"__typename": "Query"}


@pytest.mark.parametrize("part", ["head", "body"])
def test_the_deadline_holds_against_an_endless_trickle(github, jouet, part):
    github.script = [Reply(trickle=part)]

    said = jouet("pr", "status", env={"JOUET_GITHUB_TIMEOUT_MS": "1500"}, code=5).err

    assert "gave no answer in 1.5 s" in said


@pytest.mark.parametrize(
    "body",
    [b"", b"\xff<html>", b"5", b"{}", b"[" * 9999, {"errors": 1}, {"data": {"repository": 1}}],
    ids=lambda body: repr(body)[:20],
)
def test_a_garbled_reply(github, here, body):
    github.script = [Reply(200, body)]

    with pytest.raises(Remote, match="something other than the GraphQL answer"):
        status.of_branch(here())


def test_the_size_limit_counts_what_a_reply_unpacks_to(github, here):
    packed = gzip.compress(b" " * (MAX_RESPONSE + 1))
    github.script = [Reply(200, packed, {"Content-Encoding": "gzip"})]

    with pytest.raises(Remote, match="more than 16 MiB"):
        status.of_branch(here())


def test_no_network(github, here):
    github.close()

    with pytest.raises(Remote, match=r"can't reach github\.com: Connection refused"):
        status.of_branch(here())


def test_a_mutation_is_sent_once(github, here):
    github.script = [Reply(502)]
    client, host = client_and_host(here())
    mutation = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { __typename } }"

    with pytest.raises(Remote, match="502"):
        client.ask(host, mutation, dict, id="N_1")
    assert len(github.requests) == 1


def test_a_batch_keeps_what_did_not_fail(github, here):
    client, host = client_and_host(here())
    batch = "query($a: ID!, $b: ID!) { a: node(id: $a) { id } b: node(id: $b) { id } }"

    answer = client.ask(host, batch, dict, a="N_1", b="gone")

    assert answer.data == {"a": {"id": "N_1"}, "b": None}
    assert [(problem.type, problem.path) for problem in answer.problems] == [("NOT_FOUND", ("b",))]
