"""The runner with real programs for a model. tests/rig/test_work.py has the real agents."""

import json
import os
import shlex
import signal
from pathlib import Path

import pytest

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition
from jouet.base.locks import locked
from jouet.base.records import Record
from jouet.llm import agent_cli, replies
from jouet.llm.leasing import listing
from jouet.llm.queue import FIRST_BACKOFF_SECONDS, LEASE_SECONDS, Queue
from jouet.llm.runner import REPLY_TOKENS, Runner
from jouet.llm.spending import Spending
from tests.llm.racing import FORKS, race


class Reply(Record):
    said: str


class Echo:
    """Its prompt is a valid reply, so `cat` can play the model."""

    def resume(self, caller, item):
        return None

    def prompt(self, caller, item):
        if "word" not in item.subject:
            raise NotFound("its word is gone")
        return json.dumps({"said": item.subject["word"]})

    def accept(self, caller, item, reply_text):
        return replies.read(reply_text, Reply).said


@pytest.fixture
def run(caller):
    def run(script=None, **env):
        if script:
            env["JOUET_WORK_COMMAND"] = shlex.join(["sh", "-c", script])
        runner = Runner(caller(JOUET_WORK_RUNNER="true", **env), {"echo": Echo()})
        return [(outcome.result, outcome.summary) for outcome in runner.run()]

    return run


def add(queue, *words):
    return [queue.add("echo", word, {"word": word}) for word in words]


def test_each_item_is_done_once_and_one_whose_subject_is_gone_is_dropped(run, queue):
    queue.add("echo", "gone", {})
    add(queue, "one", "two")
    unknown = queue.add("from-a-newer-jouet", "x", {})

    assert run("cat") == [("dropped", "its word is gone"), ("done", "one"), ("done", "two")]
    assert queue.waiting() == [unknown]


def test_the_program_runs_in_an_empty_folder_with_hooks_off(run, queue):
    add(queue, "one")
    script = """printf '{"said": "%s"}' "$JOUET_HOOKS|$(ls -A)|$JOUET_SESSION_ID|$PWD" """

    ((_, said),) = run(script, JOUET_SESSION_ID="outer")

    *seen, folder = said.split("|")
    assert seen == ["0", "", ""]
    assert not Path(folder).exists()


@pytest.mark.parametrize(
    ("command", "cause", "charged"),
    [
        ("no-such-agent -p", "no-such-agent is not installed", False),
        ("sh -c 'echo sign in first >&2; exit 3'", "sh exited 3: sign in first", True),
    ],
)
def test_a_broken_program_ends_the_run_and_loses_nothing(
    run, queue, caller, command, cause, charged
):
    items = add(queue, "one", "two")

    ((result, summary),) = run(JOUET_WORK_COMMAND=command)

    assert result == "no_answer" and cause in summary
    assert queue.waiting() == items
    found = listing(caller())
    assert [item.state for item in found.items] == ["backing_off", "waiting"]
    assert bool(found.spent_today) == charged


def test_a_refused_reply_is_tried_again_after_a_pause_that_doubles(run, queue, clock):
    add(queue, "one")
    for pause in (FIRST_BACKOFF_SECONDS, 2 * FIRST_BACKOFF_SECONDS):
        ((result, summary),) = run("""echo '{"said": 1}'""")
        assert result == "failed" and "$.said" in summary
        clock.now += pause - 1
        assert run("cat") == []
        clock.now += 1
    assert run("cat") == [("done", "one")]


def test_an_item_is_dropped_after_three_refused_replies(run, queue, clock):
    add(queue, "one")
    results = []
    for script in ("echo no", "exit 1", "echo no", "echo no"):
        results += [result for result, _ in run(script)]
        clock.now += LEASE_SECONDS
    assert results == ["failed", "no_answer", "failed", "dropped"]
    assert queue.waiting() == []


def test_a_timeout_ends_the_program_and_its_children(run, queue, tmp_path):
    items, lock, held = add(queue, "one"), tmp_path / "lock", tmp_path / "held"
    hold = "import fcntl, time; fcntl.flock(3, fcntl.LOCK_EX); print(flush=True); time.sleep(60)"
    script = f"trap '' TERM; python -S -c '{hold}' 3>{lock} >{held} & wait"

    assert run(script, JOUET_WORK_TIMEOUT_MS="1500") == [
        ("no_answer", "sh gave no answer in 1.5 s")
    ]

    assert held.read_text()
    with locked(lock, patience=10):  # Only the child's death frees it.
        assert queue.waiting() == items


