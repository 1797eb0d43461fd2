"""What hooks queue, and the runner when they start it."""

import pytest

from jouet.llm import runner
from jouet.llm.leasing import listing
from jouet.llm.queue import FIRST_BACKOFF_SECONDS, MAX_UNASKED, UNASKED_VARIABLE, Queue
from jouet.setup.doctor import examine
from tests.llm.test_runner import Echo, add

KINDS = {"echo": Echo()}


def complaints(caller):
    problems = examine(caller).problems
    return [problem.message for problem in problems if problem.code == "runner"]


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ({"PATH": "/nowhere"}, "no agent's CLI was found"),
        ({"JOUET_WORK_AGENT": "codex", "PATH": "/nowhere"}, "codex is not installed"),
        ({"JOUET_WORK_COMMAND": "sh -c 'echo Sign in >&2; exit 1'"}, "Sign in"),
        ({"JOUET_WORK_COMMAND": "sleep 60", "JOUET_WORK_TIMEOUT_MS": "50"}, "no answer"),
    ],
)
def test_a_broken_cli_rests_the_queue_and_doctor_says_why(caller, queue, clock, broken, cause):
    add(queue, "one", "two")
    mended = caller(JOUET_WORK_RUNNER="1", JOUET_WORK_COMMAND="cat")

    runner.serve(caller(JOUET_WORK_RUNNER="1", **broken), KINDS)
    runner.serve(mended, KINDS)

    assert [item.state for item in listing(mended).items] == ["backing_off", "waiting"]
    assert cause in complaints(mended)[0]
    assert complaints(caller()) == []

    clock.now += FIRST_BACKOFF_SECONDS
    runner.serve(mended, KINDS)

    assert queue.waiting() == []
    add(queue, "three")
    assert complaints(mended) == []


def test_an_item_that_breaks_the_cli_does_not_hold_up_the_rest(caller, queue, clock):
    poison, _ = add(queue, "poison", "fine")
    picky = caller(JOUET_WORK_RUNNER="1", JOUET_WORK_COMMAND="grep -v poison")

    for _ in range(2):
        runner.serve(picky, KINDS)
        clock.now += FIRST_BACKOFF_SECONDS

    assert queue.waiting() == [poison]


def test_the_oldest_of_what_hooks_queue_lapses_and_nothing_else(caller, queue):
    hooks = Queue(caller(**{UNASKED_VARIABLE: "1"}))
    add(queue, "asked")
    add(hooks, "asked", "wanted", "claimed")
    add(queue, "wanted")
    queue.claim(queue.waiting()[-1].id)
    words = [str(number) for number in range(MAX_UNASKED + 2)]

    add(hooks, *words)

    left = [entry.item.subject["word"] for entry in queue.entries()]
    assert left == ["asked", "wanted", "claimed", *words[2:]]