def test_a_killed_runner_stays_charged_and_its_item_comes_back(run, queue, caller, clock):
    add(queue, "one")
    runner = FORKS.Process(target=run, args=("kill -9 $PPID",))
    runner.start()
    runner.join()

    assert runner.exitcode == -signal.SIGKILL
    assert Spending(caller()).today() > REPLY_TOKENS
    assert run("cat") == []
    clock.now += LEASE_SECONDS
    assert run("cat") == [("done", "one")]


def test_the_cap_holds_work_back_until_the_next_day(run, queue, clock):
    add(queue, "a" * 3000, "b" * 3000, "small")
    # A quarter of so small a cap is kept spare, for a call that costs more than expected.
    cap = {"JOUET_WORK_DAILY_TOKENS": str((REPLY_TOKENS + 2500) * 4 // 3)}

    assert [result for result, _ in run("cat", **cap)] == ["done", "over_cap", "done"]
    clock.now += 86_400
    assert run("cat", **cap) == [("done", "b" * 3000)]


def test_parallel_runners_reserve_no_more_than_the_cap(caller):
    spending = Spending(caller(JOUET_WORK_DAILY_TOKENS="1000"))

    granted = list(filter(None, race(lambda: spending.reserve(300))))

    assert (len(granted), spending.today()) == (3, 900)
    spending.settle(granted[0], 50)
    assert spending.today() == 650


def test_parallel_runners_stop_at_the_cap_though_calls_cost_more_than_expected(
    run, queue, caller, tmp_path, clock
):
    add(queue, *"abcdefgh")
    result = {"type": "result", "result": '{"said": "x"}', "usage": {"input_tokens": 30_000}}
    claude = tmp_path / "claude"
    claude.write_text(f"#!/bin/sh\nsleep 0.1\necho {shlex.quote(json.dumps(result))}\n")
    claude.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.defpath}", "JOUET_WORK_DAILY_TOKENS": "100000"}

    race(lambda: run(**env), 6)

    done = 8 - len(queue.waiting())
    assert done in (2, 3) and Spending(caller()).today() == done * 30_000

    clock.now += 86_400
    assert {result for result, _ in run(**env | {"JOUET_WORK_DAILY_TOKENS": "29000"})} == {
        "over_cap"
    }


def test_chosen_items_are_done_in_their_order_and_despite_a_backoff(run, queue, caller):
    one, two, three = add(queue, "one", "two", "three")
    run("exit 1")
    runner = Runner(caller(JOUET_WORK_RUNNER="1", JOUET_WORK_COMMAND="cat"), {"echo": Echo()})

    assert [outcome.summary for outcome in runner.run([three, one])] == ["three", "one"]
    assert queue.waiting() == [two]


def test_parallel_runners_do_each_item_once(run, queue):
    add(queue, *"abcdef")

    done = [word for outcomes in race(lambda: run("cat"), 4) for _, word in outcomes]

    assert sorted(done) == list("abcdef")


def test_list_shows_the_cost_but_no_lease(jouet, home):
    queue = Queue(Caller(home, os.environ, os.getpid()))
    queue.add("review", "one", {}, project="/code/app", estimated_tokens=3000)
    lease = queue.claim(queue.add("review", "two", {}, estimated_tokens=1500).id)

    assert "2 items queued, about 4,500 tokens. Spent today: 0 of" in jouet("work", "list").out
    listed = jouet("work", "list", "--json")
    assert [item["state"] for item in listed.json["items"]] == ["waiting", "claimed"]
    assert lease.token not in listed.out


def test_only_this_machine_can_turn_the_runner_on(jouet, repo):
    repo.commit({".jouet/config.toml": '[work]\nrunner = true\ncommand = "cat"\n'})

    assert "the runner is off" in jouet("work", "run", code=4).err


def test_the_agent_is_the_one_named_or_else_the_first_installed(caller, tmp_path):
    def program(**env):
        return agent_cli.chosen(caller(PATH=str(tmp_path), **env)).PROGRAM

    (tmp_path / "agent").touch(0o755)
    with pytest.raises(Precondition, match="no agent's CLI"):
        program()
    (tmp_path / "gemini").touch(0o755)
    assert (program(), program(JOUET_WORK_AGENT="cursor")) == ("gemini", "cursor-agent")
    with pytest.raises(Precondition, match="'clod', which is no agent"):
        program(JOUET_WORK_AGENT="clod")
